"""Eight numbers that are computed on at once.

LLVM's own vectoriser gives up on loops as short as 25 stimuli, so the engine names the vectors
itself. LLVM maps them to whatever the processor has: AVX-512, AVX2, SSE or Arm's NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8
Lanes = Any  # exists only inside compiled code

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _LanesType()


def _widened(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)([0] * WIDTH))


def _llvm(builder: Any, name: str, *values: Any) -> Any:
    signature = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, values)


def _on_lanes(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that takes plain numbers as eight of the same."""
    return lambda context, builder, signature, values: emit(
        builder, *(_widened(builder, value) for value in values)
    )


def _define_operator(symbol: Any, instruction: str) -> None:
    pairs = ((_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes))
    type_callable(symbol)(lambda _: lambda a, b: _lanes if (a, b) in pairs else None)
    # "contract" lets a product and a sum become one fused instruction.
    generate = _on_lanes(lambda build, a, b: getattr(build, instruction)(a, b, flags=["contract"]))
    for pair in pairs:
        lower_builtin(symbol, *pair)(generate)


for _instruction, _symbols in {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub, operator.isub),
    "fmul": (operator.mul, operator.imul),
    "fdiv": (operator.truediv,),
}.items():
    for _symbol in _symbols:
        _define_operator(_symbol, _instruction)


def _unary(name: str) -> Any:
    generate = _on_lanes(lambda builder, x: _llvm(builder, name, x))
    return intrinsic(lambda typing, x: (_lanes(x), generate))


def _choosing(comparison: str) -> Any:
    generate = _on_lanes(
        lambda build, a, b: build.select(build.fcmp_ordered(comparison, a, b), a, b)
    )
    return intrinsic(lambda typing, a, b: (_lanes(a, b), generate))


magnitude, cosine, sine, logarithm = map(_unary, ("fabs", "cos", "sin", "log"))
square_root, nearest_whole = map(_unary, ("sqrt", "rint"))
smaller, larger = _choosing("<"), _choosing(">")


@intrinsic
def filled(typing: Any, number: Any) -> Any:
    return _lanes(types.float64), _on_lanes(lambda builder, x: x)


@intrinsic
def if_positive(typing: Any, x: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, x: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", x, _VECTOR([0.0] * WIDTH)), then, otherwise)

    return _lanes(x, then, otherwise), _on_lanes(emit)


@intrinsic
def doubled(typing: Any, x: Any, times: Any) -> Any:
    """x × 2^times, for a whole number of times that leaves a normal number."""

    def emit(builder: Any, x: Any, times: Any) -> Any:
        bits = ir.VectorType(ir.IntType(64), WIDTH)
        # Beside so large a number, a whole one is held in the lowest bits.
        lowest = builder.bitcast(builder.fadd(times, _VECTOR([1.5 * 2.0**52] * WIDTH)), bits)
        exponent = builder.shl(lowest, bits([52] * WIDTH))
        return builder.bitcast(builder.add(builder.bitcast(x, bits), exponent), _VECTOR)

    return _lanes(x, times), _on_lanes(emit)


@intrinsic
def polynomial(typing: Any, coefficients: Any, x: Any) -> Any:
    """Lowest power first. Even and odd powers are summed apart, to halve the chain of waits."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        terms = [_widened(builder, term) for term in cgutils.unpack_tuple(builder, values[0])]
        square = builder.fmul(values[1], values[1])

        def horner(terms: list[Any]) -> Any:
            if len(terms) == 1:
                return terms[0]
            return _llvm(builder, "fmuladd", horner(terms[1:]), square, terms[0])

        return _llvm(builder, "fmuladd", horner(terms[1::2]), values[1], horner(terms[::2]))

    return _lanes(coefficients, x), generate


@intrinsic
def total(typing: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, half = values[0], WIDTH // 2
        while half:
            turned = ir.VectorType(_INDEX, WIDTH)([(i + half) % WIDTH for i in range(WIDTH)])
            sums, half = builder.fadd(sums, builder.shuffle_vector(sums, sums, turned)), half // 2
        return builder.extract_element(sums, _INDEX(0))

    return types.float64(x), generate


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [values[1]])


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """One row of a contiguous (rows, WIDTH) array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8, typ=_VECTOR)

    return _lanes(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(array, types.intp, _lanes), generate

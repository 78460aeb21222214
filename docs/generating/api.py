"""The Python API, from its docstrings."""

import inspect
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import griffe

import subspace
from docs.generating.tables import MEANINGS, Row, cell, codes, own_table, shared_rows, table

ARGUMENT = ("Argument", "Type", "Meaning")


def api() -> Iterator[str]:
    public = {name: getattr(subspace, name) for name in sorted(subspace.__all__)}
    functions = {name: each for name, each in public.items() if not inspect.isclass(each)}
    shared = shared_rows(_arguments(each) for each in functions.values())
    yield MEANINGS["pages"]["api"]
    yield from ("## Shared arguments", table(ARGUMENT, shared), "## Functions")
    for name, function in functions.items():
        yield from (f"### {name}", _call(f"subspace.{name}", function))
        yield from _documented(function, shared)
    yield "## Classes"
    for name, kind in public.items():
        if name not in functions:
            yield from (f"### {name}", *_documented(kind, ()), _methods(kind))


def _parts(documented: Any) -> list[griffe.DocstringSection]:
    return griffe.Docstring(inspect.getdoc(documented) or "").parse("numpy", warnings=False)


def _described(part: griffe.DocstringSection) -> list[Row]:
    """Names that are described together, as `low, high` are, share a row."""
    names = defaultdict(list)
    for each in part.value:
        kind = re.sub(r'("[\w-]+")', r"`\1`", str(each.annotation or ""))
        names[kind, each.description or each.name].append(each)
    return [
        (codes(each.name for each in own), kind, own[0].description)
        for (kind, _), own in names.items()
    ]


def _arguments(function: Any) -> list[Row]:
    return [row for p in _parts(function) if p.kind == "parameters" for row in _described(p)]


def _documented(documented: Any, shared: Sequence[Row]) -> Iterator[str]:
    for part in _parts(documented):
        match part.kind:
            case "text":
                yield part.value.replace("``", "`")
            case "parameters":
                link = "[Shared arguments](#shared-arguments)"
                yield from own_table(ARGUMENT, _described(part), shared, link)
            case "attributes":
                yield table(("Attribute", "Type", "Meaning"), _described(part))
            case "returns":
                result = part.value[0]
                yield cell(f"Returns *{result.annotation or result.name}*. {result.description}")
            case "examples":
                example = "\n".join(text for _, text in part.value)
                yield f"```pycon\n{example}\n```"


def _signature(function: Any) -> str:
    shown = []
    for each in inspect.signature(function).parameters.values():
        if each.kind == each.KEYWORD_ONLY and "*" not in shown:
            shown.append("*")
        if callable(each.default) and each.default is not each.empty:
            shown.append(f"{each.name}=...")
        elif each.name != "self":
            shown.append(str(each.replace(annotation=each.empty)))
    return ", ".join(shown)


def _call(name: str, function: Any) -> str:
    call = textwrap.fill(f"{name}({_signature(function)})", 88, subsequent_indent="    ")
    return f"```py\n{call}\n```"


def _methods(kind: type) -> str:
    rows = []
    for name in vars(kind):
        method = getattr(kind, name)
        if f"{kind.__name__}.{name}" in MEANINGS["public_methods"]:
            text = " ".join(part.value for part in _parts(method) if part.kind == "text")
            text += "".join(f"<br>{own}: {said}" for own, _, said in _arguments(method) if said)
            rows.append((f"`{name}({_signature(method)})`", text))
    return table(("Method", "Meaning"), rows)

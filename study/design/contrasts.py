"""A lab's own contrasts, as a study file or analysis.toml gives them."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from study.design.settings import Name, Settings
from study.errors import InputError, pick, suggestion

Value = str | int | float | bool
_Values = Annotated[
    list[Value],
    BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
    Field(min_length=1),
]
_MOST_FACTORS, _MOST_SHOWN = 5, 12


def _factors_in(test: str) -> list[str]:
    return [name.strip() for name in re.split("[*:×]", test)] if test.strip() else []


class OwnContrast(Settings):
    test: str = ""  # With no factor, accuracy is tested against chance.
    where: dict[str, _Values] = Field(default_factory=dict)
    measure: str = "accuracy"

    @field_validator("test")
    @classmethod
    def _is_a_product(cls, test: str) -> str:
        names = [name.casefold() for name in _factors_in(test)]
        if not all(names) or re.search("[+~,]", test):
            raise ValueError('join its factors with *, as in "arm * subspace".')
        if len(names) > _MOST_FACTORS or len({*names}) < len(names):
            raise ValueError(f"name up to {_MOST_FACTORS} factors, and each of them once.")
        return test

    @property
    def factors(self) -> list[str]:
        return _factors_in(self.test)


Contrasts = Annotated[dict[Name, OwnContrast], Field(max_length=100)]


def levels_meant(values: Sequence[Value], known: Collection[str], place: str) -> list[str]:
    """The levels that these values name, in their order."""
    from study.reading.labels import in_natural_order, meant_by  # `status` starts without pandas.

    found = []
    for value in values:
        meant = meant_by(value, known)
        if isinstance(value, bool):
            meant = meant or meant_by(int(value), known)
        if not meant:
            names = in_natural_order(filter(None, known))
            shown = [*names[:_MOST_SHOWN], "…"] if len(names) > _MOST_SHOWN else names
            raise InputError(
                f"{place} has {value!r}, which is none of its levels."
                f"{suggestion(str(value), names)} Use any of: {', '.join(shown)}."
            )
        found += in_natural_order(meant)
    return [*dict.fromkeys(found)]


def check_contrasts(
    contrasts: Contrasts,
    levels: Mapping[str, Sequence[str]],
    measures: Collection[str],
    source: object,
) -> None:
    """Against a design, before it has data. A factor whose levels it cannot tell has none here."""
    for name, own in contrasts.items():
        place = f"{source}: contrasts.{name}"
        check_measure(own, pick(own.measure, measures, f"{place}.measure"), place)
        chosen = {}
        for given, values in own.where.items():
            if known := levels[factor := pick(given, levels, f"{place}.where")]:
                chosen[factor] = levels_meant(values, known, f"{place}.where.{given}")
        for factor in (pick(given, levels, f"{place}.test") for given in own.factors):
            if len(only := chosen.get(factor, levels[factor])) == 1:
                raise InputError(
                    f"{place}.test: {factor} has only the level {only[0]} here, so there is "
                    "nothing to compare. Take it out of test, or widen where. To drop those of a "
                    "file that you extend, write contrasts = {}."
                )


def check_measure(contrast: OwnContrast, measure: str, place: str) -> None:
    if not contrast.factors and measure != "accuracy":
        raise InputError(
            f'{place}: only accuracy can be tested against chance. Add a factor, as test = "phase".'
        )

"""One result, as a row of statistics.csv and as APA-style text."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

NAN = math.nan
ALPHA = 0.05
Kind = Literal[
    "M", "Mdn", "SD", "difference", "r", "z", "F", "χ²", "b", "share", "posterior", "probability"
]


class Unavailable(Exception):
    """The data cannot give this statistic. The message completes "Not computed: …"."""


@dataclass(frozen=True)
class Statistic:
    kind: Kind
    value: float
    n: int
    df1: float = NAN
    df2: float = NAN
    p: float = NAN
    ci_low: float = NAN  # 95%, of `value`
    ci_high: float = NAN
    t: float = NAN  # or z, for a correlation and where there are no degrees of freedom
    effect: str = ""
    effect_size: float = NAN
    effect_ci_low: float = NAN
    effect_ci_high: float = NAN
    epsilon: float = NAN  # the share of an F's usual degrees of freedom that its correction leaves
    p_corrected: float = NAN
    p_holm: float = NAN  # among the primary tests

    @property
    def final_p(self) -> float:
        """With any correction for sphericity."""
        return self.p if math.isnan(self.p_corrected) else self.p_corrected

    @property
    def clear(self) -> bool:
        if self.kind == "posterior":
            return self.ci_low > 0 or self.ci_high < 0
        return self.final_p < ALPHA

    @property
    def with_ci(self) -> tuple[float, float, float]:
        return self.value, self.ci_low, self.ci_high

    def with_effect(self, name: str, size: float, low: float, high: float) -> "Statistic":
        return replace(self, effect=name, effect_size=size, effect_ci_low=low, effect_ci_high=high)

    def apa(self) -> str:
        parts, (places, bounded) = [self._headline()], self._style()
        if not math.isnan(self.ci_low):
            name = "CrI" if self.kind == "posterior" else "CI"
            parts.append(f"95% {name} {interval(self.ci_low, self.ci_high, places, bounded)}")
        if not math.isnan(self.t):
            name = "z" if math.isnan(self.df1) or self.kind == "r" else f"t({degrees(self.df1)})"
            parts.append(f"{name} = {number(self.t)}")
        if not math.isnan(self.p_corrected):
            parts.append(
                f"ε = {number(self.epsilon, 2, True)}, corrected {p_text(self.p_corrected)}"
            )
        elif not math.isnan(self.p):
            parts.append(p_text(self.p))
        if not math.isnan(self.p_holm):
            parts.append(f"Holm's {p_text(self.p_holm)}")
        if self.effect:
            bounded = self.effect in ("ηp²", "V")
            parts.append(f"{self.effect} = {number(self.effect_size, 2, bounded)}")
            if not math.isnan(self.effect_ci_low):
                parts.append(
                    f"95% CI {interval(self.effect_ci_low, self.effect_ci_high, 2, bounded)}"
                )
        return ", ".join(parts)

    def _style(self) -> tuple[int, bool]:
        if self.kind == "posterior":
            return places_for(self.ci_high - self.ci_low), False
        return (2 if self.kind in ("r", "z", "F", "χ²", "b") else 3), self.kind in (
            "r",
            "probability",
        )

    def _headline(self) -> str:
        names = {
            "r": f"r({degrees(self.df1)})",
            "χ²": f"χ²({degrees(self.df1)}, N = {self.n})",
            "posterior": "posterior mean",
            "F": f"F({degrees(self.df1)}, {degrees(self.df2)})",
        }
        return f"{names.get(self.kind, self.kind)} = {number(self.value, *self._style())}"


def number(value: float, places: int = 2, bounded: bool = False) -> str:
    """`bounded`: it cannot pass 1, so APA style drops the leading zero."""
    if math.isnan(value):
        return "–"
    text = f"{value:z,.{places}f}".replace("-", "−")
    return text.replace("0.", ".", 1) if bounded and abs(round(value, places)) < 1 else text


def places_for(size: float) -> int:
    """Enough to show two digits of something of this size."""
    return min(max(2, 1 - math.floor(math.log10(size))), 8) if 0 < size < math.inf else 2


def interval(low: float, high: float, places: int = 2, bounded: bool = False) -> str:
    if math.isnan(low):
        return "–"
    # An end that is just past zero keeps its side: it decides whether zero is inside.
    while places < 6 and any(end and not round(end, places) for end in (low, high)):
        places += 1
    return f"[{number(low, places, bounded)}, {number(high, places, bounded)}]"


def estimate(value: float, low: float, high: float, places: int) -> str:
    """A value, with its interval if it has one."""
    return f"{number(value, places)} {interval(low, high, places)}".removesuffix(" –")


def or_gap(test: Callable[..., Statistic], *scores: object) -> Statistic:
    """For a table or a figure, which has a gap where the data cannot give a result."""
    try:
        return test(*scores)
    except Unavailable:
        return Statistic("M", NAN, 0)


def degrees(df: float) -> str:
    return f"{df:.1f}".removesuffix(".0")


def p_text(p: float) -> str:
    if p < 0.001 or p > 0.999:
        return "p < .001" if p < 0.001 else "p > .999"
    # Rounding must not carry a value across the threshold that the sentence was worded by.
    places = next((n for n in range(3, 9) if round(p, n) != ALPHA), 3)
    return f"p = {number(p, places, True)}"


def counted(n: int, thing: str, plural: str = "") -> str:
    return f"{n:,} {thing if n == 1 else plural or thing + 's'}"


def listed(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def some_of(names: Sequence[str], most: int = 12) -> str:
    more = f", and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more

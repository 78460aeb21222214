"""The codes that recording equipment is sent as each screen appears."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator

from study.category.responses import Rewards
from study.design.settings import Settings

Result = Literal["correct", "incorrect", "missed", "withheld", "watched"]
RESULTS = get_args(Result)


def _code(given: object) -> object:
    codes = given if isinstance(given, list) else [given]
    if not (codes and all(type(code) is int and 0 <= code <= 255 for code in codes)):
        raise ValueError(
            f"{given!r:.40} cannot be used. Give a code from 1 to 255, 0 for none, or a list with "
            "a code for each task."
        )
    return given


def _by_result(given: object) -> object:
    if not isinstance(given, dict):
        return _code(given)
    if given.keys() - {*RESULTS} or {*RESULTS[:2]} - given.keys():
        raise ValueError(
            "give codes for correct and incorrect, and for missed, withheld or watched if wanted."
        )
    return {result: _code(code) for result, code in given.items()}


Code = Annotated[int | list[int], BeforeValidator(_code)]
ByResult = Annotated[Any, BeforeValidator(_by_result)]


class MarkerCodes(Settings):
    fixation: Code = 1
    stimulus: Code = 2
    confirmation: ByResult = 3
    feedback: ByResult = 4
    practice: Code = 5
    confidence: Code = 6

    def code(self, screen: str, task: int, result: str = "") -> int:
        given = getattr(self, screen)
        given = given.get(result, 0) if isinstance(given, dict) else given
        return given[task - 1] if isinstance(given, list) else given

    def check(self, tasks: int) -> None:
        for screen, given in self:
            for codes in given.values() if isinstance(given, dict) else [given]:
                if isinstance(codes, list) and len(codes) != tasks:
                    raise ValueError(
                        f"markers.{screen}: {codes} needs a code for each of {tasks} tasks. "
                        "One code with no brackets serves them all."
                    )


def result_of(trial: Mapping[str, Any], screen: str = "", rewards: Rewards | None = None) -> Result:
    """From its row. A reward's screen goes by what was paid, and not by which option was best."""
    if trial.get("watched"):
        return "watched"
    if not (trial.get("choice") or 0) > 0:  # A miss is None or NaN.
        return "missed"
    if screen == "feedback" and not trial["feedback"]:
        return "withheld"
    if rewards and screen == "feedback":
        return "correct" if rewards.is_a_win(trial["reward"]) else "incorrect"
    return "correct" if trial["correct"] == 1 else "incorrect"

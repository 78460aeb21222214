"""A simulated participant: a stage with no screen, on a clock that waits for nobody."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from experiment.session.stage import Press, Stage
from study.scenes.screens import Blank, Choosing, Form, Marking, Message, Prompt, Rating, Screen

Answer = int | tuple[int, float] | None
_READING_SECONDS = 2.0
_ATTENTIVE = 0.75  # the share of a quiz's questions that are not guessed at


class SimulatedStage(Stage):
    """`choices` holds the option for each trial of the session: from 1, or None for a miss.

    An option may come with its RT. Other RTs, and ticks, marks, ratings and numbers, are random,
    and mean nothing.
    """

    def __init__(self, choices: Sequence[Answer], rng: Random) -> None:
        self._choices, self._rng = choices, rng
        self._screen: Screen = Blank()
        self._now = self._onset = 0.0

    def now(self) -> float:
        return self._now

    def show(self, screen: Screen) -> float:
        self._screen, self._onset = screen, self._now
        return self._onset

    def hold(self, seconds: float) -> None:
        self._now = self._onset + seconds

    def wait_for_key(self, keys: Collection[str], seconds: float | None = None) -> Press | None:
        """An untimed screen gets the first of its keys, which is the one that goes on."""
        choice: Answer = 1 if seconds is None else None
        if isinstance(self._screen, Prompt):
            choice = self._choices[order - 1] if (order := getattr(self._screen, "order", 0)) else 1
        elif isinstance(self._screen, Rating):
            choice = 1 + self._rng.randrange(len(self._screen.options))
        if isinstance(choice, tuple):
            choice, rt = choice
            self.hold(rt)
        elif seconds is None and isinstance(self._screen, Prompt | Rating):
            self._now += _READING_SECONDS * self._rng.triangular(0.4, 3, 0.9)
        elif seconds is None:
            self._now += _READING_SECONDS
            if self.trigger_key in keys and isinstance(self._screen, Message):
                self._triggers += (self._now,)
        else:
            self.hold(seconds if choice is None else seconds * self._rng.triangular(0.1, 0.9, 0.3))
        return None if choice is None else Press(list(keys)[choice - 1], self._now)

    def ask(self, form: Form) -> tuple[Form, bool]:
        self._now += _READING_SECONDS
        answer: dict[str, Any] = {}
        if isinstance(form, Choosing):
            answer["chosen"] = self._rng.randrange(len(form.options))
            if form.right is not None and self._rng.random() < _ATTENTIVE:
                answer["chosen"] = form.right
        elif isinstance(form, Marking):
            answer["mark"] = self._rng.randrange(101)
        elif form.range:
            answer["typed"] = str(self._rng.randint(*form.range))
        elif form.required:
            answer["typed"] = "simulated"
        return replace(form, **answer), True

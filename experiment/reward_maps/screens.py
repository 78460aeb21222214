"""The screens of a trial of a reward map."""

from dataclasses import dataclass

from experiment.session.screens import Prompt, TrialScreen


@dataclass(frozen=True)
class Stimulus(Prompt):
    u1: int
    u2: int
    order: int
    cue: str = ""


@dataclass(frozen=True)
class PracticeWord(Prompt):
    marker, order = 5, 0
    word: str


@dataclass(frozen=True)
class Confirmation(TrialScreen):
    marker = 3
    of: Stimulus | PracticeWord
    chosen: str


@dataclass(frozen=True)
class Feedback(TrialScreen):
    marker, lit = 4, True
    text: str

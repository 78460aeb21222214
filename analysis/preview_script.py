"""What a participant will see in each phase, and about how long it will take."""

from collections.abc import Iterator
from dataclasses import dataclass

from study.common import BaseStudy, Cell
from study.design import Study
from study.phases import InstructionsPhase, Phase, PracticePhase, QuestionnairePhase, TrialsPhase

RESPONSE_SECONDS = 1.0
WORDS_A_MINUTE = 180
ANSWER_SECONDS = 20
ASSUMPTIONS = (
    f"The length assumes {RESPONSE_SECONDS:g} s a response, the shortest breaks, reading at "
    f"{WORDS_A_MINUTE} words a minute and {ANSWER_SECONDS} s a question."
)


@dataclass(frozen=True)
class Page:
    text: str
    footer: str = ""
    question: bool = False

    @property
    def seconds(self) -> float:
        return 60 * len(self.text.split()) / WORDS_A_MINUTE + ANSWER_SECONDS * self.question


@dataclass(frozen=True)
class Moment:
    """One screen of a trial."""

    title: str
    cross: bool = False
    levels: tuple[int, int] | None = None
    above: str = ""
    centre: str = ""
    below: str = ""


def page(study: BaseStudy, text: str, task: int | None = None, **values: object) -> Page:
    return Page(study.worded(text, task, **values), study.worded(study.text.proceed))


def opening_pages(study: BaseStudy) -> list[Page]:
    return [
        Page(study.worded(study.text.key_check, key=study.key_name(key)))
        for key in study.answer_keys
    ]


def common_pages(study: BaseStudy, kind: str) -> Iterator[Page]:
    """Those of the phases that every kind of study has."""
    footer = study.worded(study.text.proceed)
    if kind == "consent":
        yield from (Page(text, footer) for text in study.consent.pages)
        yield Page(study.worded(study.consent.question))
    elif kind == "demographics":
        yield from _demographics(study)
    elif kind == "debrief":
        yield from (Page(text, footer) for text in study.debrief.pages)


def screens_of(study: Study, phase: Phase) -> Iterator[Page | Moment]:
    """In order, with one trial and one break standing for them all."""
    match phase:
        case InstructionsPhase():
            yield from (page(study, text, phase.task) for text in phase.pages)
        case PracticePhase():
            yield page(study, study.practice.before, phase.task)
            yield from _trial(study, phase.task, word=study.tasks[phase.task - 1].options[0])
            yield page(study, study.practice.after, phase.task)
        case TrialsPhase():
            blocks, length = study.shape(phase)
            for task in phase.tasks:
                cue = study.cue(task) if phase.interleaved_with else ""
                probes = phase.probes_per_block == length
                yield from _trial(study, phase.shown_as or task, cue=cue, probe=probes)
            if 0 < phase.probes_per_block < length:
                yield Moment("Feedback on a probe", centre=study.text.no_feedback)
            if blocks > 1:
                yield page(study, study.text.rest, block=1, blocks=blocks)
        case QuestionnairePhase():
            yield from _questionnaire(study, phase.task)
        case _:
            yield from common_pages(study, phase.kind)


def _trial(
    study: Study, task: int, *, cue: str = "", word: str = "", probe: bool = False
) -> Iterator[Moment]:
    timing, chosen = study.timing, study.tasks[task - 1].options[0]
    levels = None if word else (max(1, study.stimuli.levels // 2), study.stimuli.levels)
    yield Moment(f"Fixation, {timing.fixation:g} s", True, above=cue)
    yield Moment(f"Until a key, or {timing.response:g} s", not word, levels, cue, word)
    yield Moment(f"Confirmation, {timing.confirmation:g} s", not word, levels, cue, word, chosen)
    verdict = study.text.no_feedback if probe else study.text.correct
    yield Moment(f"Feedback, {timing.feedback:g} s", centre=verdict)


def _choice(study: BaseStudy, question: str, options: list[str]) -> Page:
    listed = "\n".join(f"{number}  {option}" for number, option in enumerate(options, 1))
    return Page(f"{question}\n\n{listed}", study.text.choice_help, question=True)


def _questionnaire(study: Study, task: int) -> Iterator[Page]:
    wording, text = study.questionnaire, study.text
    yield Page(study.worded(wording.description, task), text.typing_help, question=True)
    yield _choice(study, study.worded(wording.strategy, task), list(wording.strategies.values()))
    line = " ———————— ".join(wording.timeline_ends)
    yield Page(f"{study.worded(wording.timeline, task)}\n\n{line}", text.line_help, question=True)


def _demographics(study: BaseStudy) -> Iterator[Page]:
    for question in study.demographics.values():
        if question.options:
            yield _choice(study, question.text, question.options)
        elif question.range:
            low, high = question.range
            hint = study.worded(study.text.number_help, low=low, high=high)
            yield Page(question.text, hint, question=True)
        else:
            yield Page(question.text, study.text.typing_help, question=True)


def trials_in(study: Study, phase: Phase) -> int:
    """Those that are recorded as trials, so not the practice."""
    if not isinstance(phase, TrialsPhase):
        return 0
    blocks, length = study.shape(phase)
    return blocks * length * len(phase.tasks)


def minutes(study: Study, cell: Cell) -> float:
    timing, seconds = study.timing, 0.0
    response = min(RESPONSE_SECONDS, timing.response)
    a_trial = timing.fixation + response + timing.confirmation + timing.feedback
    for phase in study.phases_in(cell.arm):
        if isinstance(phase, TrialsPhase):
            seconds += trials_in(study, phase) * a_trial
            seconds += (study.shape(phase)[0] - 1) * cell.break_seconds
            continue
        seconds += sum(each.seconds for each in screens_of(study, phase) if isinstance(each, Page))
        seconds += study.practice.trials * a_trial if isinstance(phase, PracticePhase) else 0
    return seconds / 60

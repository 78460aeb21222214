"""What a participant will see in each phase, and about how long it will take."""

from collections.abc import Iterator
from dataclasses import dataclass

from analysis.preview import script
from study.design.base import Cell
from study.reward_maps import phases
from study.reward_maps.design import RewardMapStudy

RESPONSE_SECONDS = 1.0
ASSUMPTIONS = (
    f"The length assumes {RESPONSE_SECONDS:g} s a response, the shortest breaks, reading at "
    f"{script.WORDS_A_MINUTE} words a minute and {script.ANSWER_SECONDS} s a question."
)


@dataclass(frozen=True)
class Moment:
    """One screen of a trial."""

    title: str
    cross: bool = False
    levels: tuple[int, int] | None = None
    above: str = ""
    centre: str = ""
    below: str = ""


def screens_of(study: RewardMapStudy, phase: phases.Phase) -> Iterator[script.TextScreen | Moment]:
    """In order, with one trial and one break standing for them all."""
    match phase:
        case phases.InstructionsPhase():
            yield from (script.page(study, text, phase.task) for text in phase.pages)
        case phases.PracticePhase():
            yield script.page(study, study.practice.before, phase.task)
            yield from _trial(study, phase.task, word=study.tasks[phase.task - 1].options[0])
            yield script.page(study, study.practice.after, phase.task)
        case phases.TrialsPhase():
            blocks, length = study.shape(phase)
            for task in phase.tasks:
                cue = study.cue(task) if phase.interleaved_with else ""
                probes = phase.probes_per_block == length
                yield from _trial(study, phase.shown_as or task, cue=cue, probe=probes)
            if 0 < phase.probes_per_block < length:
                yield Moment("Feedback on a probe", centre=study.text.no_feedback)
            if blocks > 1:
                yield script.page(study, study.text.rest, block=1, blocks=blocks)
        case phases.QuestionnairePhase():
            yield from _questionnaire(study, phase.task)
        case _:
            yield from script.common_pages(study, phase.kind)


def _trial(
    study: RewardMapStudy, task: int, *, cue: str = "", word: str = "", probe: bool = False
) -> Iterator[Moment]:
    timing, chosen = study.timing, study.tasks[task - 1].options[0]
    levels = None if word else (max(1, study.stimuli.levels // 2), study.stimuli.levels)
    yield Moment(f"Fixation, {timing.fixation:g} s", True, above=cue)
    yield Moment(f"Until a key, or {timing.response:g} s", not word, levels, cue, word)
    yield Moment(f"Confirmation, {timing.confirmation:g} s", not word, levels, cue, word, chosen)
    verdict = study.text.no_feedback if probe else study.text.correct
    yield Moment(f"Feedback, {timing.feedback:g} s", centre=verdict)


def _questionnaire(study: RewardMapStudy, task: int) -> Iterator[script.TextScreen]:
    wording, text = study.questionnaire, study.text
    yield script.TextScreen(
        study.worded(wording.description, task), text.typing_help, question=True
    )
    yield script.choice_page(
        study, study.worded(wording.strategy, task), list(wording.strategies.values())
    )
    line = " ———————— ".join(wording.timeline_ends)
    yield script.TextScreen(
        f"{study.worded(wording.timeline, task)}\n\n{line}", text.line_help, question=True
    )


def trials_in(study: RewardMapStudy, phase: phases.Phase) -> int:
    """Those that are recorded as trials, so not the practice."""
    if not isinstance(phase, phases.TrialsPhase):
        return 0
    blocks, length = study.shape(phase)
    return blocks * length * len(phase.tasks)


def minutes(study: RewardMapStudy, cell: Cell) -> float:
    timing, seconds = study.timing, 0.0
    response = min(RESPONSE_SECONDS, timing.response)
    a_trial = timing.fixation + response + timing.confirmation + timing.feedback
    for phase in study.phases_in(cell.arm):
        if isinstance(phase, phases.TrialsPhase):
            seconds += trials_in(study, phase) * a_trial
            seconds += (study.shape(phase)[0] - 1) * cell.break_seconds
            continue
        seconds += sum(
            each.seconds for each in screens_of(study, phase) if isinstance(each, script.TextScreen)
        )
        seconds += study.practice.trials * a_trial if isinstance(phase, phases.PracticePhase) else 0
    return seconds / 60

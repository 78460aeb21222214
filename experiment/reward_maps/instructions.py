"""Pages of instructions, and the quiz that sends people back to them."""

from itertools import count

from experiment.session.live import LiveSession
from experiment.session.screens import Choosing, Message
from study.design.base import Cell
from study.randomness import schedule_rng, shuffled
from study.records.schema import AnswerRow
from study.reward_maps.checks import instructions_for
from study.reward_maps.design import RewardMapStudy
from study.reward_maps.illustrations import illustration_key
from study.reward_maps.phases import InstructionsPhase, QuizPhase


def show_instructions(
    live: LiveSession[RewardMapStudy], phase: InstructionsPhase, cell: Cell
) -> None:
    whole: RewardMapStudy = live.session.study  # type: ignore[assignment]
    study = whole.during(phase, cell)
    live.page(
        *(
            study.worded(page, phase.task)
            if isinstance(page, str)
            else Message(
                study.worded(page.text, phase.task),
                picture=illustration_key(cell.arm, phase, number),
            )
            for number, page in enumerate(phase.pages)
        )
    )


def run_quiz(live: LiveSession[RewardMapStudy], phase: QuizPhase, cell: Cell) -> None:
    """Each attempt asks every question. Nobody is turned away: the report says who failed."""
    study, length, own = live.study, len(phase.questions), live.study.phases_of(cell)
    for attempt in count(1):
        while (
            len(given := [r for r in live.record.answers if r.phase == phase.name])
            < attempt * length
        ):
            _ask(live, phase, attempt, len(given) % length)
        if all(row.correct for row in given[(attempt - 1) * length : attempt * length]):
            return
        if attempt == phase.attempts:
            live.page(study.worded(phase.failed, phase.task))
            return
        if len(given) == attempt * length:  # If there are more, they have been read again already.
            live.page(study.worded(phase.again, phase.task))
            show_instructions(live, instructions_for(phase, own[: own.index(phase)]), cell)


def _ask(live: LiveSession[RewardMapStudy], phase: QuizPhase, attempt: int, number: int) -> None:
    study, participant, question = live.study, live.session.participant, phase.questions[number]
    answers = [study.worded(each, phase.task) for each in (question.right, *question.wrong)]
    order = shuffled(
        range(len(answers)), schedule_rng(study.seed, participant, phase.name, attempt, number)
    )
    text, options = study.worded(question.text, phase.task), tuple(answers[n] for n in order)
    chosen = order[
        live.ask(Choosing(text, study.text.choice_help, options, right=order.index(0))).chosen or 0
    ]
    name, map_name = (
        f"{phase.name}.{number + 1}",
        study.cell(live.session.condition).map_of(phase.task),
    )
    live.save(
        AnswerRow(
            participant, phase.task, map_name, phase.name, name, answers[chosen], int(chosen == 0)
        )
    )

"""The strategy questionnaire. Each answer is saved as it is given."""

from experiment.session.live import LiveSession
from experiment.session.screens import Choosing, Marking, Typing
from study.randomness import schedule_rng, shuffled
from study.records.schema import AnswerRow
from study.reward_maps.design import RewardMapStudy
from study.reward_maps.phases import QuestionnairePhase


def ask_strategy(live: LiveSession[RewardMapStudy], phase: QuestionnairePhase) -> None:
    study, session = live.study, live.session
    wording, text = study.questionnaire, study.text
    map_name = study.cell(session.condition).map_of(phase.task)
    where = (session.participant, phase.task, map_name, phase.name)
    answered = {row.question for row in live.record.answers if row.phase == phase.name}

    if "description" not in answered:
        question = live.study.worded(wording.description, phase.task)
        typed = live.ask(Typing(question, text.typing_help)).typed
        live.save(AnswerRow(*where, "description", typed))

    if "strategy" not in answered:
        order = shuffled(study.strategies_in(phase), schedule_rng(study.seed, *where))
        options = tuple(wording.strategies[name] for name in order)
        question = live.study.worded(wording.strategy, phase.task)
        ticked = order[live.ask(Choosing(question, text.choice_help, options)).chosen or 0]
        right = study.maps[map_name].right_strategy
        correct = None if right is None else int(ticked == right)
        live.save(AnswerRow(*where, "strategy", ticked, correct, " ".join(order)))

    if "timeline" not in answered:
        question = live.study.worded(wording.timeline, phase.task)
        mark = live.ask(Marking(question, text.line_help, wording.timeline_ends)).mark
        live.save(AnswerRow(*where, "timeline", mark))

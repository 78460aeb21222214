"""Consent, demographics and the strategy questionnaire. Each answer is saved as it is given."""

from experiment.conductor import Conductor, Stopped
from experiment.screens import Choosing, Marking, Message, Typing
from study.common import BaseStudy
from study.design import Study
from study.phases import QuestionnairePhase
from study.records import AnswerRow
from study.schedule import random_stream, shuffled


class ConsentDeclined(Stopped):
    pass


def ask_consent(conductor: Conductor[BaseStudy]) -> None:
    consent, keys = conductor.study.consent, conductor.study.keys
    for page in consent.pages:
        conductor.page(page)
    if (
        conductor.choose(Message(conductor.study.worded(consent.question)), keys.yes, keys.no)
        == keys.no
    ):
        conductor.page(consent.declined)
        raise ConsentDeclined("consent was declined")


def ask_demographics(conductor: Conductor[BaseStudy]) -> None:
    text, answers = conductor.study.text, conductor.session.demographics
    for name, question in conductor.study.demographics.items():
        if name in answers:
            continue
        if question.options:
            form = Choosing(question.text, text.choice_help, tuple(question.options))
            answers[name] = question.options[conductor.ask(form).chosen or 0]
        elif question.range:
            low, high = question.range
            hint = conductor.study.worded(text.number_help, low=low, high=high)
            typed = conductor.ask(Typing(question.text, hint, range=question.range)).typed
            answers[name] = int(typed) if typed else ""
        else:
            answers[name] = conductor.ask(Typing(question.text, text.typing_help)).typed
        conductor.save()


def ask_strategy(conductor: Conductor[Study], phase: QuestionnairePhase) -> None:
    study, session = conductor.study, conductor.session
    wording, text = study.questionnaire, study.text
    map_name = study.cell(session.condition).map_of(phase.task)
    where = (session.participant, phase.task, map_name, phase.name)
    answered = {row.question for row in conductor.record.answers if row.phase == phase.name}

    if "description" not in answered:
        question = conductor.study.worded(wording.description, phase.task)
        typed = conductor.ask(Typing(question, text.typing_help)).typed
        conductor.save(AnswerRow(*where, "description", typed))

    if "strategy" not in answered:
        order = shuffled(wording.strategies, random_stream(study.seed, *where))
        options = tuple(wording.strategies[name] for name in order)
        question = conductor.study.worded(wording.strategy, phase.task)
        ticked = order[conductor.ask(Choosing(question, text.choice_help, options)).chosen or 0]
        right = study.maps[map_name].right_strategy
        correct = None if right is None else int(ticked == right)
        conductor.save(AnswerRow(*where, "strategy", ticked, correct, " ".join(order)))

    if "timeline" not in answered:
        question = conductor.study.worded(wording.timeline, phase.task)
        mark = conductor.ask(Marking(question, text.line_help, wording.timeline_ends)).mark
        conductor.save(AnswerRow(*where, "timeline", mark))

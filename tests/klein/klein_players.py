"""Stand-ins for the participants of a Klein study."""

from pathlib import Path

from experiment.session.enrolment import NewSession
from experiment.session.launch import run_simulated
from study.design.loading import load_study
from study.klein.schedule import planned_questions

KLEIN = load_study("klein4", ['skip=["consent", "demographics"]'])
CYCLIC = """
extends = "klein4"
skip = ["consent", "demographics"]
[group.operators]
up = ["B", "C", "D", "A"]
down = ["D", "A", "B", "C"]
"""


def erring(is_wrong):
    """A player who is right except on the questions that `is_wrong` picks."""

    def play(record):
        session, correct, choices = record.session, [], []
        for question in planned_questions(session.study, session.participant, correct):
            right = question.options.index(question.answer)
            correct.append(int(not is_wrong(question)))
            choices.append(1 + (right if correct[-1] else (right + 1) % len(question.options)))
        return choices

    return play


def session(is_wrong=lambda question: False, study=KLEIN, data="data"):
    enrolment = NewSession(Path(data), study, "simulated")
    return run_simulated(enrolment, erring(is_wrong)).writer.record

"""A learner as a participant: what it would answer, from the first question to the last."""

from collections.abc import Sequence

import numpy as np

from modelling.klein.learners import new_learner
from study.klein.design import KleinStudy
from study.klein.schedule import make_instances, planned_questions


def play(
    name: str,
    lapse: float,
    study: KleinStudy,
    participant: str,
    recorded: Sequence[int],
    chance: np.random.Generator,
) -> list[int]:
    """The place of each answer among its options, from 1. A lapse is a random answer.

    `recorded` says which of the questions so far were answered rightly, in a resumed session.
    """
    learner, instances = new_learner(name, study.group, chance), make_instances(study, participant)
    correct, choices = list(recorded), []
    for question in planned_questions(study, participant, correct):
        if question.trial == 1:
            instance = instances[question.instance - 1]
            learner.begin(instance.strings, instance.shapes)
        chances = learner.chances(question.item, question.asked)
        own = np.array([chances[option] for option in question.options])
        place = int(chance.choice(len(own), p=(1 - lapse) * own + lapse / len(own)))
        choices.append(place + 1)
        if question.order > len(correct):
            correct.append(int(question.options[place] == question.answer))
        if question.feedback:
            learner.learn(question.item)
    return choices

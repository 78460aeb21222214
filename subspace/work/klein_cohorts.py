"""Simulated participants of a Klein study."""

from collections.abc import Mapping, Sequence

from experiment.launch import Player
from modelling.klein import actor
from modelling.klein.learners import KLEIN_LEARNERS
from modelling.workers import stream
from study.errors import InputError, pick
from study.records import KleinRow, KleinSession

DEFAULT_KLEIN_MODEL = "tensor"  # the network that Phillips likens to people
DEFAULT_LAPSE = 0.05


def klein_player(model: str, fixed: Mapping[str, float]) -> Player:
    name = pick(model, KLEIN_LEARNERS, "--model")
    chosen = {pick(key, ["lapse"], "--parameter"): value for key, value in fixed.items()}
    lapse = chosen.get("lapse", DEFAULT_LAPSE)
    if not 0 <= lapse <= 1:
        raise InputError("--parameter lapse: use 0 to 1.")

    def play(session: KleinSession, rows: Sequence[KleinRow]) -> list[int]:
        session.source = {"model": name, "parameters": {"lapse": lapse}}
        chance = stream(session.study.seed, "choices", session.participant)
        recorded = [row.correct for row in rows]
        return actor.play(name, lapse, session.study, session.participant, recorded, chance)

    return play

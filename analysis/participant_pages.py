"""A small page for each participant. Its figures are plain SVG, so that 800 pages take seconds."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex

from analysis.blocks import Links
from analysis.evidence import Evidence
from analysis.page import templates
from analysis.stats.statistic import number
from analysis.stored import Stored
from modelling.own_learners import FIT_COLUMNS
from study.maps import Floats, stimulus_index
from study.scoring import Scored

_COLOURS = [to_hex(colour) for colour in colormaps["cividis"](np.linspace(0, 1, 101))]


def write_participant_pages(
    folder: Path, evidence: Evidence, fits: Stored | None, banners: Sequence[str]
) -> Links:
    (folder / "participants").mkdir()
    own_fits: dict[str, list[dict[str, Any]]] = {}
    for row in fits.table("fits.csv").to_dict("records") if fits else ():
        own_fits.setdefault(row["participant"], []).append(row)
    predictions = (
        fits.table("predictions.csv")
        if fits
        else pd.DataFrame(columns=["participant", "model", "p_option1"])
    )
    places = predictions.groupby(["participant", "model"]).indices
    p_option1, links = predictions["p_option1"].to_numpy(float), {}
    for position, scored in enumerate(evidence.scored, 1):
        person = scored.participant
        # Any ID can be a heading, but not a file's name. No ID of ours begins with _.
        stem = (
            person.id
            if re.fullmatch(r"[A-Za-z0-9][\w-]{0,39}", person.id, re.ASCII)
            else f"_{position}"
        )
        links[person.id] = f"participants/sub-{stem}.html"
        ranked = sorted(own_fits.get(person.id, []), key=_badness)
        predicted = p_option1[places[person.id, ranked[0]["model"]]] if ranked else None
        page = templates.get_template("participant.html").render(
            person=person,
            banners=banners,
            condition=evidence.condition(person),
            exclusion=scored.exclusion,
            tasks=_tasks(evidence, scored, predicted),
            fits=[_fit_row(row) for row in ranked],
            answers=person.answers.to_dict("records"),
        )
        (folder / links[person.id]).write_text(page, encoding="utf-8")
    return Links("A page for each", links)


def _badness(fit: dict[str, Any]) -> float:
    return fit["bic"] / 2 if np.isnan(fit["cv_log_likelihood"]) else -fit["cv_log_likelihood"]


def _fit_row(fit: dict[str, Any]) -> list[str]:
    others = ("participant", "model", "at_bound", *FIT_COLUMNS)
    bounded = str(fit["at_bound"]).split()
    parameters = [
        f"{name} {number(value, 3)}{' (at a bound)' * (name in bounded)}"
        for name, value in fit.items()
        if name not in others and not np.isnan(value)
    ]
    nats = (
        number(-fit[name] / fit["n_trials"], 3) for name in ("cv_log_likelihood", "log_likelihood")
    )
    return [fit["model"], *nats, ", ".join(parameters)]


def _tasks(evidence: Evidence, scored: Scored, predicted: Floats | None) -> list[dict[str, Any]]:
    study, trials = evidence.data.study, scored.participant.trials
    levels = study.stimuli.levels
    task, block, choice, outcome = (
        trials[name].to_numpy() for name in ("task", "block", "choice", "outcome")
    )
    stimulus, found = stimulus_index(trials["u1"], trials["u2"], levels), []
    for number_of_task, score in scored.tasks.items():
        own = scored.kept & (task == number_of_task)
        series = {"Their choices": (choice == 1).astype(float)}
        if predicted is not None:
            series["The best model"] = predicted
        blocks, position = np.unique(block[own], return_inverse=True)
        curves = [
            _means(position, np.where(outcome == 1, p, 1 - p)[own], len(blocks))
            for p in series.values()
        ]
        grids = {"The map": study.maps[score.map].probabilities(levels)}
        grids |= {title: _means(stimulus[own], p[own], levels**2) for title, p in series.items()}
        x = 30 + 200 * (np.arange(len(blocks)) + 0.5) / max(len(blocks), 1)
        found.append(
            {
                "number": number_of_task,
                "score": score,
                "accuracy": number(score.accuracy("trials"), 3),
                "levels": levels,
                "ticks": list(zip(x.round(1), blocks, strict=True))[:: 1 + len(blocks) // 12],
                "curves": [
                    list(zip(x.round(1), (130 - 120 * y).round(1), strict=True)) for y in curves
                ],
                "grids": {
                    title: [
                        "#ddd" if np.isnan(p) else _COLOURS[round(p * 100)] for p in grid.tolist()
                    ]
                    for title, grid in grids.items()
                },
            }
        )
    return found


def _means(groups: np.ndarray, values: Floats, size: int) -> Floats:
    counts = np.bincount(groups, minlength=size)
    return np.bincount(groups, values, size) / np.where(counts, counts, np.nan)

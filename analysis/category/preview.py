"""A study before anyone has run it: its cells, length, phases, maps and stimuli."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from analysis.category.map_plots import bound_caption, samples, slices
from analysis.category.method import phase_notes
from analysis.page.blocks import Heading, Paragraph, Picture, Section, Table, picture
from analysis.page.style import OPTION_COLOURS, Figure, map_tiles, panels
from analysis.preview.painter import Painter, Tile
from analysis.preview.screens import ANSWER_SECONDS, WORDS_A_MINUTE, reading_seconds
from study.arrays import Floats
from study.category.design import CategoryStudy
from study.category.geometry import one_side, stimulus_parts
from study.category.phases import Phase, PracticePhase, TrialsPhase, deck_of
from study.category.schedule import make_schedule
from study.design.base import Cell
from study.design.gaps import GapPhase
from study.design.timing import in_words, typical
from study.scenes.storyboard import Shown, Storyboard

RESPONSE_SECONDS = 1.0
_UNKNOWN = "not given"
_MOST_DRAWN = 40  # of a table's stimuli
_LOPSIDED = 0.8  # the share of the commoner option
_LEAST_TO_LEARN = 0.05  # best accuracy, over that of always pressing one key


def preview(study: CategoryStudy, storyboard: Storyboard, painter: Painter) -> Section:
    section = Section(f"Design of {study.name}")
    cells, days = study.cells, f" in {study.n_sessions} sessions" if study.n_sessions > 1 else ""
    section.say(
        f"{len(cells)} {'cells' if len(cells) > 1 else 'cell'} of {study.participants_per_cell} "
        f"{'make' if len(cells) > 1 else 'makes'} "
        f"{len(cells) * study.participants_per_cell} participants, each with "
        f"{'up to ' if study.has_criterion else ''}{study.n_trials:,} trials{days}. The length "
        f"assumes {RESPONSE_SECONDS:g} s a response, the shortest breaks, reading at "
        f"{WORDS_A_MINUTE} words a minute and {ANSWER_SECONDS} s a question."
    )
    section.add(*(Paragraph(doubt, warning=True) for doubt in _doubts(study)))
    section.add(_cells(study, storyboard), *(_phases(study, arm) for arm in study.arms or [""]))
    section.add(Heading("Maps"), _map_table(study))
    stimuli = study.stimuli
    if study.rewards:
        section.add(_worths(study))
    if stimuli.values:
        section.add(*_map_pictures(study), Heading("Stimuli"))
        section.say(f"Each trial shows {stimuli.in_words}.")
        section.add((_drawn_picture if stimuli.is_drawn else _levels_picture)(study, painter))
    elif stimuli.rows:
        section.add(Heading("Stimuli"), _stimuli(study), _table_picture(study, painter))
    if study.counterbalance:
        section.say(
            "The screens below are of the first cell. In others the keys or tasks change places."
        )
    if any(phase.kind in ("quiz", "questionnaire") for phase in study.phases):
        section.say("Each person gets a quiz's answers, and the strategies, in their own order.")
    return section


def _shares(study: CategoryStudy, name: str) -> Floats:
    """Of the trials on which each option is right."""
    points, weights = study.maps[name].weighted(study.stimuli.points, _weights(study))
    return (weights[:, None] * study.maps[name].chances(points)).sum(axis=0)


def _told(study: CategoryStudy, p: Floats) -> Floats:
    """Of two options, one of which is right, the second's probability says nothing new."""
    return p[..., :1] if p.shape[-1] == 2 and not study.rewards else p


def _doubts(study: CategoryStudy) -> Iterator[str]:
    stimuli, levels = study.stimuli, study.stimuli.levels
    yield from (f"Nobody can be run yet: {each}" for each in study.untrue_wording())
    yield from _hard_criteria(study)
    for name, own in study.maps_used.items():
        where, cure = "these stimuli", f"Check its numbers under [maps.{name}]."
        if stimuli.rows:
            cure = "Check its column."
        elif stimuli.has_levels:
            where = f"this {' × '.join([str(levels)] * stimuli.count)} grid"
            cure = f"Set its numbers for this grid under [maps.{name}]."
        shares, best = _shares(study, name), own.best_accuracy(stimuli.points, _weights(study))
        one_key, centre = shares.max(), getattr(own, "centre", (levels + 1) / 2)
        if own.kind != "fixed" and (one_key > _LOPSIDED or best - one_key < _LEAST_TO_LEARN):
            yield (
                f"{name} is nearly constant on {where}: always choosing option "
                f"{shares.argmax() + 1} scores {one_key:.1%}, and knowing the map {best:.1%}. "
                f"{cure}"
            )
        elif stimuli.has_levels and isinstance(centre, float) and centre != (levels + 1) / 2:
            yield (
                f"{name} is centred on {centre:g}, but the middle of this grid is "
                f"{(levels + 1) / 2:g}. If that is not meant, set centre under [maps.{name}]."
            )


def _weights(study: CategoryStudy) -> list[int] | None:
    return study.stimuli.frequencies if any(study.stimuli.frequencies) else None


def _hard_criteria(study: CategoryStudy) -> Iterator[str]:
    for phase in study.every_trial_phase:
        if not phase.criterion:
            continue
        for name in dict.fromkeys(o[task - 1] for o in study.map_orders for task in phase.tasks):
            p = study.chances(name)[deck_of(study.stimuli, phase)]
            best = p.max(axis=1).mean()
            if study.is_continuous:
                best = study.maps[name].best_accuracy(study.stimuli.points)
            if best < phase.criterion.accuracy - 0.005 and not study.rewards:
                yield (
                    f"The criterion of {phase.name} is above the {best:.0%} that someone who knew "
                    f"{name} would score, so only luck can meet it. Lower it."
                )


def _stimuli(study: CategoryStudy) -> Table:
    rows = [
        (row.name, ", ".join(f"{x:g}" for x in row.features), row.frequency)
        for row in study.stimuli.rows
    ]
    shown = pd.DataFrame(rows, columns=["Name", "Features", "Frequency"])
    for name in study.maps:
        p = _told(study, study.chances(name))
        title = "P(option 1)" if p.shape[1] == 1 else "P(each option)"
        shown[f"{title}, {name}"] = [", ".join(f"{x:g}" for x in own) for own in p]
    return Table(f"As read from {study.stimuli.table}", shown, folded=len(rows) > 20)


def _cells(study: CategoryStudy, storyboard: Storyboard) -> Table:
    rows = [
        {
            "Number": number,
            "Cell": cell.name,
            "Subspaces": " → ".join(study.maps[name].subspace or _UNKNOWN for name in cell.maps),
            "Break (s)": in_words(study.breaks[cell.rest]),
            "Minutes": " + ".join(
                str(math.ceil(minutes(study, cell, storyboard[cell.arm], session)))
                for session in range(1, study.n_sessions + 1)
            ),
        }
        for number, cell in enumerate(study.cells, 1)
    ]
    return Table("Cells", pd.DataFrame(rows))


def _phases(study: CategoryStudy, arm: str) -> Table:
    rows = [
        (phase.name, phase.kind, trials_in(study, phase) or "", _details(study, phase, arm))
        for phase in study.phases_in(arm)
    ]
    caption = f"Phases of the {arm} arm" if arm else "Phases"
    shown = pd.DataFrame(rows, columns=["Phase", "Kind", "Trials", "Details"])
    if study.n_sessions > 1:
        shown.insert(0, "Session", shown["Phase"].map(study.session_numbers(Cell("", arm=arm))))
    return Table(caption, shown)


def _details(study: CategoryStudy, phase: Phase, arm: str) -> str:
    if isinstance(phase, GapPhase):
        return f"begins {phase.in_words} after the session before"
    if not isinstance(phase, TrialsPhase):
        return ""
    lengths = [length * len(phase.tasks) for length in study.lengths(phase)]
    size = (
        f"{len(lengths)} × {lengths[0]}" if len({*lengths}) == 1 else " + ".join(map(str, lengths))
    )
    tasks = " mixed with ".join(f"task {task}" for task in phase.tasks)
    return ", ".join([tasks, f"{size} trials", *phase_notes(study, phase, arm)])


def _map_table(study: CategoryStudy) -> Table:
    at, features, rows = (study.stimuli.points, _weights(study)), study.stimuli.feature_names, []
    for name, own in study.maps_used.items():
        row = {"Map": name, "Kind": own.kind, "Subspace": own.subspace or _UNKNOWN}
        row["Best value" if study.rewards else "Best accuracy"] = f"{own.best_accuracy(*at):.1%}"
        if len(features) > 1 and (study.stimuli.values or _has_repeats(study)):
            alone = [f"{own.best_by(n, *at):.1%}" for n in range(len(features))]
            best = max(alone, key=lambda share: float(share[:-1]))
            which = [feature for feature, x in zip(features, alone, strict=True) if x == best]
            row["Best by one feature"] = f"{best} ({' or '.join(which)})"
        shares = _told(study, _shares(study, name))
        title = "Share of option 1" if len(shares) == 1 else "Each option's share"
        title = "Each option's value" if study.rewards else title
        rows.append(row | {title: ", ".join(f"{x:.1%}" for x in shares)})
    return Table("Maps", pd.DataFrame(rows).fillna(""))


def _has_repeats(study: CategoryStudy) -> bool:
    """A feature that is new in every row of a table would only name the stimulus."""
    return all(len({*own}) < len(own) for own in study.stimuli.points.T)


def _map_pictures(study: CategoryStudy) -> Iterator[Picture]:
    kinds = {name: own.kind for name, own in study.maps_used.items()}
    names = [name for name, kind in kinds.items() if kind not in ("gaussian", "fixed")]
    if names and study.stimuli.is_grid and all(len(task.options) == 2 for task in study.tasks):
        maps = [(name, study.chances(name)[:, 0]) for name in names]
        rows = [maps[start : start + 4] for start in range(0, len(maps), 4)]
        caption = "The probability of option 1 for each pair of stimuli."
        yield Picture("maps", caption, partial(map_tiles, rows, "P(option 1)"))
    elif names:
        yield Picture("maps", "A row for each map.", partial(slices, study, names))
    if sampled := [name for name, kind in kinds.items() if kind == "gaussian"]:
        caption = "One participant's stimuli. Each person gets their own, from these categories."
        yield Picture(
            "categories", caption + bound_caption(study), partial(_samples, study, sampled)
        )


@picture("worths", "What each option is worth to one person, on the trials of one stimulus.")
def _worths(study: CategoryStudy) -> Figure:
    assert study.rewards, "only rewards have a worth"
    first, *_ = schedule = make_schedule(study, study.cells[0], "example")
    own = [t for t in schedule if (t.task, t.stimulus) == (first.task, first.stimulus)]
    figure, ((axes,),) = panels(1, 1, 2.6, 6, ylabel="Mean reward")
    for n, name in enumerate(study.tasks[first.task - 1].options):
        met = [t for t in own if n + 1 in t.offered]
        worths = [study.rewards.worth(t.chances[t.offered.index(n + 1)]) for t in met]
        axes.plot([t.trial for t in met], worths, color=OPTION_COLOURS[n], label=name)
    axes.set(xlabel="Trial", ylim=(study.rewards.least, study.rewards.most))
    figure.legend(loc="outside right upper")
    return figure


def _samples(study: CategoryStudy, names: list[str]) -> Figure:
    shown = {}
    for name in names:
        cell = next(cell for cell in study.cells if name in cell.maps)
        own = [trial for trial in make_schedule(study, cell, "example") if trial.map == name]
        options = [trial.offered[trial.outcome - 1] for trial in own]
        shown[name] = np.array([trial.features for trial in own]), np.array(options)
    return samples(study, shown)


@picture("stimuli", "Each level.")
def _levels_picture(study: CategoryStudy, painter: Painter) -> Figure:
    levels = range(1, study.stimuli.levels + 1)
    tiles = [
        Tile(one_side(study.stimuli, study.colours, side, level), f"{name} {level}")
        for side, name in (
            ((-1, "Left"), (1, "Right")) if study.stimuli.is_grid else [(1, "Level")]
        )
        for level in levels
    ]
    return painter.stimuli(tiles, min(len(levels), 10))


@picture("stimuli", "Each feature from its lowest to its highest, with any others half-way.")
def _drawn_picture(study: CategoryStudy, painter: Painter) -> Figure:
    parts, ranges = stimulus_parts(study.stimuli, study.colours), study.stimuli.ranges
    middle = {name: sum(ends) / 2 for name, ends in ranges.items()}
    tiles = [
        Tile(parts((*(middle | {name: x}).values(),)), f"{name} {x:.3g}")
        for name, ends in ranges.items()
        for x in np.linspace(*ends, 5).tolist()
    ]
    return painter.stimuli(tiles, 5)


def _table_picture(study: CategoryStudy, painter: Painter) -> Picture:
    parts = stimulus_parts(study.stimuli, study.colours)
    tiles = [Tile(parts(n), name) for n, name in enumerate(study.stimuli.names)]
    caption = "Each stimulus." if len(tiles) <= _MOST_DRAWN else f"The first {_MOST_DRAWN}."
    return Picture("stimuli", caption, partial(painter.stimuli, tiles[:_MOST_DRAWN], 5))


def trials_in(study: CategoryStudy, phase: Phase) -> int:
    """Those that are recorded as trials, so not the practice."""
    return sum(study.lengths(phase)) * len(phase.tasks) if isinstance(phase, TrialsPhase) else 0


def minutes(study: CategoryStudy, cell: Cell, screens: Sequence[Shown], session: int = 1) -> float:
    """About how long a session will take."""
    seconds, numbers = 0.0, study.session_numbers(cell)
    for phase in (each for each in study.phases_in(cell.arm) if numbers[each.name] == session):
        timing = study.during(phase, cell).timing
        a_trial = sum(map(typical, (timing.fixation, timing.confirmation, timing.feedback)))
        a_trial += min(RESPONSE_SECONDS, typical(timing.response))
        if isinstance(phase, TrialsPhase):
            seconds += trials_in(study, phase) * (a_trial + RESPONSE_SECONDS * phase.confidence)
            if phase.watched:  # These last for the whole time, and have no confirmation.
                share = 1 if phase.watched is True else phase.watched / study.shape(phase)[1]
                longer = max(typical(timing.response) - RESPONSE_SECONDS, 0)
                seconds += share * trials_in(study, phase) * (longer - typical(timing.confirmation))
            seconds += (study.shape(phase)[0] - 1) * cell.break_seconds
            continue
        seconds += reading_seconds(each for each in screens if each.phase == phase.name)
        seconds += study.practice.trials * a_trial if isinstance(phase, PracticePhase) else 0
    return seconds / 60

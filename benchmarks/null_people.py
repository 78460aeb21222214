"""Data sets in which no manipulation does anything, but people differ as real ones do."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

import subspace
from analysis.category.options import by_option, offers, one_hot, places_in
from study.arrays import Floats, Integers, Mask
from study.category.design import CategoryStudy
from study.category.options import options_of
from study.category.scoring import flagged
from study.design.settings import Changes
from study.klein.schedule import planned_questions
from study.reading.dataset import Dataset, Participant
from study.records.schema import Session

PEOPLE = 36  # The smallest of eight cells then has 3, the fewest that a pair is tested with.
_WALKS = 60  # of a bandit's drifting values, from which each person draws one
Rng = np.random.Generator
Draw = Callable[[Rng, "Null"], Dataset]


class Null(NamedTuple):
    """What is really so. Whatever is not named here is absent on average."""

    name: str
    learning: bool = False  # Some learn, each at their own speed, and others never do.
    related: bool = False  # One ability serves every task, and shows in what people say.
    unequal: bool = False  # Smaller groups, and later levels of a factor, vary more.
    practice: bool = False  # Later tasks are easier for everyone, and so are some maps.


def behave(
    rng: Rng, null: Null, trials: pd.DataFrame, spread: Floats, factors: Sequence[str]
) -> tuple[pd.DataFrame, Floats]:
    """The trials with their choices and RTs, and everyone's ability in each task.

    `trials` has `person` from 0, `task` and `trial` from 1, and `outcome`. Each person has their
    own ability, slope, bias and speed in each task, and their own effect of each level of the
    `factors`. Attention drifts from trial to trial.
    """
    person, task, trial = (trials[name].to_numpy() for name in ("person", "task", "trial"))
    shape, run = (len(spread), task.max()), (person, task - 1)
    wide = spread[person] if null.unequal else 1.5

    def of_levels() -> Floats:
        total = np.zeros(len(trials))
        for name in factors:
            level = pd.factorize(trials[name], sort=True)[0]
            sizes = np.linspace(*((0.4, 1.6) if null.unequal else (1, 1)), level.max() + 1)
            total += (rng.normal(size=(*shape, len(sizes))) * sizes)[(*run, level)]
        return total

    def drift() -> Floats:
        noise = rng.normal(size=(*shape, trial.max() + 50))
        return lfilter([0.44], [1, -0.9], noise)[(*run, trial + 49)]

    ability, slope, bias, speed = rng.normal(size=(4, *shape))
    if null.related:
        ability = 0.6 * ability + 0.8 * rng.normal(size=(len(spread), 1))
    progress = trial / trial.max()
    odds = 0.3 * of_levels()
    if null.learning:
        learnt = 1 - np.exp(-4 * progress * np.exp(0.7 * slope[run]))
        odds = 3 * expit(2.5 * ability[run] - 1) * learnt * np.exp(odds)
    else:
        odds = wide * (odds + 0.35 * ability[run] + 0.6 * slope[run] * (progress - 0.5))
    if null.practice:  # Most of it comes early, at each person's own pace, and then they tire.
        gained = 1 - np.exp(-(task - 1) * np.exp(0.7 * rng.normal(size=len(spread)))[person] / 2)
        odds += gained - 0.4 * (task / task.max()) ** 2 + trials.pop("ease").to_numpy()
    options = options_of(trials)
    leaning = np.where(options == 2, 3 - 2 * trials["outcome"].to_numpy(), 0)
    odds += 0.4 * drift() + 0.4 * bias[run] * leaning
    # Dividing by the mean gives a group with more varied RTs more skew, and the same mean.
    slow = np.exp(0.12 * wide * speed[run] - (0.12 * wide) ** 2 / 2) * (1 + 0.05 * of_levels())
    rt = 0.6 * slow * np.exp(0.2 * drift() + 0.25 * rng.normal(size=len(trials)))
    missed = rng.random(len(trials)) < rng.beta(0.7, 25, len(spread))[person]
    missed |= flagged(trials, "watched")
    right = rng.random(len(trials)) < expit(odds) * 2 / options
    choice = np.where(right, trials["outcome"], 3 - trials["outcome"])
    if options.max() > 2:
        choice = _among_many(rng, trials, right, options.max())
    own = {"choice": choice, "correct": choice == trials["outcome"], "rt": rt}
    return trials.assign(**{name: np.where(missed, np.nan, x) for name, x in own.items()}), ability


def _among_many(rng: Rng, trials: pd.DataFrame, right: Mask, places: int) -> Integers:
    """Errors go to each person's favourite items, and some people often just repeat a choice."""
    person, items = trials["person"].to_numpy(), offers(trials, places)[1]
    rows, people = np.arange(len(trials)), person.max() + 1
    liking = rng.normal(size=(people, places))[person[:, None], items]
    liking += rng.gumbel(size=items.shape)
    liking[rows, trials["outcome"].to_numpy(int) - 1] = np.where(right, np.inf, -np.inf)
    repeats = rng.random(len(trials)) < rng.beta(1, 2, people)[person]
    decided = np.maximum.accumulate(np.where(repeats & (trials["trial"] > 1), 0, rows))
    item = items[rows, liking.argmax(axis=1)][decided]
    return (items == item[:, None]).argmax(axis=1) + 1


def to_criterion(
    trials: pd.DataFrame, needed: float, within: str, applies: pd.Series | bool = True
) -> pd.DataFrame:
    """Without the blocks that follow one with this share right."""
    met = (trials["correct"] == 1).groupby([trials[key] for key in ("person", within, "block")])
    ends = trials["block"].where((met.transform("mean") >= needed - 1e-9) & applies)
    last = ends.groupby([trials["person"], trials[within]]).transform("min")
    return trials[~((trials["block"] > last) & applies)]


def per_person(table: pd.DataFrame, people: int) -> list[pd.DataFrame]:
    ends = np.searchsorted(table["person"], np.arange(people + 1))
    table = table.drop(columns="person").copy()  # A copy has fewer pieces, and is cut up sooner.
    return [table.iloc[ends[n] : ends[n + 1]].reset_index(drop=True) for n in range(people)]


def stacked(tables: Sequence[pd.DataFrame]) -> Callable[[Sequence[int]], pd.DataFrame]:
    """A function that gives these tables for a list of people, one after the other."""
    whole, starts = pd.concat(tables, ignore_index=True), np.cumsum([0, *map(len, tables)])

    def of(chosen: Sequence[int]) -> pd.DataFrame:
        rows = [np.arange(starts[n], starts[n + 1]) for n in chosen]
        person = np.repeat(np.arange(len(chosen)), [len(own) for own in rows])
        return whole.iloc[np.concatenate(rows)].reset_index(drop=True).assign(person=person)

    return of


def category(name: str, changes: Changes) -> Draw:
    """A shipped study's own schedules. Groups are 1 to 2 in size, and a third took part online."""
    study = subspace.load_study(name, changes)
    count = len(study.cells) * (1 + 4 * study.has_criterion)
    cohort = subspace.cohort(None, study, "chance", _WALKS if study.rewards else count)
    # The longest session of each cell is one that no criterion cut short.
    by_length = sorted(cohort.participants, key=lambda each: len(each.trials))
    longest = {each.session.condition: each for each in by_length}
    models = [longest[cell.name] for cell in study.cells]
    trials_of, answers_of = (
        stacked([getattr(m, x) for m in models]) for x in ("trials", "answers")
    )
    if study.rewards:  # What options are worth is each person's own, whatever their cell.
        trials_of = stacked([each.trials for each in cohort.participants])
    names, ease = np.array([cell.name for cell in study.cells], object), _ease(study)
    same = np.array([len({study.maps[m].subspace for m in c.maps}) == 1 for c in study.cells])
    first_arm = np.array([cell.arm == next(iter(study.arms), None) for cell in study.cells])
    shares = np.cumsum(0.5**same * 0.5**first_arm)
    spreads = 2.0 ** (same & ~same.all()) * (2 if same.all() else 1.5) ** first_arm
    ids = np.array([f"{n + 1:03}" for n in range(PEOPLE)])

    def draw(rng: Rng, null: Null) -> Dataset:
        places = (np.arange(PEOPLE) + rng.random()) / PEOPLE * shares[-1]
        cells, online = np.searchsorted(shares, places), rng.permutation(PEOPLE) < PEOPLE // 3
        trials = trials_of(rng.choice(_WALKS, PEOPLE) if study.rewards else cells)
        person, places = trials["person"].to_numpy(), places_in(trials)
        trials = trials.assign(participant=ids[person], condition=names[cells][person])
        if not study.rewards:
            edges = by_option(trials, "p_option", places).cumsum(axis=1)[:, :-1]
            trials["outcome"] = 1.0 + (rng.random((len(trials), 1)) >= edges).sum(axis=1)
        if null.practice:
            trials["ease"] = trials["map"].map(ease)
        # A trial that the schedule's own player missed had no feedback, and would pass for a probe.
        usual = trials.groupby("phase")["feedback"].transform("mean").round().astype(int)
        trials["feedback"] = trials["feedback"].mask(trials["choice"].isna(), usual)
        factors = [each for each in ("phase", "held_out") if each in trials]
        trials, ability = behave(rng, null, trials, spreads[cells] * 1.5**online, factors)
        if study.rewards:
            worth = by_option(trials, "worth", places) * one_hot(trials["choice"], places)
            paid = worth.sum(axis=1) + (study.rewards.noise or 0) * rng.normal(size=len(trials))
            trials["reward"] = paid.round().clip(study.rewards.least, study.rewards.most)
        if "confidence" in trials:
            level, slope = rng.normal(size=(2, PEOPLE))[:, trials["person"]]
            felt = level + 0.5 * slope * (trials["correct"] - 0.5) + rng.normal(size=len(trials))
            rating = (expit(felt) * len(study.confidence.options)) // 1 + 1
            trials["confidence"] = rating.where(trials["phase"] == "test")
        for phase in (each for each in study.every_trial_phase if each.criterion):
            trials = to_criterion(
                trials, phase.criterion.accuracy, "task", trials["phase"] == phase.name
            )
            trials["trial"] = trials.groupby(["person", "task"]).cumcount() + 1
        answers = _said(rng, answers_of(cells), ability * null.related)
        people, absent = [], np.zeros(PEOPLE, bool)
        if study.n_sessions > 1:  # From a tenth to two fifths stay away, whoever they are.
            absent = rng.random(PEOPLE) < rng.uniform(0.1, 0.4)
            trials = trials[~absent[trials["person"]] | (trials["session"] == 1)]
        for n, own in enumerate(
            zip(*(per_person(x, PEOPLE) for x in (trials, answers)), strict=True)
        ):
            facts = {"participant": str(ids[n]), "origin": "online" if online[n] else "real"}
            facts["demographics"] = {"age": 18 + int(rng.exponential(6))}
            session = models[cells[n]].session.model_copy(update=facts)
            session = _after_one_day(session) if absent[n] else session
            people.append(Participant(str(ids[n]), *own, session, Path(name)))
        return replace(cohort, participants=people)

    return draw


def _ease(study: CategoryStudy) -> dict[str, float]:
    """Each map's, in log-odds: subspaces differ, and option 1 goes more naturally with more."""
    subspaces = pd.factorize(np.array([each.subspace for each in study.maps.values()]))[0]
    return {
        name: 0.2 * subspace + 0.2 * np.sign(getattr(each, "gain", 0))
        for subspace, (name, each) in zip(subspaces, study.maps.items(), strict=True)
    }


def _after_one_day(session: Session) -> Session:
    day = session.days[0].model_copy(update={"finished": "2001-01-01T00:00:00+00:00"})
    return session.model_copy(update={"status": "waiting", "days": [day]})


def _said(rng: Rng, answers: pd.DataFrame, ability: Floats) -> pd.DataFrame:
    """Ticks of the right strategy, timeline marks, and ratings that crowd the scale's low end."""
    person, task, count = answers["person"], answers["task"].clip(1) - 1, len(answers)
    knew = rng.random(count) < expit(1.5 * ability[person, task] - 0.3)
    rating = 1 + rng.binomial(4, rng.beta(1, 2, len(ability))[person])
    rated = answers["answer"].map(str.isdecimal).astype(bool) & (answers["task"] == 0)
    return answers.assign(
        correct=answers["correct"].mask(answers["question"] == "strategy", knew * 1.0),
        mark=answers["mark"].mask(answers["question"] == "timeline", 100 * rng.beta(1, 2, count)),
        answer=answers["answer"].mask(rated, rating.astype(str)),
    )


def klein(name: str) -> Draw:
    """People learn each instance by rote, at their own speed, and carry nothing to the next."""
    study, people = subspace.load_study(name, {"skip": []}), 24
    never_right, tables = [0] * 10_000, []
    for number in range(2 * people):
        rows = pd.DataFrame(planned_questions(study, str(number), never_right))
        guess = 1 / rows.pop("options").map(len)
        tables.append(rows.drop(columns="item").astype({"feedback": int, "deducible": int}))
        tables[-1] = tables[-1].assign(guess=guess, origin="simulated", condition="all")
    trials_of, cohort = stacked(tables), subspace.cohort(None, study, participants=1)

    def draw(rng: Rng, null: Null) -> Dataset:
        trials = trials_of(rng.choice(len(tables), people, replace=False))
        person, instance = trials["person"].to_numpy(), trials["instance"].to_numpy()
        odds = 0.6 * rng.normal(size=people)[person]
        for levels in (instance > 1, trials["deducible"], trials["asked"]):
            odds += 0.6 * rng.normal(size=(people, 3))[person, pd.factorize(levels)[0]]
        speed = rng.normal(size=(people, 1)) + rng.normal(size=(people, instance.max() + 1))
        rounds = (trials["block"] - 1) * trials["feedback"]
        unlearnt = np.exp(-0.8 * np.exp(0.6 * speed[person, instance]) * rounds)
        right = rng.random(len(trials)) < 1 - unlearnt * (1 - 2 * trials["guess"] * expit(odds))
        trials = trials.assign(correct=right * 1, participant=(person + 1).astype(str), rt=1.0)
        trials = to_criterion(trials, 1, "instance", trials["phase"] == "learning")
        like = replace(cohort.participants[0], session=None)
        own = enumerate(per_person(trials, people), 1)
        return replace(cohort, participants=[replace(like, id=str(n), trials=t) for n, t in own])

    return draw


def equal_scores(rng: Rng, people: int, models: int) -> Floats:
    """(people, models): each model suits some people better, and none is better on average."""
    return rng.gamma(2, size=(people, 1)) * (1 + 0.3 * rng.normal(size=(people, models)))


class Layout(NamedTuple):
    """A lab's own design. Each group is its size, its conditions and its cues."""

    groups: Sequence[tuple[int, str, str]]
    tasks: int = 1
    test: bool = False  # The last block has no feedback.
    criterion: bool = False
    contrasts: Sequence[str] = ()  # the lab's own
    bandit: bool = False  # Four options pay by chance. Each block is a session, with a new best.


OBSERVED = {
    "one-group": Layout([(20, "a", "")]),
    "between": Layout([(6, "a", ""), (10, "b", ""), (16, "c", "")], tasks=2),
    "between-2x2": Layout([(6, "a", "x"), (10, "a", "y"), (8, "b", "x"), (16, "b", "y")]),
    "within": Layout([(20, "abcd", "")], test=True),
    "within-2x2": Layout([(24, "ab", "xy")]),
    "mixed": Layout([(10, "a", "xyz"), (20, "b", "xyz")]),
    "partly": Layout(
        [(n, "".join(x), "") for n, x in zip((6, 10, 14), combinations("abc", 2), strict=True)]
    ),
    "criterion": Layout([(10, "a", ""), (20, "b", "")], tasks=2, criterion=True),
    "own-between": Layout(
        [
            (n, c, cue)
            for n, (c, cue) in zip((4, 6, 8, 10, 12, 16), product("abc", "xy"), strict=True)
        ],
        tasks=2,
        contrasts=[
            "condition * cue",
            "cue * task",
            "condition * cue * task",
            "condition * cue * block",
        ],
    ),
    "own-2x2": Layout(
        [(3, "a", "x"), (6, "a", "y"), (8, "b", "x"), (16, "b", "y")],
        tasks=2,
        contrasts=["condition", "condition * cue", "condition * cue * task"],
    ),
    "own-mixed": Layout(
        [(6, "a", "xyz"), (18, "b", "xyz")],
        tasks=2,
        contrasts=["", "cue", "condition * task", "cue * task", "condition * cue * task"],
    ),
    "reversal": Layout([(8, "a", ""), (20, "b", "")], bandit=True),
}
_TRIALS, _BLOCK = 96, 24


def observed_rules(layout: Layout) -> dict[str, object]:
    own = {
        f"own-{test.replace(' * ', '-') or 'chance'}{ending}": {"test": test, "measure": measure}
        for test in layout.contrasts
        for ending, measure in (("", "accuracy"), ("-rt", "rt"))[: 2 if test else 1]
    }
    return {"factors": ["cue"], "to_criterion": layout.criterion, "contrasts": own}


def observed(layout: Layout) -> Draw:
    """Levels within people are interleaved. The smallest group has twice the largest's spread."""
    sizes, rows = np.array([size for size, _, _ in layout.groups]), []
    for person, group in enumerate(np.repeat(np.arange(len(sizes)), sizes)):
        _, conditions, cues = layout.groups[group]
        cells = [(condition, cue) for condition in conditions for cue in cues or [""]]
        for order in range(layout.tasks * _TRIALS):
            task, trial = divmod(order, _TRIALS)
            testing = layout.test and trial >= _TRIALS - _BLOCK
            where = task + 1, trial + 1, order + 1, trial // (8 if layout.criterion else _BLOCK) + 1
            phase = ("test" if testing else "learn") if layout.test else ""
            rows.append((person, *where, phase, 1 - testing, *cells[(trial + person) % len(cells)]))
    names = ["participant", "task", "trial", "order", "block", "phase", "feedback", "condition"]
    plan = pd.DataFrame(rows, columns=[*names, "cue"]).assign(choice=1, rt=1.0, origin="simulated")
    plan["outcome"] = plan["u1"] = np.random.default_rng(0).integers(1, 3, len(plan))
    if layout.bandit:
        plan = plan.drop(columns="u1").assign(
            session=plan["block"], options=4, reward=plan["u1"] - 1
        )
        plan["outcome"] = 2 - plan["block"] % 2
    data, people = subspace.read_data(plan, "observed"), sizes.sum()
    plan = stacked([each.trials for each in data.participants])(range(people))
    spread = np.repeat(np.interp(sizes, [sizes.min(), sizes.max()], [2, 1]), sizes)

    def draw(rng: Rng, null: Null) -> Dataset:
        trials, _ = behave(rng, null, plan, spread, ["condition", "cue"])
        if layout.bandit:  # Half of all choices go to the two options that are never the best.
            astray = trials["choice"].notna() & (rng.random(len(trials)) < 0.5)
            trials["choice"] += 2 * astray
            trials["correct"] = trials["correct"].mask(astray, 0)
            paid = rng.random(len(trials)) < 0.2 + 0.6 * trials["correct"]
            trials["reward"] = paid.astype(float).where(trials["choice"].notna())
        if layout.criterion:
            trials = to_criterion(trials, 1, "task")
        own = zip(data.participants, per_person(trials, people), strict=True)
        return replace(data, participants=[replace(each, trials=t) for each, t in own])

    return draw


@cache
def drawing(design: str) -> Draw:
    if design in OBSERVED:
        return observed(OBSERVED[design])
    if design == "retest-to-criterion":
        phases = [
            each.model_dump(exclude_unset=True) for each in subspace.load_study("retest").phases
        ]
        for phase in (each for each in phases if each["name"] in ("weather", "coin")):
            phase.update(criterion=0.68, blocks=5)
        return category("retest", {"blocks.trials": 25, "phases": phases})
    if subspace.load_study(design).kind == "klein":
        return klein(design)
    # Blocks of 50 are halved, for speed.
    halved = design not in ("quick", "curriculum", "probes", "weather", "four-way", "bandit")
    return category(design, ["blocks.trials=25"] if halved else [])

"""How often each test of the default report finds an effect that is not there.

uv run python -m benchmarks.false_alarms [DESIGN ...] [--only mixed] [--without mixed] [--out DIR]

The tests are whatever has a p value in `subspace.analyse`. Each is counted under every null of its
design that is true for it, and one that has none fails the run.

The rule: a test passes if the exact 95% interval of its rate, on 400 data sets, reaches down to 5%.
One honest test in fifty misses that by luck. So those that miss are counted on 400 fresh data sets,
and must then pass with intervals that are simultaneous over all such tests of the design and null.
Seeds come from the design's name and the data set's number alone.
"""

import argparse
import inspect
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any, cast
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import beta

import subspace
from analysis.category.attention import against_self_reports
from analysis.category.designed_sample import DesignedSample
from analysis.category.sample import Sample
from analysis.page.blocks import Paragraph, Section
from analysis.sections import own_contrasts
from analysis.stats import simple
from analysis.stats.factorial import Factorial
from analysis.stats.statistic import Statistic
from analysis.stats.variables import Scores
from benchmarks.null_people import OBSERVED, Null, drawing, equal_scores, observed_rules
from modelling.klein.learners import KLEIN_LEARNERS
from modelling.workers import seeded_rng
from study.category.rules import CategoryRules
from study.design.settings import CONFIG
from study.paradigm import load_rules, rules_for

ALPHA, SETS = 0.05, 400
FLAT, LEARNERS = Null("flat", unequal=True), Null("learners", learning=True, related=True)
PRACTISED = Null("practised", unequal=True, practice=True)
SHIPPED = sorted({path.stem for path in (CONFIG / "studies").glob("*.toml")} - {"observed"})
NULLS = dict.fromkeys([*SHIPPED, *OBSERVED], (FLAT,)) | {
    **dict.fromkeys(["menghi2021", "between", "partly"], (FLAT, LEARNERS)),
    # Under a criterion, a group that varies more really does take another number of blocks.
    **dict.fromkeys(["curriculum", "retest-to-criterion"], (Null("flat"),)),
    "criterion": (Null("learners", learning=True),),
    # Where people vary more, they really do make longer runs of errors.
    **dict.fromkeys(["reversal", "bandit", "four-way"], (Null("flat"),)),
    "carry-over": (FLAT, PRACTISED),
    "klein4": (Null("rote"),),
    "models": (FLAT,),
}

_ARMS = (
    "(blocked_interleaved|warned_unwarned|graded_mixed|calm_hurried|answer_verdict|chosen_all"
    "|all_chosen)"
)
_PHASE = "(_[a-z-]+)?"
_OF_REVERSALS = r"reversal_accuracy_\w+?|\w+_errors|\w+_criterion|win_stay|lose_shift"
# The ids of the tests, by what makes their effect a real one. The first pattern that fits counts.
REAL_IF = {
    "learning": [
        r"F_task2_block|b_progress|change_(within|between)_blocks|interference",
        r"gap\d_task\d",
        r"above_chance(_\S+)?|own-chance|sessions_accuracy|(F_)?accuracy_session(_\d+_\d+)?",
        r"held_out_task1_over_chance|accuracy_test_learning|mixed.*_progress|growth(_task1|_[a-z-]+)?",
    ],
    "practice": ["series_practice"],
    "related": [
        r"r_(same|different)_\w+|correlations-by-.*|b_first",
        r"r_declared_accuracy_task1|r_transfer_second",
        r"r_(attention|late_accuracy|accuracy)_(declared|declared_given_accuracy|onset)_task\d",
    ],
    "": [
        r"(F_task|F_subspace|F_interaction|gain|z)_[a-z0-9]+|levene_task1|F_task2_\w+",
        r"gain_(declared|performance)_\w+|F_(declared|performance)_subspace|b_subspace\w*",
        r"(accuracy|declared)_(task\d|pooled)_[a-z0-9]+_[a-z0-9]+|accuracy_(keys|task_order)",
        r"break_(accuracy|change)_\d+_\d+|r_accuracy_age",
        r"gap\d_task\d_\w+|returned_session\d_\w+|series_gain|(warning|structure)(_[\w-]+)?",
        r"rt_(change|subspace|test_learning)|interference_subspace|held_out_task1_trained",
        rf"\w+_{_ARMS}|criterion_one-pie_blocks_{_ARMS}|confidence_right_wrong",
        r"online_minus_lab_(accuracy|missed|rt)|mood\.\w+_after_before|maps:\w+|mixed_.*",
        rf"(F_)?(accuracy|errors|reward|rt){_PHASE}_(condition|cue|task)(_[\w-]+)?",
        r"transfer_second(_(condition|cue)_[\w-]+)?|F_transfer_second_condition",
        r"own-[\w-]+|sessions_(rt|reward)|(F_)?(rt|reward)_session(_\d+_\d+)?|F_accuracy_condition_by_session",
        rf"(F_)?(reward|{_OF_REVERSALS})_condition(_[\w-]+)?",
        r"(errors|trials)_saved|transfer_(gain|over_chance)|end_minus_start|best_learner_lead",
        r"accuracy_(end|operator|start)_over_chance|(cv|evidence)_behind_\S+",
    ],
}
_ASSEMBLERS = ["assembly", "category.paradigm", "klein.paradigm"]
_DESCRIPTIONS = {
    "sections.participants._accuracy_table": pd.DataFrame(),
    "category.paradigm.about_people": [],
    "category.paradigm.rules_text": "",
    "category.paradigm.trial_counts": "",
    "category.paradigm.person_table": pd.DataFrame(),
    "category.learning.people_curves": pd.DataFrame(),
    "category.subspaces.anova._means": pd.DataFrame(),
    "category.maps._by_stimulus": None,
    "category.maps._shown": Paragraph(""),
    "stats.simple._standardised": (np.nan, np.nan, np.nan),
    "category.comparisons._means": Paragraph(""),
    "klein.paradigm.closest_learners": {},
    "klein.paradigm.about_people": [],
}


@cache
def is_null(test: str, null: Null) -> bool:
    for cause, patterns in REAL_IF.items():
        if re.fullmatch("|".join(patterns), test):
            return not (cause and getattr(null, cause))
    raise SystemExit(f"{test} is a test with no null. Add it to REAL_IF, under what makes it real.")


def alarms_in(section: Section) -> dict[str, bool | None]:
    """Whether each test rang, or None where these data could not give the statistic."""
    found: dict[str, bool | None] = {}
    for each in section.findings:
        if not each.statistic:
            found[each.id] = None
        elif not np.isnan(each.statistic.p):
            found[each.id] = bool(each.statistic.p < ALPHA or each.statistic.clear)
    for file, table in section.files.items():
        if "p" in table:
            keys = zip(
                *(table[key] for key in ("first", "subspace", "block") if key in table), strict=True
            )
            names = (":".join([Path(file).stem, *map(str, key)]) for key in keys)
            found |= zip(names, (table["p"] < ALPHA).tolist(), strict=True)
        if file == "maps.csv" and "slope" in table:  # It is tested against 1 by its interval.
            for row in table.itertuples():
                found[f"maps:{row.map}"] = row.ci_low > 1 or row.ci_high < 1
    return found


def _replays(
    rng: np.random.Generator, study: object, people: list[Any], *_: object
) -> pd.DataFrame:
    """Klein learners that are equally good, in place of running the networks."""
    ids = [each.participant.id for each in people]
    gains = pd.DataFrame(equal_scores(rng, len(ids), len(KLEIN_LEARNERS)), ids, [*KLEIN_LEARNERS])
    table = gains.stack().rename_axis(["participant", "learner"]).rename("log_likelihood")
    return table.reset_index().assign(guessing_log_likelihood=0, lapse=0, behind_best=0, close=1)


def _of_models(rng: np.random.Generator, null: Null) -> Section:
    """The tests that fits add, on made-up scores and attention: 400 real fits would take hours."""
    section, data = Section("Models"), drawing("quick")(rng, null)
    sample = DesignedSample(data, load_rules(data))
    states = sample.trials[["participant", "task", "trial", "correct"]].assign(model="attention")
    # Attention follows how well someone has done so far, and adds nothing to it.
    so_far = states.pop("correct").fillna(0.5).groupby([states["participant"], states["task"]])
    odds = 0.5 * (so_far.cumsum() - (so_far.cumcount() + 1) / 2) + rng.normal(size=len(states))
    views = dict.fromkeys(["u1 + u2", "u1 - u2"], expit(odds)) | {"whole": expit(-odds)}
    states = states.assign(**views)
    with patch("analysis.category.attention.inferred_attention", return_value=states) as stored:
        against_self_reports(section, sample, stored)
    for models in (2, 3, 8):
        scores = equal_scores(rng, len(data.participants), models).T
        if best := scores.mean(axis=1).argmin():
            test = partial(simple.behind_best, scores[0] - scores[best], models - 1)
        else:  # The winner is not tested, so it cannot ring.
            test = partial(Statistic, "difference", 0, len(data.participants), p=1)
        section.find(f"cv_behind_best_of_{models}", "", test, "")
    return section


def alarms(design: str, null: Null, number: int) -> dict[str, bool | None]:
    rng = seeded_rng(0, design, null.name, number)
    if design == "models":
        return alarms_in(_of_models(rng, null))
    rules = observed_rules(OBSERVED[design]) if design in OBSERVED else {}
    with patch("analysis.klein.paradigm.replay_all", partial(_replays, rng)):
        report = subspace.analyse(drawing(design)(rng, null), changes=rules)
    return {id: rang for section in report.sections for id, rang in alarms_in(section).items()}


@cache
def _own_layouts(design: str, null: Null) -> list[tuple[str, Scores, Factorial | None, pd.Series]]:
    """Each own contrast, with row numbers in place of its scores, and the row of each trial."""
    data, found = drawing(design)(seeded_rng(0), null), []
    rules = rules_for(data.study, None, observed_rules(OBSERVED[design]))
    known = Sample(data, cast(CategoryRules, rules)).variables()
    for name, contrast in rules.contrasts_in(data.study).items():
        scores = known.scores(name, contrast)
        rows = pd.Series(np.arange(len(scores.values), dtype=float), scores.values.index)
        cells = known.trials[[*rows.index.names]].astype(str).set_index([*rows.index.names])
        scores = scores._replace(values=rows)
        layout = scores.factorial if scores.levels else None
        found.append((name, scores, layout, pd.Series(rows.index.get_indexer(cells.index))))
    return found


def own_tests(design: str, null: Null, number: int) -> Section:
    """The report's tests of a lab's own contrasts, without working out their layout again."""
    data, section = drawing(design)(seeded_rng(0, design, null.name, number), null), Section("")
    trials = pd.concat([each.trials for each in data.participants], ignore_index=True)
    for name, scores, layout, rows in _own_layouts(design, null):
        if scores.measure == "rt":
            values = trials["rt"].groupby(rows).median()
        else:
            values = trials["correct"].groupby(rows).mean() - (0 if layout else scores.chance)
        scores = scores._replace(values=values.set_axis(scores.values.index))
        if layout:
            table = layout.table.copy()
            table[:] = values.to_numpy()[layout.table.to_numpy(int)]
            layout = replace(layout, table=table)
        section.find(name, "", partial(own_contrasts._test, scores, layout, False), "")
        if layout and len(scores.levels) > 1:
            own_contrasts._simple_effects(section, name, scores, layout, False)
    return section


@contextmanager
def sections_through(wrapper: Callable[..., Section]) -> Iterator[None]:
    """Calls `wrapper(name, builder, ...)` in place of each function that builds a section."""
    with ExitStack() as stack:
        for module in (import_module(f"analysis.{name}") for name in _ASSEMBLERS):
            for name, builder in inspect.getmembers(module, inspect.isfunction):
                if builder.__annotations__.get("return") is Section:
                    stack.enter_context(patch.object(module, name, partial(wrapper, name, builder)))
        yield


@contextmanager
def without_descriptions() -> Iterator[None]:
    """For speed: leaves out the tables, sentences and effect sizes that no test reads."""
    with ExitStack() as stack:
        for name, nothing in _DESCRIPTIONS.items():
            stack.enter_context(patch(f"analysis.{name}", lambda *_, nothing=nothing: nothing))
        yield


@cache
def tests_of(design: str, null: Null) -> dict[str, str]:
    """The tests of a few whole reports, each with the function that builds its section."""
    builders, found = dict[str, str](), dict[str, bool | None]()

    def noting(name: str, builder: Callable[..., Section], *args: object) -> Section:
        section = builder(*args)
        builders.update(dict.fromkeys(alarms_in(section), name))
        return section

    with sections_through(noting):
        for number in range(3):
            own = alarms(design, null, number)
            found |= {id: rang for id, rang in own.items() if rang is not None or id not in found}
    return {id: builders.get(id, "") for id, rang in found.items() if rang is not None}


def count(
    design: str, null: Null, tests: dict[str, str], sets: int, start: int = 0
) -> pd.DataFrame:
    """Draws until each test has been computed `sets` times, building only the sections needed."""
    tries, rang, needed = Counter[str](), Counter[str](), set[str]()

    def if_needed(name: str, builder: Callable[..., Section], *args: object) -> Section:
        return builder(*args) if name in needed else Section(name)

    with sections_through(if_needed), without_descriptions():
        for number in range(start, start + 3 * sets):
            if not (short := {id for id in tests if tries[id] < sets}):
                break
            needed = {tests[id] for id in short}
            if needed == {"own_contrasts"} and design in OBSERVED:
                found = alarms_in(own_tests(design, null, number))
            else:
                found = alarms(design, null, number)
            for id, alarm in found.items():
                if alarm is not None and is_null(id, null) and id in short:
                    tries[id] += 1
                    rang[id] += alarm
    rows = [(id, tries[id], rang[id]) for id in tests]
    return pd.DataFrame(rows, columns=["test", "sets", "alarms"]).set_index("test")


def with_intervals(counts: pd.DataFrame, among: int = 1) -> pd.DataFrame:
    """Clopper and Pearson's, which Bonferroni's rule makes simultaneous `among` this many."""
    k, n, tail = counts["alarms"], counts["sets"], ALPHA / 2 / among
    low, high = beta.ppf(tail, k, n - k + 1), beta.isf(tail, k + 1, n - k)
    return counts.assign(rate=k / n, low=np.nan_to_num(low), high=np.nan_to_num(high, nan=1))


def measure(
    design: str, null: Null, sets: int = SETS, only: str = "", without: str = ""
) -> pd.DataFrame:
    tests = {
        id: builder
        for id, builder in tests_of(design, null).items()
        if is_null(id, null) and re.match(only, id) and not (without and re.match(without, id))
    }
    first = with_intervals(count(design, null, tests, sets))
    missed = {id: tests[id] for id in first.index[first["low"] > ALPHA]}
    again = with_intervals(count(design, null, missed, sets, start=1_000_000), len(missed) or 1)
    table = first.join(again.add_prefix("fresh_"))
    table["passed"] = (table["fresh_low"].fillna(table["low"]) <= ALPHA) & (table["sets"] == sets)
    return table.reset_index().assign(design=design, null=null.name)


def uncounted(design: str) -> set[str]:
    """The tests that none of the design's nulls is true for."""
    tests = tests_of(design, NULLS[design][0])
    return {id for id in tests if not any(is_null(id, null) for null in NULLS[design])}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("designs", nargs="*", help=f"any of {', '.join(NULLS)}; by default all")
    parser.add_argument("--sets", type=int, default=SETS)
    parser.add_argument("--only", default="", help="the start of the ids to count, as a pattern")
    parser.add_argument("--without", default="", help="the start of the ids to leave out")
    parser.add_argument(
        "--out", type=Path, help="a new folder; a run that is cut off resumes in it"
    )
    asked, tables = parser.parse_args(), []
    for design in asked.designs or NULLS:
        if left := uncounted(design):
            raise SystemExit(f"{design} has no null for {', '.join(sorted(left))}.")
        for null in NULLS[design]:
            kept, began = asked.out and asked.out / f"{design}-{null.name}.csv", time.process_time()
            if kept and kept.exists():
                table = pd.read_csv(kept)
            else:
                table = measure(design, null, asked.sets, asked.only, asked.without)
            if kept:
                kept.parent.mkdir(parents=True, exist_ok=True)
                table.to_csv(kept, index=False)
            tables.append(table)
            print(
                f"{design}, {null.name}: {table['passed'].sum()} of {len(table)} tests pass, at a "
                f"mean rate of {table['rate'].mean():.1%} ({time.process_time() - began:.0f} s)",
                flush=True,
            )
    table = pd.concat(tables).set_index(["design", "null", "test"])
    print(table.to_string(float_format="{:.3f}".format, na_rep=""))
    return int(not table["passed"].all())


if __name__ == "__main__":
    sys.exit(main())

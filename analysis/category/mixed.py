"""Mixed models of single trials: of each phase's factors, and of a whole design's."""

import pandas as pd

from analysis.category.comparisons import trials_called
from analysis.category.designed_sample import DesignedSample
from analysis.category.sample import Sample, levels_in, statistic_id
from analysis.page.blocks import Section
from analysis.sections.mixed import PROGRESS, TITLE, add_mixed_model, levels, progress
from analysis.stats.mixed import crossed

_MOST_PHASES = 4
_MOST_CROSSED = 12  # cells, for which the factors' interactions are fitted too


def mixed_by_phase(sample: Sample) -> Section:
    """With many phases, those of each kind are taken together."""
    section, phases = Section("Mixed model of each phase"), sample.phases
    if len(phases) > _MOST_PHASES:
        pooled = [part for part in sample.parts if not any(part is each for each in phases)]
        phases = pooled + [p for p in phases if p.is_test not in {each.is_test for each in pooled}]
    for part in phases:
        compared = [*filter(sample.is_planned, sample.compared_in(part))]
        who = part.trials["participant"]
        # A factor of one group alone, such as patients' medication, would cost all the others.
        common = [f for f in compared if (part.trials[f.column] != "").groupby(who).any().all()]
        used = common or compared
        if left_out := [factor.name for factor in compared if factor not in used]:
            section.say(f"Left out, since some people have no level of it: {', '.join(left_out)}.")
        named = (part.trials[[factor.column for factor in used]] != "").all(axis=1)
        if (trials := part.trials[named].dropna(subset="correct")).empty:
            continue
        factors = pd.DataFrame(
            {f.name: levels(trials[f.column], levels_in(trials, f)) for f in used}, trials.index
        )
        terms = crossed(list(factors), 2 if factors.nunique().prod() <= _MOST_CROSSED else 1)
        if part.shows_learning and PROGRESS not in factors:
            runs = [trials[name] for name in ("participant", "task", "phase")]
            factors[PROGRESS] = progress(trials["block"], runs)
            terms.append((PROGRESS,))
        of = trials_called(part).partition(", which")[0] if part.name else ""
        add_mixed_model(section, trials, factors, terms, statistic_id("mixed", part.name), of)
    return section


def mixed_by_design(sample: DesignedSample) -> Section:
    section, trials, study = Section(TITLE), sample.learning_trials, sample.study
    if len(sample.paired):
        trials = trials[(trials["relation"] != "") & trials["task"].isin(sample.pair)]
    if trials.empty or sample.is_series:
        return section
    who, tasks = trials["participant"], [*dict.fromkeys([*sample.pair, *trials["task"].unique()])]
    firsts = {sign: " or ".join(maps) for sign, maps in sample.signs.items()}
    breaks = {each: f"{each:g} s" for each in sorted({c.break_seconds for c in study.cells})}
    rests = who.map(sample.people["break_seconds"].map(breaks))
    factors = pd.DataFrame(
        {
            "task": levels(trials["task"], tasks),
            "subspace": levels(trials["relation"], ["different", "same"]),
            "first map": levels(trials["sign"].map(firsts), sorted(firsts.values())),
            "arm": levels(who.map(sample.people["arm"]), sorted(study.arms)),
            "breaks": levels(rests, [*breaks.values()]),
            PROGRESS: progress(trials["block"], [who, trials["task"]]),
        }
    ).dropna(axis=1)  # A lab's own file may not name everyone's arm or breaks.
    terms = [*crossed(["task", "subspace", "first map"]), ("arm",), ("task", "arm")]
    if study.has_criterion:  # A phase's last block is then a good one by definition.
        factors = factors.drop(columns=PROGRESS)
    add_mixed_model(section, trials, factors, [*terms, ("breaks",), (PROGRESS,)])
    return section

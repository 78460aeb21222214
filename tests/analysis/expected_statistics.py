"""What each row of statistics.csv should hold, worked out afresh from a data folder's files.

Nothing here comes from the product, so that a fault in it cannot cancel out.
"""

import json
import tomllib
from itertools import combinations

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import linalg, optimize, special, stats
from statsmodels.stats.proportion import confint_proportions_2indep

from tests.analysis.expected_mixed import design_factors, expected_mixed, phase_factors

NUMBERS = ["value", "n", "df1", "df2", "p", "t", "ci_low", "ci_high", "epsilon", "p_corrected"]
NUMBERS += ["effect_size", "effect_ci_low", "effect_ci_high"]
_EXACT = {"rtol": 1e-6, "atol": 0}
DEFAULT_RULES = {"rt_floor": 0.1, "rt_floor_exceptions": [], "chance_percentile": 0}
DEFAULT_RULES |= {"correlation_accuracy": "trials", "anova_accuracy": "trials"}


def mismatches(reported, expected):
    """Every disagreement. A number that is not expected must be empty in the report."""
    ids = list(reported["id"])
    found = [f"{id} has no expected value" for id in ids if id not in expected]
    found += [f"{id} is reported {ids.count(id)} times" for id in expected if ids.count(id) != 1]
    for row in reported[reported["id"].isin(list(expected))].to_dict("records"):
        wanted = expected[row["id"]]
        if not abs(wanted["value"]) > 1e-6:
            found.append(f"{row['id']} is zero or missing in these data, which hides its sign")
        for name in NUMBERS:
            want = wanted.get(name, np.nan)
            if not np.isclose(row[name], want, **wanted.get("within", _EXACT), equal_nan=True):
                found.append(f"{row['id']}: {name} is {row[name]}, and should be {want}")
    return found


def _ci(ends, prefix=""):
    return dict(zip((f"{prefix}ci_low", f"{prefix}ci_high"), ends, strict=True))


def mean(x):
    ends = stats.ttest_1samp(x.dropna(), 0).confidence_interval()
    return {"value": x.mean(), "n": x.count()} | _ci(ends)


def _sd(x):
    df = x.count() - 1
    ends = np.sqrt(df * x.var() / np.array(stats.chi2.interval(0.95, df))[::-1])
    return {"value": x.std(), "n": df + 1, "df1": df} | _ci(ends)


def _t_test(value, n, test, d):
    """Cohen's d is t rescaled, and so is its interval."""
    ends = special.nctdtrinc(test.df, [0.975, 0.025], test.statistic) * d / test.statistic
    row = {"value": value, "n": n, "df1": test.df, "t": test.statistic, "p": test.pvalue}
    row["effect_size"] = d
    return row | _ci(test.confidence_interval()) | _ci(ends, "effect_")


def paired(x):
    test = stats.ttest_1samp(x.dropna(), 0)
    return _t_test(x.mean(), x.count(), test, x.mean() / x.std())


def _welch(x, labels, first="same", second="different", hsu=False):
    a, b = (x[labels.reindex(x.index) == each].dropna() for each in (first, second))
    d = stats.ttest_ind(a, b).statistic * (1 / len(a) + 1 / len(b)) ** 0.5
    gap, test = a.mean() - b.mean(), stats.ttest_ind(a, b, equal_var=False)
    if hsu and (fewest := min(len(a), len(b))) < 5:
        # A sample of that size with the same mean and standard error.
        alike = stats.zscore(np.arange(fewest), ddof=1) * gap / test.statistic * fewest**0.5
        test = stats.ttest_1samp(gap + alike, 0)
    return _t_test(gap, len(a) + len(b), test, d)


def _shares(a, b):
    n, gap = len(a) + len(b), a.mean() - b.mean()
    counts = [[x.sum(), len(x) - x.sum()] for x in (a, b)]
    chi2 = stats.chi2_contingency(counts, correction=False).statistic * (n - 1) / n
    ends = confint_proportions_2indep(a.sum(), len(a), b.sum(), len(b), method="newcomb")
    z = np.sign(gap) * chi2**0.5
    return {"value": gap, "n": n, "t": z, "p": stats.chi2.sf(chi2, 1)} | _ci(ends)


def _r(x, y, classical):
    pairs = pd.DataFrame({"x": x, "y": y}).dropna().to_numpy(float)
    line, n = stats.linregress(*pairs.T), len(pairs)
    row, error = {"value": line.rvalue, "n": n, "df1": n - 2, "p": line.pvalue}, (n - 3) ** -0.5
    if not classical:
        zs = np.arctanh([np.corrcoef(np.delete(pairs, i, 0).T)[0, 1] for i in range(n)])
        error = max(error, ((n - 1) / n * ((zs - zs.mean()) ** 2).sum()) ** 0.5)
        row["t"] = np.arctanh(line.rvalue) / error
        row["p"] = stats.chi2.sf(row["t"] ** 2, 1)
    ends = np.tanh(stats.norm.interval(0.95, np.arctanh(line.rvalue), error))
    return row | _ci(ends) | {"error": error}


def _fisher(a, b):
    (r1, low1, high1), (r2, low2, high2) = ((r["value"], r["ci_low"], r["ci_high"]) for r in (a, b))
    z = (np.arctanh(r1) - np.arctanh(r2)) / (a["error"] ** 2 + b["error"] ** 2) ** 0.5
    low = r1 - r2 - ((r1 - low1) ** 2 + (high2 - r2) ** 2) ** 0.5
    high = r1 - r2 + ((high1 - r1) ** 2 + (r2 - low2) ** 2) ** 0.5
    row = {"value": z, "n": a["n"] + b["n"], "p": stats.chi2.sf(z**2, 1), "effect_size": r1 - r2}
    return row | _ci((low, high), "effect_")


def _noncentrality(f, df1, df2, chance):
    """From the Poisson mixture of betas, since scipy's own inverse is good to only four digits."""
    j = np.arange(2000)
    betas = special.betainc(df1 / 2 + j, df2 / 2, df1 * f / (df1 * f + df2))
    return optimize.brentq(lambda x: stats.poisson.pmf(j, x / 2) @ betas - chance, 0, 2000)


def _f(effect, error, f, df1, df2, n):
    p = stats.f.sf(f, df1, df2)
    low = _noncentrality(f, df1, df2, 0.975) if p < 0.025 else 0
    ends = np.array([low, _noncentrality(f, df1, df2, 0.025) if p < 0.975 else 0])
    row = {"value": f, "n": n, "df1": df1, "df2": df2, "p": p}
    row["effect_size"] = effect / (effect + error)
    return row | _ci(ends / (ends + f * df1 * error / effect), "effect_")


def _box(scores, people, factors, tested, over_levels):
    """F and its degrees of freedom from the whole matrices, as Brunner and others write them."""
    cells = [own.to_numpy() for _, own in scores.groupby([people[name] for name in factors])]
    sizes = [people.loc[scores.index, name].nunique() for name in factors] + [scores.shape[1]]
    hypothesis = np.ones((1, 1))
    for size, centred in zip(
        sizes, [*(name in tested for name in factors), over_levels], strict=True
    ):
        averaging = np.full((size, size), 1 / size)
        hypothesis = np.kron(hypothesis, np.eye(size) - averaging if centred else averaging)
    means = np.concatenate([own.mean(axis=0) for own in cells])
    v = linalg.block_diag(*(np.cov(own.T) / len(own) for own in cells))
    blocks = linalg.block_diag(*[np.ones((sizes[-1], sizes[-1]))] * len(cells))
    whole, own = hypothesis @ v, (hypothesis * blocks) @ v
    dfs = np.repeat([len(each) - 1 for each in cells], sizes[-1])
    trace = np.trace(whole)
    return (
        means @ hypothesis @ means / trace,
        trace**2 / np.trace(whole @ whole),
        trace**2 / np.trace(own @ own / dfs),
    )


def _anova(scores, people, factors, classical, within=None):
    """Type III tables from statsmodels, summed over orthonormal contrasts of repeated measures."""
    scores, found = pd.DataFrame(scores).dropna(), {}
    n, levels = scores.shape
    formula = "y ~ " + " * ".join(f"C({name}, Sum)" for name in factors)
    strata = {(): np.ones((levels, 1))}
    if within:
        strata[within,] = linalg.null_space(np.ones((1, levels)))
    for prefix, contrasts in strata.items():
        columns = (scores.to_numpy() @ contrasts).T
        fits = [smf.ols(formula, people.loc[scores.index].assign(y=y)).fit() for y in columns]
        table = sum(sm.stats.anova_lm(fit, typ=3)[["sum_sq", "df"]] for fit in fits)
        error, df2 = table.loc["Residual"]
        for term, (effect, df1) in table.drop("Residual").iterrows():
            name = "_".join([*prefix, *(each for each in factors if f"C({each}," in term)])
            if not name:
                continue
            test = (effect / df1) / (error / df2), df1, df2
            if not classical:
                test = _box(scores, people, factors, name.split("_"), bool(prefix))
            row = found[name] = _f(effect, error, *test, n)
            if len(fits) > 1 and not classical:
                row |= {"epsilon": row["df1"] / df1, "p_corrected": row["p"]}
            elif len(fits) > 1:
                roots = np.linalg.eigvalsh(np.cov([fit.resid for fit in fits]))
                e = row["epsilon"] = roots.mean() ** 2 / (roots**2).mean()
                row["p_corrected"] = stats.f.sf(row["value"], e * df1, e * df2)
    return found


def finished_sessions(data):
    """Each one's session.json, trials and questionnaire."""
    for path in sorted(data.glob("sub-*/*_session.json")):
        session = json.loads(path.read_text(encoding="utf-8"))
        if session["status"] == "complete":
            names = (f"{path.parent.name}_{name}.csv" for name in ("trials", "questionnaire"))
            yield session, *(pd.read_csv(path.with_name(name)) for name in names)


def read_people(data, rules):
    """The study, and the included people with their answers and their trials within the limits."""
    people, kept, answers = {}, [], []
    for session, trials, given in finished_sessions(data):
        study, maps = session["study"], trials.groupby("task")["map"].first()
        floors = dict.fromkeys(maps.index, rules["rt_floor"])
        for rule in rules["rt_floor_exceptions"]:
            if rule.get("maps", list(maps)) == list(maps):
                floors[rule["task"]] = rule["seconds"]
        retests = [phase["name"] for phase in study["phases"] if phase.get("retest")]
        trials["retest"] = trials["phase"].isin(retests)
        trials["correct"] = (trials["choice"] == trials["outcome"]).astype(float)
        trials["length"] = trials[~trials["retest"]].groupby("task")["trial"].transform("size")
        # The middle trial of an odd block belongs to the first half.
        middles = trials.groupby(["task", "block"])["trial"].transform("median")
        trials["late"] = trials["trial"] > middles
        in_time = trials["rt"].between(trials["task"].map(floors), study["timing"]["response"])
        trials = trials[in_time & trials["choice"].notna()]
        tasks = trials[~trials["retest"]].groupby("task")["correct"]
        if (
            tasks.sum() < stats.binom.ppf(rules["chance_percentile"] / 100, tasks.size(), 0.5)
        ).all():
            continue
        cell, signs = session["condition"].split("-"), [study["maps"][m]["subspace"] for m in maps]
        people[int(session["participant"])] = {f"map{task}": m for task, m in maps.items()} | {
            "sign": signs[0],
            "subspace": "same" if signs[0] == signs[-1] else "different",
            "rest": next(study["breaks"][word] for word in cell if word in study["breaks"]),
            "arm": cell[-1],
            "condition": session["condition"],
            "age": session["demographics"].get("age") or np.nan,
        }
        kept.append(trials.drop(columns="condition"))
        answers += given[given["valid"] == 1].dropna(subset="correct").to_dict("records")
    answers = pd.DataFrame(answers, columns=given.columns)
    question = "declared" if "declared" in set(answers["question"]) else "strategy"
    knew = answers[answers["question"] == question].set_index("participant")
    return study, pd.DataFrame.from_dict(people, "index"), knew, pd.concat(kept, ignore_index=True)


def _by(trials, *columns):
    return trials.pivot_table("correct", "participant", list(columns))


def expected_statistics(data):
    """By id, for a study whose transfer, if it has any, is from task 1 to task 2."""
    rules = DEFAULT_RULES | tomllib.loads((data / "analysis.toml").read_text(encoding="utf-8"))
    study, people, knew, kept = read_people(data, rules)
    trials = kept[~kept["retest"]]
    blocks = _by(trials, "task", "block")
    measures = {"trials": _by(trials, "task"), "blocks": blocks.T.groupby("task").mean().T}
    scores, for_r = measures[rules["anova_accuracy"]], measures[rules["correlation_accuracy"]]
    classical = rules.get("tests", "classical" if "published" in rules else "") == "classical"
    found = dict(_each_task(study, people, knew, trials, scores, classical))
    found |= _breaks(people, trials)
    found |= expected_mixed(*design_factors(study, people, trials))
    found |= _each_phase(people, kept, classical)
    if 2 in scores:
        found |= _in_turn(people, trials, classical)
        found |= _transfer(people, knew, scores, for_r, classical)
        found |= _single_trials(people, trials)
        effects = _anova(blocks[2], people, ["sign", "subspace"], classical, "block")
        found |= {f"F_task2_{name}": row for name, row in effects.items()}
    else:
        taught = _by(trials[trials["feedback"] == 1], "block")
        found["growth_task1"] = paired(taught.iloc[:, -1] - taught.iloc[:, 0])
    if kept["retest"].any():
        lost = blocks[1].iloc[:, -1] - _by(kept[kept["retest"]], "block").iloc[:, 0]
        found["interference"] = paired(lost)
        found["interference_subspace"] = _welch(lost, people["subspace"])
        for a, b in combinations(study["arms"], 2):
            found[f"interference_{a}_{b}"] = _welch(lost, people["arm"], a, b)
    return found


def _between_conditions(key, scores, people, classical, every_pair=True):
    conditions = sorted(set(people["condition"][scores.index]), key=str.casefold)
    if len(conditions) > 2:
        yield f"F_{key}_condition", _anova(scores, people, ["condition"], classical)["condition"]
    for a, b in combinations(conditions, 2) if every_pair or len(conditions) == 2 else ():
        yield f"{key}_condition_{a}_{b}", _welch(scores, people["condition"], a, b, hsu=True)


def _each_phase(people, kept, classical):
    """What any data get. Phases of first learning are also taken together, and retests never."""
    parts = dict(iter(kept.groupby("phase")))
    for name, trials in parts.items():
        yield from expected_mixed(*phase_factors(people, trials), key=f"mixed_{name}").items()
    taught = kept[kept.groupby("phase")["feedback"].transform("any") & ~kept["retest"]]
    if taught["phase"].nunique() > 1:
        parts["all-phases-with-feedback"] = taught
    for name, trials in parts.items():
        yield f"above_chance_{name}", paired(trials.groupby("participant")["correct"].mean() - 0.5)
        levels = {"condition": trials["participant"].map(people["condition"])}
        levels |= {"task": trials["task"]} if trials["task"].nunique() == 2 else {}
        for factor, column in levels.items():
            for level, own in trials.groupby(column):
                pooled = {"value": own["rt"].median(), "n": own["participant"].nunique()}
                yield f"pooled_rt_{name}_{factor}_{level}", pooled
        for measure, column, how in (("accuracy", "correct", "mean"), ("rt", "rt", "median")):
            key, scores = f"{measure}_{name}", trials.groupby("participant")[column].agg(how)
            yield key, mean(scores)
            for condition, own in scores.groupby(people["condition"]):
                yield f"{key}_condition_{condition}", mean(own)
            yield from _between_conditions(key, scores, people, classical, measure == "accuracy")
            tasks = trials.pivot_table(column, "participant", "task", how)
            if tasks.shape[1] == 2:
                yield from ((f"{key}_task_{task}", mean(own)) for task, own in tasks.items())
                yield f"{key}_task_1_2", paired(tasks[1] - tasks[2])
            if tasks.shape[1] == 2 and measure == "accuracy":
                effects = _anova(tasks, people, ["condition"], classical, "task")
                yield f"F_{key}_condition_by_task", effects["task_condition"]


def _in_turn(people, trials, classical):
    scores = _by(trials[trials["phase"] != "mixed"], "task")
    yield "accuracy_first", mean(scores[1])
    yield "accuracy_second", mean(scores[2])
    yield "transfer_second", paired(change := scores[2] - scores[1])
    yield "r_transfer_second", _r(scores[1], scores[2], classical)
    yield from _between_conditions("transfer_second", change, people, classical)


def _each_task(study, people, knew, trials, scores, classical):
    rts = trials.groupby(["participant", "task"])["rt"].median().unstack()
    for task in scores:
        yield f"accuracy_task{task}", mean(scores[task])
        yield f"rt_task{task}", mean(rts[task])
        for a, b in combinations(study["arms"], 2):
            yield f"accuracy_task{task}_{a}_{b}", _welch(scores[task], people["arm"], a, b)
        for a, b in combinations(dict.fromkeys(o[task - 1] for o in study["map_orders"]), 2):
            key = f"task{task}_{a}_{b}".lower()
            yield f"accuracy_{key}", _welch(scores[task], people[f"map{task}"], a, b)
            if len(own := knew[knew["task"] == task]):
                yield f"declared_{key}", _shares(*(own["correct"][own["map"] == m] for m in (a, b)))
    for a, b in combinations(study["arms"], 2):
        yield f"accuracy_{a}_{b}", _welch(scores.mean(axis=1), people["arm"], a, b)
    if 2 in rts:
        yield "rt_change", paired(rts[2] - rts[1])
        yield "rt_subspace", _welch(rts[2], people["subspace"])
    for task, own in _by(trials[trials["feedback"] == 0], "task").items():
        yield f"accuracy_probes_task{task}", mean(own)
    by_sign = scores[1].groupby(people["sign"])
    yield from ((f"sd_task1_{sign}", _sd(own)) for sign, own in by_sign)
    # Levene's test is an ANOVA of distances from each group's centre.
    distances = (scores[1] - by_sign.transform("mean" if classical else "median")).abs()
    yield "levene_task1", _anova(distances, people, ["sign"], True)["sign"]
    if people["age"].notna().any():
        yield "r_accuracy_age", _r(people["age"], scores.mean(axis=1), classical)


def _transfer(people, knew, scores, for_r, classical):
    relation = people["subspace"]
    for key, group in [("all", people), *people.groupby("sign")]:
        own = for_r.loc[group.index]
        rs = {name: _r(each[1], each[2], classical) for name, each in own.groupby(relation)}
        yield from ((f"r_{name}_{key}", r) for name, r in rs.items())
        yield f"z_{key}", _fisher(rs["same"], rs["different"])
        yield f"gain_{key}", _welch(own[2], relation)
        for name, row in _anova(
            scores.loc[group.index], people, ["subspace"], classical, "task"
        ).items():
            yield f"F_{name.replace('task_subspace', 'interaction')}_{key}", row
    # Rounding error must not part two people who tie at the median.
    above = for_r[1] > for_r[1].groupby(people["sign"]).transform("median") + 1e-12
    splits = {"performance": above.map({True: "high", False: "low"})}
    if len(knew):
        splits["declared"] = knew["correct"][knew["task"] == 1].map({1: "yes", 0: "no"})
        yield (
            "r_declared_accuracy_task1",
            _r(knew["correct"][knew["task"] == 1], for_r[1], classical),
        )
    if len(people.groupby(["sign", "subspace"])) == 4:
        yield "accuracy_pooled_add_sub", _pooled(people, scores)
    for name, halves in splits.items():
        for half, own in for_r[2].groupby(halves):
            yield f"gain_{name}_{half}", _welch(own, relation)
        effects = _anova(
            for_r[2][halves.index], people.assign(half=halves), ["half", "subspace"], classical
        )
        yield f"F_{name}_subspace", effects["half_subspace"]


def _pooled(people, scores):
    """Add less Sub, averaged over the tasks. With a mean for each cell, HC2 is Welch's error."""
    signs = people[["map1", "map2"]].map(lambda name: 1 if name.startswith("Add") else -1)
    y = (scores[1] * signs["map1"] + scores[2] * signs["map2"]) / 4
    cells = pd.get_dummies(people["map1"] + people["map2"], dtype=float)
    fit = sm.OLS(y, cells).fit(cov_type="HC2")
    value, variances = fit.params.sum(), fit.bse**2
    df = variances.sum() ** 2 / (variances**2 / (cells.sum() - 1)).sum()
    t = value / variances.sum() ** 0.5
    row = {"value": value, "n": len(y), "df1": df, "t": t, "p": stats.f.sf(t**2, 1, df)}
    return row | _ci(stats.t.interval(0.95, df, value, value / t))


def _single_trials(people, trials):
    first = _by(trials, "task")[1]
    rows = trials[trials["task"] == 2].join(people, on="participant")
    rows["subspace"] = (rows["subspace"] == "same") - 0.5
    rows["first"] = rows["participant"].map((first - first.mean()) / 0.1)
    rows["progress"] = rows["trial"] / rows["length"] - 0.5
    formula = "correct ~ subspace * (first + progress) + map2"
    model = smf.gee(formula, "participant", rows, family=sm.families.Binomial())
    fit = model.fit(cov_type="bias_reduced", ctol=1e-10)  # This is Mancl and DeRouen's.
    df = len(people) - len(fit.params)
    for name in ("subspace", "first", "progress", "subspace:first", "subspace:progress"):
        b, error = fit.params[name], fit.bse[name]
        ends, t = stats.t.interval(0.95, df, b, error), b / error
        row = {"value": b, "n": len(people), "df1": df, "t": t, "p": stats.f.sf(t**2, 1, df)}
        row |= {"effect_size": np.exp(b)} | _ci(ends) | _ci(np.exp(ends), "effect_")
        yield f"b_{name.replace(':', '_')}", row


def _breaks(people, trials):
    halves = _by(trials, "task", "block", "late")
    within, between, contrast = [], [], []
    for task, block in halves.columns.droplevel("late").unique():
        early, late = halves[task, block, False], halves[task, block, True]
        within.append(late - early)
        if block > 1:
            between.append(early - halves[task, block - 1, True])
            contrast.append((within[-2] + within[-1]) / 2 - between[-1])
    within, between, contrast = (pd.DataFrame(each).mean() for each in (within, between, contrast))
    yield "change_within_blocks", paired(within)
    yield "change_between_blocks", paired(between)
    yield "change_within_minus_between", {"value": contrast.mean(), "n": contrast.count()}
    for short, long in combinations(sorted(set(people["rest"])), 2):
        for name, x in (("accuracy", _by(trials, "task").mean(axis=1)), ("change", between)):
            yield f"break_{name}_{long:g}_{short:g}", _welch(x, people["rest"], long, short)

"""Power against sample size, run and written out."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis import pools
from analysis.evidence import Evidence
from analysis.page import write_section
from analysis.sections.power import power_section
from analysis.stats.power import TESTS, power_table
from modelling.learners import find_learner
from modelling.workers import Workers
from study.dataset import read_data
from study.errors import InputError
from study.results import result_folder
from study.scoring import load_rules, rules_for
from subspace.work.populations import population, saved_fits, study_for

DEFAULT_SIZES = (20, 40, 80, 120, 160, 240, 320, 480)


def power(
    out: str | Path,
    model: str | None = None,
    results: str | Path | None = None,
    data: str | Path | None = None,
    *,
    study: str | Path | None = None,
    sizes: Sequence[int] = DEFAULT_SIZES,
    replications: int = 2000,
    pool: int = 1000,
    seed: int = 0,
    changes: Sequence[str] = (),
    workers: Workers | None = None,
) -> pd.DataFrame:
    """From `model`, with the parameters fitted in `results` if given; else by resampling `data`."""
    if not sizes or not all(8 <= size <= 10_000 for size in sizes):
        raise InputError("--sizes: give total numbers of participants from 8 to 10,000, as 40,80.")
    if not (1 <= replications <= 100_000 and 20 <= pool <= 100_000):
        raise InputError("--replications may be 1 to 100,000, and --pool 20 to 100,000.")
    settings: dict[str, object] = {"sizes": list(sizes), "replications": replications}
    if model is None and data is not None:
        dataset = read_data(data, study)
        rules, inputs = load_rules(dataset, changes), dataset.checksums
        people = pools.from_data(Evidence(dataset, rules))
    else:
        fits = saved_fits(results, data)
        best = fits.table("comparison.csv")["model"][0] if fits else "subspace"
        source, design = (
            population(find_learner(model or best, "--model"), fits),
            study_for(study, fits),
        )
        rules = rules_for(design, Path(data) if data else None, changes)
        inputs = {"fits.csv": fits.provenance["outputs"]["fits.csv"]} if fits else {}
        settings |= {
            "model": source.learner.name,
            "pool": pool,
            "study": design.model_dump(mode="json"),
        }
        people = pools.from_model(design, source, rules, pool, seed, workers or Workers())
    with result_folder(
        Path(out), "power", settings | {"rules": rules.model_dump()}, seed, inputs
    ) as folder:
        table = power_table(people.cells, people.tests, sorted(set(sizes)), replications, seed)
        pair = {"source": rules.source_task, "target": rules.target_task}
        table["title"] = [TESTS[name].title.format(**pair) for name in table["test"]]
        write_section(folder.path / "power.html", lambda: power_section(table, people))
    return table

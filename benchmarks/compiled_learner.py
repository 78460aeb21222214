"""The manual's learner `base-rate`, plain and compiled: python -m benchmarks.compiled_learner"""

import re
import tempfile
import time
from pathlib import Path

import numpy as np

import subspace
from modelling.inference.likelihood import GroupLikelihood
from modelling.inference.model import build_model
from modelling.inference.settings import Run, inference_settings
from modelling.inference.variables import Variables
from modelling.learners import find_learner
from modelling.paradigm import fitting_of

HOW_TO = Path(__file__).parents[1] / "docs" / "how-to"


def likelihoods(data: subspace.Dataset, folder: Path) -> list[GroupLikelihood]:
    """As `infer` scores the first example on each page."""
    shown, table = (
        fitting_of(data.study).trials_shown,
        Variables.of(data.participants, data).table([]),
    )
    everyone = {person.id: shown(person.trials, data.study) for person in data.participants}
    run, found = Run(inference_settings(), 0, subspace.Workers(jobs=1)), []
    for page in ("own-learner", "inference"):
        text = (HOW_TO / f"{page}.md").read_text(encoding="utf-8")
        file = folder / f"{page.replace('-', '_')}_example.py"
        file.write_text(re.findall(r"```python\n(.*?)```", text, re.DOTALL)[0], encoding="utf-8")
        found.append(build_model(find_learner(file), everyone, {}, table, run).likelihood)
    return found


def microseconds(likelihood: GroupLikelihood) -> float:
    points, began = np.zeros((50, len(likelihood.people), 3)), time.process_time()
    likelihood.log_likelihoods(points)
    return 1e6 * (time.process_time() - began) / points[..., 0].size


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        both = likelihoods(subspace.cohort(model="chance", participants=8), Path(scratch))
        plain, compiled = np.median([[*map(microseconds, both)] for _ in range(5)], axis=0)
    print(f"{plain:.0f} µs a person, and compiled {compiled:.1f}: {plain / compiled:.0f} times.")

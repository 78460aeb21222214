"""The compiled engine against the plain equations, and at its extremes."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from modelling.compiling import cache_folder, helper
from modelling.sbl import equations as eq
from modelling.sbl.engine import functions, line
from modelling.sbl.engine.ascent import Posteriors, Problems, fit_all
from modelling.sbl.engine.lanes import WIDTH, load, store
from modelling.sbl.engine.search import bounded_search
from modelling.sbl.engine.workspace import new_workspace
from tests.modelling.engine_calls import INPUTS, counts, engine_counts, engine_fit, engine_order

activations = st.sampled_from(functions.ACTIVATIONS)
architectures = st.builds(
    eq.Architecture,
    st.integers(1, 4),
    st.integers(1, 9),
    activations,
    st.just(3) | st.integers(2, 9),
    st.just("linear") | activations,
    st.just(1) | st.integers(2, 5),
)


def any_feedback(inputs, options, rng):
    """Rewards for some of two or more options on offer, and some answers."""
    shape = len(inputs), options
    offered = rng.permuted((np.arange(options) < 2) | (rng.random(shape) < 0.6), axis=1)
    tried, answers = rng.poisson(0.5, (2, *shape)) * offered * 1.0
    return eq.Counts(inputs, tried + answers, tried * rng.random(shape) + answers, answers, offered)


def random_problem(net, seed, trials=40):
    rng, size = np.random.default_rng(seed), len(engine_order(net))
    batch = counts(*rng.integers(1, 6, (2, trials)), rng.random(trials) < 0.5)
    if net.inputs != 3:  # Stimuli that never repeat.
        inputs = np.column_stack([rng.uniform(1, 5, (trials, net.inputs - 1)), np.full(trials, 6)])
        batch = eq.Counts(inputs, np.ones(trials), rng.integers(2, size=trials).astype(float))
    if net.outputs > 1:
        batch = any_feedback(batch.inputs, net.outputs, rng)
    prior = eq.Gaussian(rng.normal(0, 0.3, size), rng.uniform(0.2, 3, size))
    return rng.normal(0, 0.5, size), batch, prior


@numba.njit
def evaluate(x, results):
    for row in range(len(x)):
        store(results[0], row, functions.gelu(load(x, row)))
        store(results[1], row, functions.slope(functions.GELU, load(x, row)))
        store(results[2], row, functions.softplus(load(x, row)))
        store(results[3], row, functions.sigmoid(load(x, row)))


def test_polynomials_are_within_1e_10_of_scipy():
    x = np.append(np.linspace(-45, 45, 80_000), [0, 1e-300, 7.5, -7.5, 32, -32, 1e150, -1e150])
    results = np.empty((4, len(x) // WIDTH, WIDTH))
    evaluate(x.reshape(-1, WIDTH), results)
    gelu, slope = eq.ACTIVATIONS["gelu"]
    exact = [gelu(x), slope(x), np.logaddexp(0, x), special.expit(x)]
    assert np.abs(results.reshape(4, -1) - exact).max() < 1e-10


def bumpy(shape, x):
    return np.sin(shape[0] * x + shape[1]) + shape[2] * (x - 0.4) ** 2


_search = bounded_search(helper(bumpy))
search = numba.njit(lambda shape, longest: _search(shape, longest))


@given(st.tuples(st.floats(1, 30), st.floats(0, 6), st.floats(0, 9)), st.sampled_from([1.0, 0.125]))
def test_the_search_stops_where_scipys_does(shape, longest):
    options = {"bounds": (0, longest), "method": "bounded", "options": {"xatol": 1e-4}}
    theirs = optimize.minimize_scalar(lambda x: bumpy(shape, x), **options)
    assert search(shape, longest) == pytest.approx((theirs.x, theirs.fun), abs=1e-9)


@given(architectures, st.integers(0, 1000))
def test_steps_and_precisions_match_the_equations_for_any_architecture(net, seed):
    theta, batch, prior = random_problem(net, seed)
    mean, precision, accuracy = engine_fit(theta, net, batch, prior, max_steps=2)
    # Each search is exact only to its tolerance.
    assert mean == pytest.approx(eq.climb(theta, net, batch, prior, max_steps=2), abs=3e-4)
    expected = eq.posterior_precision(prior.precision, mean, net, batch)
    assert precision == pytest.approx(expected, rel=1e-7)
    assert accuracy == pytest.approx(eq.accuracy(mean, net, batch), rel=1e-8)


@given(architectures, st.integers(0, 1000))
def test_the_gradient_matches_finite_differences_for_any_architecture(net, seed):
    theta, batch, prior = random_problem(net, seed)
    slopes = optimize.approx_fprime(theta, eq.log_joint, 1e-8, net, batch, prior)
    assert eq.gradient(theta, net, batch, prior) == pytest.approx(slopes, rel=1e-4, abs=2e-3)


def test_a_batch_of_two_tasks_climbs_the_sum_of_their_likelihoods():
    nets = [eq.Architecture(2, 3, "gelu"), eq.Architecture(2, 3, "linear")]
    batches = [random_problem(net, seed)[1] for seed, net in enumerate(nets)]
    theta, back = (
        np.random.default_rng(5).normal(0, 0.5, 8 + 2 * 13),
        np.argsort(engine_order(nets[0])),
    )

    def joint(theta):
        own = [np.append(theta[:8], part)[back] for part in (theta[8:21], theta[21:])]
        return sum(map(eq.log_likelihood, own, nets, batches)) - theta @ theta / 2

    uphill = optimize.approx_fprime(theta, joint, 1e-7)
    uphill /= np.linalg.norm(uphill)
    size = optimize.fminbound(lambda size: -joint(theta + size * uphill), 0, 1, xtol=1e-4)
    prior = np.zeros((1, 34)), np.ones((1, 34))
    problems = Problems(
        INPUTS[:, :2].copy(), engine_counts(*batches), *prior, theta[None, None], 1.0, 1, 0.0
    )
    fitted = Posteriors(np.empty((1, 34)), np.empty((1, 34)), np.empty(1))
    fit_all(new_workspace(2, 3, 6, np.array([1, 0]), 25), problems, fitted)
    assert fitted.mean[0] == pytest.approx(theta + size * uphill, abs=1e-4)


def test_restarts_end_at_the_first_good_fit_or_keep_the_most_accurate():
    net = eq.Architecture(1, 4, "gelu")
    _, batch, prior = random_problem(net, 0)
    starts = np.random.default_rng(1).normal(0, 2, (6, 17))
    alone = [engine_fit(start, net, batch, prior)[2] for start in starts]
    starts, alone = starts[np.argsort(alone)[[0, 3, 5, 1]]], np.sort(alone)[[0, 3, 5, 1]]
    assert engine_fit(starts, net, batch, prior, good_enough=1.0)[2] == alone[2]
    assert engine_fit(starts, net, batch, prior, good_enough=alone[0])[2] == alone[1]


@given(architectures, st.sampled_from([0, 1e-9, 30, 1e4, 1e12]), st.sampled_from([0, 1, None]))
def test_extreme_weights_and_all_equal_outcomes_give_finite_results(net, scale, outcome):
    theta, batch, prior = random_problem(net, 3)
    if outcome is not None:
        batch = batch._replace(paid=batch.trials * outcome)
    mean, precision, accuracy = engine_fit(theta * scale, net, batch, prior)
    assert np.isfinite([*mean, *precision]).all()
    assert (precision >= prior.precision).all()
    assert 0 <= accuracy <= 1


def test_the_search_runs_on_vector_instructions():
    cost = numba.njit(lambda space: line.cost(space, 0.5))
    cost(new_workspace(1, 4, 6, np.array([1]), 25))
    code = next(iter(cost.inspect_asm().values()))
    arm = platform.machine().lower() in ("arm64", "aarch64")
    assert (
        len(re.findall(r"fm(la|ul)\S*\s.*2d|fm(la|ul)\.2d" if arm else r"(fmadd\d+|mul)pd", code))
        > 30
    )


@pytest.mark.slow
def test_the_reference_holds_on_a_processor_with_no_wide_or_fused_instructions():
    reference = Path(__file__).with_name("test_reference_network.py")
    command = [sys.executable, "-m", "pytest", "-q", "-n0", "-p", "no:cacheprovider", reference]
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    ending = subprocess.run(command, env=plain, capture_output=True, text=True)
    assert ending.returncode == 0, ending.stdout


def test_an_edit_to_a_helper_in_another_file_is_not_served_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    header = "from modelling.compiling import helper, kernel\n"
    (tmp_path / "outer.py").write_text(
        f"{header}from inner import f\n@kernel\ndef g(): return f()", encoding="utf-8"
    )
    for answer in (1, 22):
        (tmp_path / "inner.py").write_text(
            f"{header}@helper\ndef f(): return {answer}", encoding="utf-8"
        )
        command = [sys.executable, "-B", "-c", "import outer; print(outer.g())"]
        assert int(subprocess.check_output(command)) == answer
    assert list(cache_folder(tmp_path).rglob("*.nbi"))


@pytest.mark.parametrize("depth", [2, 3])
def test_a_kernel_runs_where_neither_its_cache_nor_its_package_can_be_written(tmp_path, depth):
    if sys.platform == "win32" or (not os.geteuid() and not shutil.which("setpriv")):
        pytest.skip("needs folders that refuse to be written")
    (package := tmp_path / "package").mkdir()
    code = "from modelling.compiling import kernel\n@kernel\ndef g(): return 7"
    (package / "own.py").write_text(code, encoding="utf-8")
    cache = tmp_path / "cache"
    folder = cache / cache_folder(package).name
    inner = folder / f"package_{hashlib.sha1(str(package).encode()).hexdigest()}"  # numba's name
    made = [cache, folder, inner][:depth]
    made[-1].mkdir(parents=True)
    for each in (package, made[-1]):
        each.chmod(0o555)
    # The administrator may write anywhere, until that power is given up.
    command = [] if os.geteuid() else ["setpriv", "--inh-caps=-all", "--bounding-set=-all"]
    command += [sys.executable, "-B", "-c", "import own; print(own.g())"]
    homes = {"NUMBA_CACHE_DIR": str(cache), "XDG_CACHE_HOME": str(package)}
    assert int(subprocess.check_output(command, cwd=package, env=os.environ | homes)) == 7

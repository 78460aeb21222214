"""Calls the compiled engine with parameters in the paper's order, to compare like with like."""

import numpy as np

from modelling.sbl import equations
from modelling.sbl.engine.ascent import Posteriors, Problems, fit_all
from modelling.sbl.engine.functions import ACTIVATIONS
from modelling.sbl.engine.workspace import COUNT_ROWS, new_workspace
from study.arrays import stimulus_grid, stimulus_index

INPUTS = np.column_stack([*stimulus_grid(5), np.full(25, 6)]).astype(float)


def counts(u1, u2, is_option1):
    stimulus = stimulus_index(u1, u2, 5)
    trials = np.bincount(stimulus, minlength=25).astype(float)
    return equations.Counts(INPUTS, trials, np.bincount(stimulus, is_option1, 25))


def engine_order(net):
    """For each of the engine's parameters, its place in the paper's θ."""
    own = (net.features + 1) * net.hidden + (net.hidden + 1) * net.outputs
    at = equations.unpack(np.arange((net.inputs + 1) * net.features + own), net)
    return np.concatenate([x.T.ravel() for x in (at.W1, at.b1, at.W2, at.b2, at.w, at.b)])


def engine_counts(*batches):
    """For one network, from a batch for each task."""
    kinds = [np.stack(np.broadcast_arrays(*batch[1:]), axis=-1) for batch in batches]
    assert kinds[0].shape[-1] == COUNT_ROWS
    return np.array(kinds, float).reshape(1, len(batches), len(batches[0].inputs), -1)


def engine_fit(starts, net, batch, prior, max_steps=63, good_enough=0.6):
    order = engine_order(net)
    kinds = np.array([ACTIVATIONS.index(net.activation)], dtype=np.int64)
    problems = Problems(
        np.ascontiguousarray(batch.inputs[:, :-1]),
        engine_counts(batch),
        prior.mean[order][None],
        prior.precision[order][None],
        np.ascontiguousarray(np.atleast_2d(starts)[None, :, order]),
        good_enough,
        max_steps,
        0.001,
    )
    fitted = Posteriors(np.empty((1, len(order))), np.empty((1, len(order))), np.empty(1))
    shape = len(batch.inputs), net.inputs - 1, ACTIVATIONS.index(net.feature_activation)
    fit_all(
        new_workspace(net.features, net.hidden, 6, kinds, *shape, net.outputs), problems, fitted
    )
    back = np.argsort(order)
    return fitted.mean[0, back], fitted.precision[0, back], fitted.accuracy[0]

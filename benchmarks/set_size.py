"""Which learners predict Collins and Frank's (2012) choices, and show their effect of set size.

uv run python -m benchmarks.set_size DATA

DATA holds their trials and the files of docs/examples/collins2012.
"""

import sys
from dataclasses import replace

import subspace
from modelling.learners import find_learner
from modelling.parameters import BIAS, INVERSE_TEMPERATURE
from modelling.responses.softmax import Softmax
from modelling.trials import Trials

MODELS = ["q-learning", "q-learning+forgetting", "q-learning+forgetting+loss_rate"]
MODELS += ["q-learning+forgetting+habit", "working-memory", "working-memory+habit"]


class Unbounded(Softmax):
    """Forgetting keeps values small, so its inverse temperature is often at the usual bound."""

    def for_trials(self, trials: Trials) -> Softmax:
        return Softmax(self.parameters, offered=trials.offered)


def main() -> None:
    wide = INVERSE_TEMPERATURE._replace(low=1, high=1000, typical=15, log=True)
    response = Unbounded((wide, BIAS), offered=None)
    rival = replace(find_learner(MODELS[1]), name=f"{MODELS[1]}+wide", response=response)
    data = subspace.read_data(sys.argv[1], "observed")
    fitted = subspace.fit(data, models=[*MODELS, rival], workers=subspace.Workers(jobs=1))
    print(fitted)

    trials = data.trials().dropna(subset="choice")
    trials["size"] = trials.groupby(["participant", "task"])["stimulus"].transform("nunique")
    rows = trials.merge(fitted.predictions, on=["participant", "task", "trial"])
    rows["right"] = sum(rows[f"simulated_option{n}"] * (rows["outcome"] == n) for n in (1, 2, 3))
    print(trials.groupby(["size", "participant"])["correct"].mean().groupby("size").mean())
    by_person = rows.groupby(["model", "size", "participant"])["right"].mean()
    print(by_person.groupby(["model", "size"]).mean().unstack().round(3))
    fits = fitted.fits.assign(nats=-fitted.fits["cv_log_likelihood"] / fitted.fits["n_trials"])
    nats = fits.pivot(index="participant", columns="model", values="nats")
    behind = nats.sub(nats["working-memory"], axis=0)
    print("Behind working-memory:", behind.agg(["mean", "sem"]).T.assign(people=(behind > 0).sum()))
    print("Median capacity:", fits.query("model == 'working-memory'")["capacity"].median())


if __name__ == "__main__":
    main()

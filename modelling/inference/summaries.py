"""A posterior, as tables and as a file for ArviZ."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from modelling.inference.chains import Chains, spaced
from modelling.inference.contrasts import against, compared, holds_at
from modelling.inference.diagnostics import diagnosed
from modelling.inference.formulas import Effect
from modelling.inference.hierarchy import natural
from modelling.inference.model import Model
from modelling.parameters import Parameter
from study.arrays import Floats
from study.records.schema import maker

_OWN_UNITS = ("own_units", "own_units_ci_low", "own_units_ci_high")
_OF_EFFECTS = ["parameter", "term", "against", "at", "asked", *_OWN_UNITS]


def summarised(draws: Floats, tails: bool = False) -> pd.DataFrame:
    """A row for each quantity of (chains, draws, quantities), with its central 95% interval."""
    pooled = draws.reshape(-1, draws.shape[-1])
    low, high = np.quantile(pooled, [0.025, 0.975], axis=0)
    mean, sd = pooled.mean(axis=0, dtype=float), pooled.std(axis=0, ddof=1, dtype=float)
    return pd.DataFrame({"mean": mean, "sd": sd, "ci_low": low, "ci_high": high}).join(
        diagnosed(draws, tails)
    )


def cell_names(cells: pd.DataFrame) -> list[str]:
    """As in "task 2, map Add2"."""
    rows = cells.astype(object).to_numpy().tolist()
    return [", ".join(f"{name} {x}" for name, x in zip(cells, row, strict=True)) for row in rows]


@dataclass(frozen=True)
class Posterior:
    model: Model
    chains: Chains
    log_likelihood: Floats  # (chains, some draws, people), given the group alone

    @cached_property
    def _group(self) -> Floats:
        """Means are in their parameters' own units, and all else is of the unbounded scale."""
        draws, priors = self.model.hierarchy.plain(self.chains.groups), self.model.priors
        means = np.flatnonzero(priors["term"] == "mean")
        for parameter, place in zip(self.model.designs, means, strict=True):
            draws[..., place] = natural(parameter, draws[..., place])
        return draws

    def group(self) -> pd.DataFrame:
        table = self.model.priors[["parameter", "term"]].join(summarised(self._group, tails=True))
        is_effect = (self.model.priors["distribution"] == "normal") & (table["term"] != "mean")
        table["p_positive"] = pd.Series((self._group > 0).mean(axis=(0, 1))).where(is_effect)
        table = table.merge(pd.DataFrame(self._effects(), columns=_OF_EFFECTS), how="left")
        table = table.assign(asked=table["asked"].eq(True)).fillna({"against": "", "at": ""})
        order = [parameter.name for parameter in self.model.designs]
        return table.sort_values("parameter", key=lambda own: own.map(order.index), kind="stable")

    def _coefficients(self, parameter: Parameter) -> Floats:
        priors = self.model.priors
        own = (priors["parameter"] == parameter.name) & (priors["distribution"] == "normal")
        return self.chains.groups[..., own.to_numpy()]

    def _effects(self) -> Iterator[tuple[Any, ...]]:
        for p, design in self.model.designs.items():
            asked = self.model.asked.get(p.name, Effect())
            for term in range(1, len(design.terms)):
                rows, weights = compared(design, term)
                draws = natural(p, self._coefficients(p) @ rows.T) @ weights
                yield (
                    *(p.name, design.terms[term], against(design, term), holds_at(design, term)),
                    asked.has(part.variable for part in design.parts[term]),
                    *(draws.mean(), *np.quantile(draws, [0.025, 0.975])),
                )

    def levels(self) -> pd.DataFrame:
        """A typical person's value at each combination of levels, with covariates at their mean."""
        tables = [pd.DataFrame(columns=["parameter", "level", "participants"])]
        for parameter, design in self.model.designs.items():
            factors = design.cells.select_dtypes("category")
            if factors.columns.empty:
                continue
            firsts = factors.drop_duplicates().sort_values(list(factors))
            rows = design.matrix[*zip(*firsts.index, strict=True)] * ~np.array(design.of_covariate)
            draws = natural(parameter, self._coefficients(parameter) @ rows.T)
            people, names = pd.Series(factors.index.get_level_values(0)), cell_names(firsts)
            counts = people.groupby(cell_names(factors)).nunique()[names].tolist()
            keys = {"parameter": parameter.name, "level": names, "participants": counts}
            tables.append(pd.DataFrame(keys).join(summarised(draws).iloc[:, :4]))
        return pd.concat(tables[1:] or tables, ignore_index=True)

    def _people(self) -> Iterator[tuple[pd.DataFrame, Floats]]:
        """For each parameter, who each of its values is of, and their draws."""
        likelihood, rotation = self.model.likelihood, self.model.hierarchy.rotation
        for parameter, design in self.model.designs.items():
            place = likelihood.places[parameter.name]
            person, cell = map(list, zip(*design.cells.index, strict=True))
            unbounded = self.chains.latents[..., place] @ rotation[place, place].astype(np.float32)
            changing = design.cells.loc[:, design.cells.groupby(level=0).nunique().max() > 1]
            keys = {
                "participant": [likelihood.people[number].id for number in person],
                "parameter": parameter.name,
                "cell": cell_names(changing),
                "level": cell_names(design.cells.select_dtypes("category")),
            }
            yield pd.DataFrame(keys), natural(parameter, unbounded[..., person, cell])

    def people(self, conditions: Mapping[str, str]) -> pd.DataFrame:
        table = pd.concat([keys.join(summarised(draws)) for keys, draws in self._people()])
        table.insert(1, "condition", table["participant"].map(conditions))
        return table

    def for_arviz(self) -> Any:
        """An xarray DataTree. Each parameter has a variable for the group, and one for people."""
        import xarray

        chains, draws = self._group.shape[:2]
        variables: dict[str, Any] = {}
        coordinates: dict[str, Any] = {"chain": np.arange(chains), "draw": np.arange(draws)}
        for keys, own in self._people():
            name = keys["parameter"].iloc[0]
            rows = (self.model.priors["parameter"] == name).to_numpy()
            coordinates[f"{name}_term"] = self.model.priors["term"][rows].tolist()
            variables[name] = ("chain", "draw", f"{name}_term"), self._group[..., rows]
            across = f"{name}_cell" if keys["cell"].any() else "participant"
            labels = keys["participant"] + ", " + keys["cell"]
            coordinates[across] = labels.str.rstrip(", ").tolist()
            variables[f"{name}_people"] = ("chain", "draw", across), own
        about = {"inference_library": maker(), "model": self.model.name}
        likelihood = xarray.Dataset(
            {"choices": (("chain", "draw", "participant"), self.log_likelihood)},
            {
                "chain": coordinates["chain"],
                "draw": spaced(draws, self.log_likelihood.shape[1]),
                "participant": [person.id for person in self.model.likelihood.people],
            },
        )
        posterior = xarray.Dataset(variables, coordinates, about)
        return xarray.DataTree.from_dict({"posterior": posterior, "log_likelihood": likelihood})

    def draws(self, most: int = 200) -> pd.DataFrame:
        """One row for each of a few draws of each quantity, for programs that read no NetCDF."""
        tables = []
        for keys, own in [(self.model.priors[["parameter", "term"]], self._group), *self._people()]:
            pooled = own.reshape(-1, own.shape[-1])
            kept = pooled[spaced(len(pooled), most)]
            rows = keys.iloc[np.tile(np.arange(len(keys)), len(kept))]
            draw = np.arange(len(kept)).repeat(len(keys)) + 1
            tables.append(rows.assign(model=self.model.name, draw=draw, value=kept.ravel()))
        table = pd.concat(tables, ignore_index=True).astype({"value": float})
        return table[["model", "draw", "parameter", "term", "participant", "cell", "value"]]

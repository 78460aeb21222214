"""The structure that every instance of a group task shares: states, and operators on them."""

from collections import Counter
from itertools import combinations
from typing import Self

from pydantic import field_validator, model_validator

from study.design.settings import Settings
from study.errors import suggestion

# The ideal reasoner enumerates states! × operators! alignments: a million at these limits.
MAX_STATES = 8
MAX_OPERATORS = 4


class Group(Settings):
    states: list[str]
    operators: dict[str, list[str]]  # for each, the state that each of `states` goes to

    def step(self, state: int, operator: int) -> int:
        """Where `operator` takes `state`. All three are positions in the table, from 0."""
        return self.states.index(list(self.operators.values())[operator][state])

    @field_validator("states")
    @classmethod
    def _check_states(cls, states: list[str]) -> list[str]:
        if not 2 <= len(states) <= MAX_STATES:
            raise ValueError(f"it lists {len(states)}. Give from 2 to {MAX_STATES} states.")
        if not all(state.strip() for state in states):
            raise ValueError("a state has no name. Give each a name, such as A.")
        if repeated := _repeated(states):
            raise ValueError(f"{repeated} is listed more than once. Give each state its own name.")
        return states

    @field_validator("operators")
    @classmethod
    def _check_operators(cls, operators: dict[str, list[str]]) -> dict[str, list[str]]:
        if not 1 <= len(operators) <= MAX_OPERATORS:
            raise ValueError(
                f"it lists {len(operators)}. Give from 1 to {MAX_OPERATORS} operators."
            )
        if not all(name.strip() for name in operators):
            raise ValueError("an operator has no name. Give each a name, such as H.")
        return operators

    @model_validator(mode="after")
    def _check_table(self) -> Self:
        for name, ends in self.operators.items():
            self._check_permutation(name, ends)
        for first, second in combinations(self.operators, 2):
            if self.operators[first] == self.operators[second]:
                raise ValueError(
                    f"operators {first} and {second} are identical, so nobody could tell their "
                    "shapes apart. Change or remove one."
                )
        return self

    def _check_permutation(self, name: str, ends: list[str]) -> None:
        states = ", ".join(self.states)
        if len(ends) != len(self.states):
            raise ValueError(
                f"operator {name} lists {len(ends)} of {len(self.states)} states. "
                f"List where each of {states} goes, in that order."
            )
        for end in ends:
            if end not in self.states:
                raise ValueError(
                    f"operator {name} leads to {end!r}, which is not a state."
                    f"{suggestion(end, self.states)} Use only {states}."
                )
        if repeated := _repeated(ends):
            missing = next(state for state in self.states if state not in ends)
            raise ValueError(
                f"operator {name} is not a permutation: it leads to {repeated} more than once "
                f"and never to {missing}. List each state exactly once."
            )


def _repeated(names: list[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)

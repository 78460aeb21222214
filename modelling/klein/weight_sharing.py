"""Section 3: a feedforward network whose instances share the weights between its hidden layers."""

from collections.abc import Sequence

import numpy as np

from modelling.klein.backpropagation import Layers, respond, train
from modelling.klein.learner import Instance
from modelling.klein.settings import KleinSettings
from study.arrays import Floats
from study.klein.deduction import Asked, Item


class WeightSharingNetwork:
    def __init__(
        self, states: int, operators: int, rng: np.random.Generator, settings: KleinSettings
    ) -> None:
        self._states, self._operators = states, operators
        self._rng, self._settings = rng, settings
        self._trained = False

    def begin(self, strings: Sequence[str], shapes: Sequence[str]) -> None:
        self._instance = Instance(strings, shapes, self._states, self._operators)
        self._first = not self._trained
        self._restarts_left = self._settings.first_restarts if self._first else 0
        self.layers: Layers = self._new_layers(None if self._first else self.layers[1])

    def learn(self, item: Item) -> None:
        self._instance.remember(item)
        self._trained = True
        most = self._train(self.layers)
        # So small a network often sticks. A core that never learnt would be no test of sharing.
        while self._restarts_left and most < len(self._instance.seen):
            self._restarts_left -= 1
            attempt = self._new_layers(None)
            if (learnt := self._train(attempt)) > most:
                most, self.layers = learnt, attempt

    def probabilities(self, item: Item, asked: Asked) -> dict[str, float]:
        if asked != "end":
            return self._instance.guess(asked)
        start, shape = self._instance.strings[item.start], self._instance.shapes[item.operator]
        return self._instance.answer(asked, respond(self.layers, start, shape))

    def _train(self, layers: Layers) -> int:
        settings = self._settings
        core_learns = self._first or not settings.freeze_core
        descent = settings.learning_rate, settings.momentum, settings.margin, settings.max_epochs
        return int(train(layers, self._instance.seen, core_learns, *descent))

    def _new_layers(self, core: Floats | None) -> Layers:
        first, second = self._settings.first_hidden, self._settings.second_hidden
        return (
            self._new_layer(first, self._states + self._operators),
            self._new_layer(second, first) if core is None else core,
            self._new_layer(self._states, second),
        )

    def _new_layer(self, units: int, inputs: int) -> Floats:
        limit = self._settings.weight_range
        return self._rng.uniform(-limit, limit, (units, inputs + 1))

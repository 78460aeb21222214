"""Section 3: a feedforward network whose instances share the weights between its hidden layers.

Section 4.1 narrows its second hidden layer to one real-valued unit. Thresholds cannot pick each of
four points on a line from the rest, so that network's outputs are Gaussian.
"""

from collections.abc import Sequence

import numpy as np

from modelling.klein.backpropagation import Layers, respond, train
from modelling.klein.learner import Instance
from modelling.klein.settings import KleinSettings
from study.arrays import Floats, Integers
from study.klein.deduction import Asked, Item


class WeightSharingNetwork:
    def __init__(
        self,
        states: int,
        operators: int,
        rng: np.random.Generator,
        settings: KleinSettings,
        single_unit: bool = False,
    ) -> None:
        self._single_unit = single_unit
        self._states, self._operators = states, operators
        self._rng, self._settings = rng, settings
        self._trained = False

    def begin(self, strings: Sequence[str], shapes: Sequence[str]) -> None:
        self._instance = Instance(strings, shapes, self._states, self._operators)
        self._first = not self._trained
        self._restarts_left = (
            self._settings.first_restarts if self._first else self._settings.later_restarts
        )
        self.layers: Layers = self._new_layers(None if self._first else self.layers[1])

    @property
    def seen(self) -> Integers:
        """The units of the start, shape and end of each item that this instance has shown."""
        return self._instance.seen

    def learn(self, item: Item) -> None:
        self._instance.remember(item)
        self._trained = True
        most = self._train(self.layers)
        # So small a network often sticks. A core that never learnt would be no test of sharing.
        while self._restarts_left and most < len(self._instance.seen):
            self._restarts_left -= 1
            attempt = self._new_layers(None if self._first else self.layers[1].copy())
            if (learnt := self._train(attempt)) > most:
                most, self.layers = learnt, attempt

    def probabilities(self, item: Item, asked: Asked) -> dict[str, float]:
        if asked != "end":
            return self._instance.guess(asked)
        start, shape = self._instance.strings[item.start], self._instance.shapes[item.operator]
        return self._instance.answer(asked, respond(self.layers, start, shape, self._single_unit))

    def _train(self, layers: Layers) -> int:
        settings = self._settings
        core_learns = self._first or not settings.freeze_core
        rate = settings.gaussian_rate if self._single_unit else settings.learning_rate
        descent = rate, settings.momentum, settings.margin, settings.max_epochs
        return int(train(layers, self._instance.seen, core_learns, *descent, self._single_unit))

    def _new_layers(self, core: Floats | None) -> Layers:
        first = self._settings.first_hidden
        second = 1 if self._single_unit else self._settings.second_hidden
        return (
            self._new_layer(first, self._states + self._operators),
            self._new_layer(second, first) if core is None else core,
            self._new_layer(self._states, second),
        )

    def _new_layer(self, units: int, inputs: int) -> Floats:
        limit = self._settings.weight_range
        return self._rng.uniform(-limit, limit, (units, inputs + 1))

"""A category study's texts, with its own tasks, options, keys and deadline filled in."""

import re

from study.category.overrides import Overrides, changed
from study.category.phases import QuestionnairePhase
from study.category.structure import Structure
from study.design.timing import in_words
from study.design.wording import fill

# A sentence that tells of the deadline.
_ABOUT_DEADLINE = re.compile(r"[^.!?。\n]*\{seconds\}[^.!?。\n]*[.!?。]? *")
_ABOUT_BREAKS = "There are {blocks} blocks, with breaks between them."


class Phrased(Structure):
    def overridden_wording(self) -> dict[str, object]:
        layers: dict[str, Overrides] = {f"arms.{name}": arm for name, arm in self.arms.items()}
        layers |= {f"phases.{p.name}": p for p in self.phases if isinstance(p, Overrides)}
        return {
            f"{key}.text": changed(self.text, own.text, f"{key}.text")
            for key, own in layers.items()
            if own.text
        }

    def placeholders(self, task: int | None) -> dict[str, object]:
        values: dict[str, object] = {"seconds": in_words(self.timing.response).replace(" to ", "–")}
        keys = [*map(self.key_name, self.keys.first(self.places(task or 1)))]
        values |= {f"key{n}": key for n, key in enumerate(keys, 1)}
        if task is not None:
            values |= self._names_in(task) | {"how_to_answer": self._how_to_answer(task, keys)}
            values["blocks"] = len(self.block_lengths(task, retests=False))
            values["tasks"] = len(self.tasks)
        return values

    def _names_in(self, task: int) -> dict[str, object]:
        own = self.tasks[task - 1]
        listed = fill(
            self.text.last_option, others=", ".join(own.options[:-1]), last=own.options[-1]
        )
        each = {f"option{n}": option for n, option in enumerate(own.options, 1)}
        return {"task": own.name, "options": listed, **each}

    def _how_to_answer(self, task: int, keys: list[str]) -> str:
        if self.is_clicked:
            return self.text.by_click
        if self.responses.moves_options:
            return self.text.by_place
        pairs = zip(keys, self.tasks[task - 1].options, strict=False)
        lines = (fill(self.text.each_key, key=key, option=option) for key, option in pairs)
        return fill(self.text.by_key, keys="\n".join(lines))

    def worded(self, text: str, task: int | None = None, **values: object) -> str:
        if isinstance(self.timing.response, str) and "seconds" not in values:
            text = _ABOUT_DEADLINE.sub("", text).strip()
        if task and _ABOUT_BREAKS in text and self.placeholders(task)["blocks"] == 1:
            text = text.replace(_ABOUT_BREAKS, "").strip()
        return super().worded(text, task, **values)

    def cue(self, task: int) -> str:
        return fill(self.text.cue, **self._names_in(task))

    def watching(self, task: int) -> str:
        """What stands above a trial that is only watched. `task` is 0 unless it has a cue."""
        return f"{self.cue(task)}  {self.text.watch}" if task else self.text.watch

    def strategies_in(self, phase: QuestionnairePhase) -> list[str]:
        """One task's list leaves out the right answers of the others, which it would give away."""
        wording = self.questionnaire
        if phase.strategies or not wording.hide_other_tasks:
            return phase.strategies or list(wording.strategies)
        right = [
            {self.maps[name].right_strategy for name in own}
            for own in zip(*self.map_orders, strict=True)
        ]
        others = set().union(*right) - right[phase.task - 1]
        listed = [name for name in wording.strategies if name not in others]
        return listed if len(listed) > 1 else list(wording.strategies)

"""A category study as it is loaded: with its checks, its files and its wording made true."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from study.category import materials, repeats
from study.category.checks import check_design
from study.category.drawable import check_drawable
from study.category.inherited import lacking_options, made_true, reworded, untrue_passages
from study.category.maps import RELATIONS
from study.category.phases import IllustratedPage, InstructionsPhase
from study.category.phrasing import Phrased
from study.category.stimuli import Stimuli, image_path
from study.category.structure import REVISION, Task
from study.design.base import Cell
from study.design.settings import Table
from study.errors import InputError
from study.files import checksum


class CategoryStudy(Phrased):
    @staticmethod
    def written_out(table: Any) -> Any:
        return repeats.written_out(table)

    @model_validator(mode="before")
    @classmethod
    def _filled_in(cls, table: Any) -> Any:
        return materials.listed_maps(cls.written_out(table))

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_design(self)
        check_drawable(self)
        return self

    @staticmethod
    def anchor(table: Table, folder: Path) -> None:
        table.setdefault("revision", REVISION)
        materials.note_folder(table, folder)

    @staticmethod
    def read_tables(table: Table, source: object) -> None:
        materials.read_lists(table, source)

    def factors_of(self, cell: Cell) -> dict[str, str]:
        """The level of each factor that is between people. `subspace` is of the first two maps."""
        maps = [cell.map_of(task) for task in self.tasks_in_order(cell)]
        return {
            "condition": cell.name,
            "arm": cell.arm,
            "subspace": self.relation(maps[:2]) if len(maps) > 1 else "",
            "first_map": maps[0],
            "breaks": cell.rest,
            "keys": "swapped" if cell.swapped_keys else "usual",
            "first_task": str(cell.first_task),
        }

    def factor_levels(self) -> dict[str, list[str]]:
        cells = [self.factors_of(cell) for cell in self.cells]
        levels = {name: [*dict.fromkeys(each[name] for each in cells)] for name in cells[0]}
        if len(self.tasks) > 2 or {*levels["subspace"]} >= {*RELATIONS}:
            levels["subspace"] = [*RELATIONS]  # With more tasks, the rules say which two count.
        levels = {name: [*filter(None, own)] for name, own in levels.items() if any(own)}
        return levels | {
            "task": [str(task) for task in range(1, len(self.tasks) + 1)],
            "map": [*self.maps_used],
            "phase": [p.name for p in self.phases if p.kind in ("trials", "survey")],
            "retest": ["0", "1"],
        }

    def _pictures(self) -> Iterator[tuple[str, Path]]:
        for phase in self.phases:
            for page in phase.pages if isinstance(phase, InstructionsPhase) else ():
                if isinstance(page, IllustratedPage) and page.picture:
                    file = image_path(page.image_folder, page.picture)
                    yield f"phase {phase.name}: picture", file

    def picture_files(self) -> list[Path]:
        of_stimuli = (file for stimuli, _ in self.looks for file in stimuli.image_files())
        of_options = (file for task in self.tasks for file in task.image_files())
        return [*dict.fromkeys([*of_stimuli, *of_options, *(file for _, file in self._pictures())])]

    def with_materials(self, source: object) -> Self:
        def checksums(files: list[Path], key: str) -> Table:
            place = f"{source}: {key}"
            return {"image_checksums": [materials.image_checksum(file, place) for file in files]}

        def own(part: Any, key: str) -> Any:
            if not (changes := getattr(part, "stimuli", {})).get("images"):
                return part
            names = [*changes["images"], *(changes.get("right_images") or changes["images"])]
            # Those of --set are in the working folder, and must not be sought in the study's.
            changes = {"image_folder": str(Path.cwd())} | changes
            files = [image_path(changes["image_folder"], name) for name in names]
            changes = changes | checksums(files, f"{key}: stimuli.images")
            return part.model_copy(update={"stimuli": changes})

        for key, file in self._pictures():
            materials.image_checksum(file, f"{source}: {key}")
        key = "stimuli.table" if self.stimuli.rows else "stimuli.images"
        parts = {
            "stimuli": self.stimuli.model_copy(update=checksums(self.stimuli.image_files(), key)),
            "tasks": [
                task.model_copy(update=checksums(task.image_files(), f"task {task.name}: images"))
                for task in self.tasks
            ],
            "phases": [own(phase, f"phase {phase.name}") for phase in self.phases],
            "arms": {name: own(arm, f"arms.{name}") for name, arm in self.arms.items()},
        }
        return self.model_copy(update=parts)

    def check_images_unchanged(self) -> None:
        shown: list[Stimuli | Task] = [*(stimuli for stimuli, _ in self.looks), *self.tasks]
        for each in shown:
            for file, stored in zip(each.image_files(), each.image_checksums, strict=True):
                if not file.is_file() or checksum(file) != stored:
                    raise InputError(
                        f"{file} is not the picture that this session began with. Restore it."
                    )
        for key, file in self._pictures():
            materials.image_checksum(file, key)

    def untrue_wording(self) -> list[str]:
        return [
            f"{passage.key} is a shipped study's text, and its “{words}” is not true of this "
            "study. Write your own in your study file."
            for passage, words in untrue_passages(self)
        ] + [*dict.fromkeys(lacking_options(self))]

    def with_true_wording(self, own: Collection[str]) -> Self:
        new = made_true(self, own)
        return self.model_validate(reworded(self.model_dump(), new)) if new else self

    def shareable(self) -> Table:
        return materials.without_paths(super().shareable(), keep_names=True)

    def _design(self) -> dict[str, Any]:
        whole = ("name", "map_orders", "order_names", "breaks", "timing", "responses", "rewards")
        design = {key: getattr(self, key) for key in whole}
        unsaid = {"text", "blocks", "trials_per_block"}
        arms = {name: arm.model_dump(exclude={"skip", *unsaid}) for name, arm in self.arms.items()}
        phases = {
            arm: [[self.lengths(p), p.model_dump(exclude=unsaid)] for p in self.trial_phases(arm)]
            for arm in self.arms or [""]
        }
        parts = {"stimuli": self.stimuli.model_dump(), "arms": arms, "phases": phases}
        parts = materials.without_paths(parts, keep_names=False)
        rated = any(phase.confidence for phase in self.every_trial_phase)
        return design | {
            "stimuli": parts["stimuli"],
            "maps": self.maps_used,
            "blocks": parts["phases"],
            "arms": [arm for arm in parts["arms"].items() if any(arm[1].values())],
            "sessions": self.n_sessions,
            "counterbalance": set(self.counterbalance),
            "confidence": len(self.confidence.options) if rated else 0,
            "points": self.points and self.points.model_dump(exclude={"score", "bonus"}),
        }

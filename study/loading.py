"""Study files: finding one, and following what it extends."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, overload

from study.design import Study
from study.errors import InputError, pick
from study.klein.design import KleinStudy
from study.settings import CONFIG, Table, merged, read_toml, shipped_or_file, validate
from study.stimuli import located

DEFAULT_STUDY = "menghi2021"
AnyStudy = Study | KleinStudy


@overload
def load_study(name: Literal["menghi2021"] = ..., changes: Sequence[str] = ...) -> Study: ...
@overload
def load_study(name: str | Path, changes: Sequence[str] = ...) -> AnyStudy: ...
def load_study(name: str | Path = DEFAULT_STUDY, changes: Sequence[str] = ()) -> AnyStudy:
    """A shipped study or a TOML file, with any `key=value` changes applied."""
    path = shipped_or_file(name, CONFIG / "studies", "--study")
    table = _with_base(path)
    if pick(str(table.get("kind", "subspace")), ("subspace", "klein"), f"{path}: kind") == "klein":
        return validate(KleinStudy, table, path, changes)
    study = validate(Study, table, path, changes)
    return study.model_copy(update={"stimuli": located(study.stimuli, path)})


def seeded_study(study: str | Path, seed: int | None, changes: Sequence[str] = ()) -> AnyStudy:
    return load_study(study, [*changes, *([] if seed is None else [f"seed={seed}"])])


def load_subspace_study(name: str | Path = DEFAULT_STUDY, changes: Sequence[str] = ()) -> Study:
    """For work that means nothing in a Klein study."""
    if isinstance(study := load_study(name, changes), KleinStudy):
        raise not_for_klein(f"--study {name} is a Klein study")
    return study


def not_for_klein(what: str) -> InputError:
    return InputError(
        f"{what}, and this command is for subspace studies only. `subspace report` compares Klein "
        "participants with the learners, and `subspace simulate --study klein4` measures transfer."
    )


def _plain_name(path: Path) -> str:
    """Fit for a folder on any system: "étude (2).toml" gives "etude-2"."""
    letters = unicodedata.normalize("NFKD", path.stem).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9_]+", "-", letters).strip("-_")[:60] or "study"


def _with_base(path: Path, descendants: tuple[Path, ...] = ()) -> Table:
    if path.resolve() in descendants:
        raise InputError(f"{path}: extends leads back to this file. Remove the loop.")
    # Named after its file unless it says otherwise, so it never shares its base's data folder.
    table = {"name": _plain_name(path)} | read_toml(path)
    if isinstance(stimuli := table.get("stimuli"), dict) and "images" in stimuli:
        stimuli["image_folder"] = str(path.resolve().parent)
    if "extends" not in table:
        return table
    base = str(table.pop("extends"))
    beside = path.parent / base
    base_path = shipped_or_file(
        beside if beside.is_file() else base, CONFIG / "studies", f"{path}: extends"
    )
    inherited = _with_base(base_path, (*descendants, path.resolve()))
    for whole in {"breaks", "arms", "demographics"} & table.keys():
        inherited.pop(whole, None)  # Otherwise no study could have fewer of them than its base.
    if isinstance(own := table.get("questionnaire"), dict) and "strategies" in own:
        inherited.get("questionnaire", {}).pop("strategies", None)
    if isinstance(own := table.get("group"), dict) and "operators" in own:
        inherited.get("group", {}).pop("operators", None)
    return merged(inherited, table)

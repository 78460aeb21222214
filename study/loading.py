"""Study files: finding one, and following what it extends."""

from collections.abc import Sequence
from pathlib import Path

from study.design import Study
from study.errors import InputError
from study.settings import CONFIG, Table, merged, read_toml, shipped_or_file, validate
from study.stimuli import located

DEFAULT_STUDY = "menghi2021"


def load_study(name: str | Path = DEFAULT_STUDY, changes: Sequence[str] = ()) -> Study:
    """A shipped study or a TOML file, with any `key=value` changes applied."""
    path = shipped_or_file(name, CONFIG / "studies", "--study")
    study = validate(Study, _with_base(path), path, changes)
    return study.model_copy(update={"stimuli": located(study.stimuli, path)})


def _with_base(path: Path, descendants: tuple[Path, ...] = ()) -> Table:
    if path.resolve() in descendants:
        raise InputError(f"{path}: extends leads back to this file. Remove the loop.")
    # Named after its file unless it says otherwise, so it never shares its base's data folder.
    table = {"name": "-".join(path.stem.split())} | read_toml(path)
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
    return merged(inherited, table)

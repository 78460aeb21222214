"""Where data and results go when no folder is given."""

from pathlib import Path
from typing import TYPE_CHECKING

from study.errors import InputError
from study.files import as_path

if TYPE_CHECKING:
    from study.reading.dataset import Dataset

DATA, RESULTS = Path("data"), Path("results")
ARCHIVE = DATA / "menghi2021-archive"
SIMULATIONS = RESULTS / "simulations"


def data_folder(study: str, origin: str = "real") -> Path:
    return DATA / (study if origin in ("real", "online") else f"{study}-{origin}")


def results_folder(data: Path) -> Path:
    data = data.resolve()
    return RESULTS / (data.stem if data.is_file() else data.name)


def the_data_set(study: str | None = None) -> Path | None:
    """The one data set under data/, or the one of the named study. None if there is none."""
    from study.design.loading import load_study
    from study.reading.discovery import holds_data

    entries = sorted(DATA.iterdir()) if DATA.is_dir() else []
    found = [path for path in entries if not path.name.startswith(".") and holds_data(path)]
    if any(path.name.lower().startswith("sub-") for path in found):
        return DATA
    if study and len(found) > 1:
        name = load_study(study).name
        own = [data_folder(name, kind) for kind in ("real", "pilot", "simulated", "archive")]
        found = [path for path in found if path in own] or found
    if len(found) > 1:
        raise InputError(
            f"There are several data sets: {', '.join(map(str, found))}. Choose one with --data."
        )
    return found[0] if found else None


def existing_data(data: Path | None, study: str | None = None) -> Path:
    if found := data or the_data_set(study):
        return found
    raise InputError(
        f"There are no data under {DATA}/. Give --data, or make some with `subspace cohort`."
    )


def check_apart(out: str | Path | None, data: "Dataset") -> None:
    """Results among the data would be read as data next time."""
    if out is not None and data.on_disk and data.path.is_dir():
        place = as_path(out, "--out").resolve()
        if data.path.resolve() in (place, place.parent):
            raise InputError(f"--out {out} is in the data folder. Give a folder outside it.")

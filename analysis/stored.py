"""Results that other commands wrote, read back only if they are what they claim to be."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from study.dataset import Dataset
from study.delimited import as_typed
from study.design import Study
from study.errors import InputError
from study.files import checksum
from study.results import provenance_path, read_provenance
from study.settings import validate

_TEXT = ("participant", "model", "reading", "variant", "task1", "at_bound")


@dataclass(frozen=True)
class Stored:
    folder: Path
    command: str
    provenance: dict[str, Any]
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        return self.provenance["settings"]

    def has(self, name: str) -> bool:
        return name in self.provenance["outputs"]

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = self._read(name)
        return self._tables[name]

    def _read(self, name: str) -> pd.DataFrame:
        path = self.folder / name
        if not path.is_file() or checksum(path) != self.provenance["outputs"].get(name):
            raise InputError(
                f"{path} is missing, or has changed since it was written. "
                f"Run `subspace {self.command}` again."
            )
        # A participant may be called NA, or 007.
        table = pd.read_csv(
            path, dtype=dict.fromkeys(_TEXT, str), keep_default_na=False, na_values=[""]
        )
        if "participant" in table:
            table["participant"] = table["participant"].map(
                {p: as_typed(p) for p in table["participant"].unique()}
            )
        return table


def find_stored(folder: Path, command: str, main_file: str) -> Stored | None:
    if provenance_path(folder, command).exists() or (folder / main_file).exists():
        return Stored(folder, command, read_provenance(folder, command))
    return None


def find_fits(folder: Path, data: Dataset) -> Stored | None:
    if fits := find_stored(folder, "fit", "fits.csv"):
        check_fits_are_of(fits, data, ", or add --no-fits")
    return fits


def check_fits_are_of(fits: Stored, data: Dataset, other_cure: str = "") -> None:
    theirs, cure = fits.provenance["inputs"], f"Run `subspace fit` again{other_cure}."
    if odd := sorted(
        k for k in {*theirs, *data.checksums} if theirs.get(k) != data.checksums.get(k)
    ):
        more = f" and {len(odd) - 1} more" if len(odd) > 1 else ""
        raise InputError(
            f"The fits in {fits.folder} were made from other data than {data.path} "
            f"({odd[0]}{more} added, changed or gone). {cure}"
        )
    if (fitted := validate(Study, fits.settings["study"], fits.folder)).differences(data.study):
        raise InputError(
            f"The fits in {fits.folder} were made under another design, {fitted.name}. "
            f"Give that as --study. Otherwise: {cure}"
        )

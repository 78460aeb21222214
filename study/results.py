"""Result tables, and the record of what made them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from study.delimited import as_text
from study.errors import InputError
from study.files import read_text
from study.records import versions


def write_table(table: pd.DataFrame, path: Path) -> None:
    text_columns = table.columns[[not pd.api.types.is_numeric_dtype(t) for t in table.dtypes]]
    safe = table.assign(
        **{
            name: table[name].map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
            for name in text_columns
        }
    )
    safe.to_csv(path, index=False, float_format="%.10g", lineterminator="\n")


def provenance_path(folder: Path, command: str) -> Path:
    return folder / f"provenance-{command}.json"


def write_provenance(
    folder: Path,
    command: str,
    settings: Mapping[str, Any],
    seed: int | None,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str] | None = None,
) -> None:
    """`inputs` and `outputs` are SHA-256 checksums by file name."""
    record = {
        "command": command,
        "settings": settings,
        "seed": seed,
        "versions": versions(),
        "inputs": inputs,
        "outputs": outputs or {},
    }
    text = json.dumps(record, indent=2, ensure_ascii=False) + "\n"
    provenance_path(folder, command).write_text(text, encoding="utf-8")


def read_provenance(folder: Path, command: str) -> dict[str, Any]:
    path = provenance_path(folder, command)
    try:
        record = json.loads(read_text(path))
        return {key: record[key] for key in ("settings", "seed", "inputs", "outputs")}
    except (InputError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} is missing or damaged. Run `subspace {command}` again.") from None

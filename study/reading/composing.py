"""Columns that columns.toml puts together: from several others, or from a file's name."""

import math
import re
from dataclasses import replace

import numpy as np

from study.errors import InputError
from study.reading.labels import LOSS, code_key
from study.reading.mapping import FIELD, ColumnMapping
from study.reading.sheet import Sheet, column_name

_AMOUNTS = re.compile(r"(reward|worth)\d?|u\d+|rt|deadline")
_SUM = re.compile(r"\s*-?\s*\{[^{}]+}(\s*[-+]\s*\{[^{}]+})*\s*")
_TERM = re.compile(r"([-+]?)\s*\{([^{}]+)}")


def with_file_name(sheet: Sheet, mapping: ColumnMapping) -> Sheet:
    """With a column for each field of `file_name`. A field takes as little as it can."""
    if not mapping.file_name:
        return sheet
    literals = (
        re.escape(text).replace(r"\*", ".*") for text in FIELD.split(mapping.file_name)[::2]
    )
    pattern = re.compile("(.+?)".join(literals), re.IGNORECASE)
    if not (found := pattern.fullmatch(sheet.path.stem) or pattern.fullmatch(sheet.path.name)):
        raise InputError(
            f'{sheet.path} does not fit file_name = "{mapping.file_name}" in columns.toml. Mend '
            "the pattern, or rename the file, or move it elsewhere."
        )
    fields = zip(mapping.in_file_name, found.groups(), strict=True)
    added = {name: [text] * len(sheet.lines) for name, text in fields}
    return replace(sheet, columns={**sheet.columns, **added})


def composed(sheet: Sheet, ours: str, pattern: str) -> list[str]:
    """A sum, as "{gain} - {loss}", or else a name. It is empty where all of its parts are."""
    parts = FIELD.split(pattern)
    filled = np.array([sheet.filled(column_name(name)) for name in parts[1::2]])
    if _AMOUNTS.fullmatch(ours) and _SUM.fullmatch(pattern):
        terms = _TERM.findall(pattern)
        amounts = [sheet.numbers(column_name(name)) * int(f"{sign}1") for sign, name in terms]
        for (sign, name), own in zip(terms, amounts, strict=True):
            is_loss = ours.startswith("reward") and re.fullmatch(LOSS, column_name(name))
            if is_loss and (own > 0).any() and not (own < 0).any():
                raise InputError(
                    f'{sheet.path}: {ours} = "{pattern}" would make every loss a gain. In '
                    f"columns.toml, put {'+' if sign == '-' else '-'} before {{{name}}}."
                )
        # A trial may have a gain and no loss, but a time needs both of its ends.
        total = (np.nansum if ours.startswith("reward") else np.sum)(amounts, axis=0)
        cells = [f"{amount:.12e}" if math.isfinite(amount) else "" for amount in total.tolist()]
    else:
        pieces = [
            _spelt_alike(sheet.text(column_name(part))) if n % 2 else [part] * len(sheet.lines)
            for n, part in enumerate(parts)
        ]
        cells = [*map("".join, zip(*pieces, strict=True))]
    return np.where(filled.any(axis=0), np.array(cells, object), "").tolist()


def _spelt_alike(cells: list[str]) -> list[str]:
    """So that 0.8 in one column and 0.80 in another make one name."""
    keys = {cell: code_key(cell) for cell in set(cells)}
    names = {cell: cell if isinstance(key, str) else f"{key:.15g}" for cell, key in keys.items()}
    return [names[cell] for cell in cells]

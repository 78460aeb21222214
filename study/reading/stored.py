"""The tables in a file of MATLAB's or R's, or in a Parquet file."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from study.errors import InputError
from study.files import MAX_CELLS, MAX_ROWS, check_size

STORED = {
    ".mat": "MATLAB",
    ".rds": "R",
    ".rdata": "R",
    ".rda": "R",
    ".parquet": "Parquet",
}
_DEEPEST = 6  # structures within structures
_MOST_PLACES = 32  # columns of a matrix that stands beside vectors, as the features of stimuli may
# A saved workspace holds what its loop last set.
_OF_THE_LAST_TRIAL = {"trial", "order", "block", "task", "phase", "stimulus", "choice", "outcome"}
_OF_THE_LAST_TRIAL |= {"correct", "rt", "reward", "feedback"}

Tables = dict[str, pd.DataFrame]


def is_stored(path: Path) -> bool:
    return path.suffix.lower() in STORED


def read_tables(path: Path, header: Sequence[str] = ()) -> Tables:
    """Every way to see the file's variables as a table. `header` names a matrix's columns."""
    check_size(path)
    try:
        # The libraries warn of classes and attributes, which are not read.
        with warnings.catch_warnings(action="ignore"):
            variables = _plain(_load(path), 0)
    except (InputError, PermissionError, MemoryError, ImportError):
        raise
    except Exception as error:  # Each lets through whatever its parser raises.
        raise InputError(
            f"{path} cannot be opened as {STORED[path.suffix.lower()]} data "
            f"({str(error) or 'it holds more than data'}). Save its table again with nothing else, "
            "or as CSV."
        ) from None
    return dict(_tables("", variables, {}, header))


def _load(path: Path) -> Any:
    match path.suffix.lower():
        case ".mat":
            # Importing it sets this option of pandas, for the user's own program too.
            with pd.option_context("future.infer_string", pd.get_option("future.infer_string")):
                from matio import load_from_mat
            variables = load_from_mat(str(path))
            return {name: own for name, own in variables.items() if not name.startswith("__")}
        case ".parquet":
            from pyarrow.parquet import ParquetFile

            with ParquetFile(path) as file:
                check_cells(path, file.metadata.num_rows, file.metadata.num_columns)
                return file.read().to_pandas()
        case ending:
            from rdata import read_rda, read_rds

            return (read_rds if ending == ".rds" else read_rda)(path, default_encoding="utf-8")


def check_cells(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{path} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it up."
        )


def _plain(value: Any, depth: int) -> Any:
    """A data frame, a dict, a list of such things, a vector, a matrix, one value, or None."""
    if isinstance(value, pd.DataFrame):
        named = set(value.index.names) - {None, *value.columns}
        return value.reset_index() if named else value
    if depth > _DEEPEST:
        return None
    if isinstance(value, dict):
        return {str(name): _plain(own, depth + 1) for name, own in value.items()}
    if isinstance(value, list):
        return _cells([_plain(own, depth + 1) for own in value], (len(value),))
    if hasattr(value, "coords") and value.ndim == 2:  # a matrix of R's, with names
        return value.to_pandas()
    array = np.ma.filled(value.astype(object), None) if np.ma.isMA(value) else np.asarray(value)
    if array.dtype.names:
        fields = array.dtype.names
        each = [_plain({name: own[name] for name in fields}, depth) for own in array.ravel()]
        return each[0] if len(each) == 1 else each
    if array.dtype == object and array.ndim:
        is_nested = (isinstance(own, np.ndarray | dict | pd.DataFrame) for own in array.flat)
        if any(is_nested):
            return _cells([_plain(own, depth + 1) for own in array.flat], array.squeeze().shape)
    array = array.squeeze()
    return None if not array.size or array.ndim > 2 else array if array.ndim else array[()]


def _cells(cells: list[Any], shape: tuple[int, ...]) -> Any:
    if len(cells) == 1 or not all(map(_is_one_value, cells)):
        return cells[0] if len(cells) == 1 else cells
    return np.array(cells, object).reshape(shape) if cells and len(shape) <= 2 else None


def _is_one_value(value: Any) -> bool:
    return not isinstance(value, np.ndarray | dict | list | pd.DataFrame)


def _tables(
    name: str, value: Any, around: dict[str, Any], header: Sequence[str]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """`around` holds the variables beside and above it: single values, and lists of names."""
    if isinstance(value, list):
        yield from _stacked(name, value, around, header)
    elif isinstance(value, dict):
        around = around | value
        yield from ((own, _with_values(t, around)) for own, t in _of_fields(name, value))
        for field, own in value.items():
            yield from _tables(f"{name}.{field}" if name else field, own, around, header)
    elif isinstance(value, pd.DataFrame):
        yield name, _with_values(value, around)
    elif np.ndim(value) == 2:
        yield name, _with_values(_of_matrix(value, around, header), around)


def _with_values(table: pd.DataFrame, around: dict[str, Any]) -> pd.DataFrame:
    """A single value, such as the participant's ID, holds for every row."""
    taken = {str(name).casefold() for name in table} | _OF_THE_LAST_TRIAL
    single = {
        name: own
        for name, own in around.items()
        if isinstance(own, str | np.number | np.bool_) and name.casefold() not in taken
    }
    table = table.reset_index(drop=True)
    return pd.concat([table, pd.DataFrame(single, index=table.index)], axis=1) if single else table


def _stacked(
    name: str, elements: list[Any], around: dict[str, Any], header: Sequence[str]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """An array of structures or of cells: each element is one trial, or many of them."""
    if all(isinstance(own, dict) for own in elements):
        rows = [{n: x for n, x in own.items() if _is_one_value(x)} for own in elements]
        if all(2 * len(row) > len(own) for row, own in zip(rows, elements, strict=True)):
            yield f"{name}()", _with_values(pd.DataFrame(rows), around)
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for number, element in enumerate(elements, 1):
        for title, table in _tables(name, element, around, header):
            counter = f"element{sum(str(n).startswith('element') for n in table) or ''}"
            parts[title].append(table.assign(**{counter: number}))
    for title, own in parts.items():
        yield title, pd.concat(own, ignore_index=True)


def _of_fields(name: str, fields: dict[str, Any]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Vectors of one length are columns. So are matrices of one shape, such as people by trials."""
    by_shape: dict[tuple[int, ...], dict[str, Any]] = defaultdict(dict)
    for field, own in fields.items():
        if isinstance(own, np.ndarray | pd.DataFrame):
            by_shape[own.shape][field] = own
    for shape, group in by_shape.items():
        if len(shape) == 2 and len(group) == 1:
            continue
        columns = {field: np.asarray(own).ravel() for field, own in group.items()}
        if len(shape) == 1:
            columns |= _places(shape[0], by_shape)
        else:
            rows = getattr(next(iter(group.values())), "index", pd.RangeIndex(shape[0]))
            down = {"row": np.arange(shape[0]) + 1 if rows.dtype.kind == "i" else np.asarray(rows)}
            across = {"column": np.arange(shape[1]) + 1}
            if shape[0] != shape[1]:
                down |= by_shape.get(shape[:1], {})
                across |= by_shape.get(shape[1:], {})
            columns |= {field: np.repeat(own, shape[1]) for field, own in down.items()}
            columns |= {field: np.tile(own, shape[0]) for field, own in across.items()}
        if len(columns) > 1:
            yield f"{name}({next(iter(group))}, …)", pd.DataFrame(columns)


def _places(length: int, by_shape: dict[tuple[int, ...], dict[str, Any]]) -> dict[str, Any]:
    """A narrow matrix called stim, beside vectors, is the columns stim1, stim2 and so on."""
    found: dict[str, Any] = {}
    for shape, group in by_shape.items():
        if len(shape) == 2 and max(shape) == length and min(shape) <= _MOST_PLACES:
            for field, own in group.items():
                columns = np.asarray(own).T if shape[0] == length else np.asarray(own)
                found |= {f"{field}{n}": column for n, column in enumerate(columns, 1)}
    return found


def _of_matrix(matrix: np.ndarray, around: dict[str, Any], header: Sequence[str]) -> pd.DataFrame:
    """Named by `header`, by its own first row, or by the one list of as many names beside it."""
    if not header and matrix.dtype == object and _are_names(matrix[0]):
        return pd.DataFrame(matrix[1:], columns=matrix[0])
    lists = [header] if header else [own for own in around.values() if _are_names(own)]
    for turned in (matrix, matrix.T):
        fitting = {(*map(str.strip, own),) for own in lists if len(own) == turned.shape[1]}
        if len(fitting) == 1:
            return pd.DataFrame(turned, columns=fitting.pop())
    return pd.DataFrame(matrix, columns=[f"column{n + 1}" for n in range(matrix.shape[1])])


def _are_names(value: Any) -> bool:
    if not isinstance(value, np.ndarray) or value.ndim != 1:
        return False
    return all(isinstance(own, str) for own in value) and len(set(value)) == len(value)


def as_text(column: pd.Series) -> list[str]:
    """As a CSV of it would hold each cell."""
    if column.dtype in (object, "category"):
        column = column.astype(object).map(_single)
    codes, distinct = pd.factorize(column)
    texts = [
        str(int(own)) if isinstance(own, float | np.floating) and own.is_integer() else str(own)
        for own in (np.asarray(distinct) if column.dtype.kind == "f" else distinct)
    ]
    return np.array([*texts, ""], object)[codes].tolist()


def _single(cell: Any) -> Any:
    """A table's cell may itself be an array, of one value or of none."""
    if isinstance(cell, np.ndarray | list | tuple | dict):
        cell = _plain(cell, 0)
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "replace")
    return cell if _is_one_value(cell) else str(np.asarray(cell).tolist())

"""TOML settings: loading, `--set` overrides, and errors that name the key."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from study.design.misplaced import Location, where_it_belongs
from study.errors import InputError
from study.files import read_text

CONFIG = Path(__file__).resolve().parents[2] / "config"
MAX_TOML_MB = 1

Table = dict[str, Any]
Changes = str | Sequence[str] | Mapping[str, Any] | None  # "key=value" texts, or a mapping
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=60)]
Count = Annotated[int, Field(ge=1)]

_TYPING_SLIPS = (
    (r"^\s*```", "Remove the lines of ``` that were copied with it."),
    (r"[=\[,]\s*[“”„‘’«]", 'Use straight quotes ("), and not curly ones.'),
    (r"[\xa0\u200b\u202f\u3000\ufeff]", "That line has an invisible character. Type it again."),
    (r'"[^"]*\\[^"]', "Write / in place of \\ in a path."),
    (r"=\s*(?!true|false)(?i:true|false|yes|no)\b", "Write true or false, in small letters."),
    (r"=\s*\d+,\d", "Write decimals with a point, as in 0.5."),
)
_TYPE_CURES = {
    **dict.fromkeys(("list_type", "tuple_type"), "It should be a list, in square brackets"),
    **dict.fromkeys(("model_type", "dict_type"), "It should be a [table] of settings"),
    "string_type": "It should be text, in quotes",
}
_PATTERN_CURES = {
    "^[A-Za-z0-9]": "Use only letters from a to z, digits, - and _",
    "^[a-z]": "Use only small letters from a to z and digits, starting with a letter",
    "^#": 'Write a colour like "#e00000"',
}


class Role(Enum):
    """Marks what it means to change a setting half-way through a study."""

    DESIGN = "design"  # Data from before and after a change cannot be pooled.
    WORDING = "wording"  # It applies to newcomers.
    LABELS = "labels"  # of answers: wording while they are only respelt
    ADMINISTRATIVE = "administrative"  # It applies to everyone at once.
    FILE = "file"  # Where a file is makes no difference. Its contents are another setting.


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Model = TypeVar("Model", bound=BaseModel)
Kind = TypeVar("Kind")


def read_toml(path: Path) -> Table:
    text = read_text(path, MAX_TOML_MB)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}. {_toml_cure(text, str(error))}") from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{path} has a number too long, or brackets too deep, to read. Mend it."
        ) from None


def _toml_cure(text: str, error: str) -> str:
    at = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(at[1]) - 1 if at else -1]
    if "overwrite" in error or "twice" in error:
        return "That setting or [table] is there twice. Keep one."
    return next(
        (cure for pattern, cure in _TYPING_SLIPS if re.search(pattern, line)),
        "Mend that line: text needs straight quotes, and decimals a point.",
    )


def merged(base: Table, changes: Mapping[str, Any]) -> Table:
    """Tables merge key by key, and phases by name. Anything else is replaced whole."""
    result = dict(base)
    for key, value in changes.items():
        if key == "phases" and isinstance(result.get(key), list) and _has_only_tables(value):
            each = merged(by_name(result[key]), value)
            value = [phase | {"name": name} for name, phase in each.items()]
        both_tables = isinstance(value, dict) and isinstance(result.get(key), dict)
        if both_tables and "kind" in value:
            both_tables = value["kind"] == result[key].get("kind")  # Another kind has other keys.
        result[key] = merged(result[key], value) if both_tables else value
    return result


def _has_only_tables(given: object) -> bool:
    return isinstance(given, dict) and all(isinstance(each, dict) for each in given.values())


def by_name(phases: object) -> dict[str, Table]:
    """Any that has the wrong shape is left for validation to name."""
    tables = (each for each in phases if isinstance(each, dict)) if isinstance(phases, list) else ()
    return {each["name"]: each for each in tables if isinstance(each.get("name"), str)}


def validate(model: type[Model], table: Table, source: object, changes: Changes = ()) -> Model:
    """Check `table`, then apply `--set` changes, so that an error names the one at fault."""
    checked = _checked(model, table, str(source))
    for key, value in (pairs := change_pairs(changes)):
        for part in reversed(key.split(".")):
            value = {part: value}
        table = merged(table, value)
    return _checked(model, table, "--set") if pairs else checked


def change_pairs(changes: Changes) -> list[tuple[str, Any]]:
    """Each change's dotted key and value, however the changes were given."""
    if isinstance(changes, Mapping):
        return [(str(key), value) for key, value in changes.items()]
    texts = [changes] if changes and isinstance(changes, str) else changes
    return [_parse_change(text) for text in texts or ()]


def change_texts(changes: Changes) -> list[str]:
    """The changes as `--set` takes them, for the record."""
    return [f"{key}={json.dumps(value, default=str)}" for key, value in change_pairs(changes)]


def _parse_change(change: str) -> tuple[str, Any]:
    key, equals, text = str(change).partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {change}: write it as key=value, such as max_starts=8.")
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), text.strip()  # Shells strip the quotes from around a word.


def _checked(model: type[Model], table: Table, source: str) -> Model:
    try:
        return model.model_validate(table)
    except ValidationError as failure:
        # A misspelt key is also a missing one, and the misspelling is the useful report.
        error = min(failure.errors(), key=lambda e: e["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_explain(model, table, error, source)}") from None


def _explain(model: type[BaseModel], table: Table, error: Mapping[str, Any], source: str) -> str:
    with suppress(ValueError):  # An error's place counts the phases that a shorthand stands for.
        table = getattr(model, "written_out", dict)(table)
    at = shown = _in_file(table, error["loc"])
    if at[:1] == ("phases",) and len(at) > 1 and isinstance(at[1], int):
        shown = ("phases", next(iter(by_name([table["phases"][at[1]]])), at[1]), *at[2:])
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in shown)
    key = key.lstrip(".")
    if error["type"] == "extra_forbidden":
        return f"{key} is not a setting. {where_it_belongs(model, table, at, source == '--set')}"
    if error["type"] == "missing":
        return f"{key} is missing. Add it."
    if error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
        return f"{key}{' ' if problem.startswith('is ') else ': '}{problem}" if key else problem
    if error["type"].startswith("union_tag"):
        kinds = error["ctx"].get("expected_tags")
        return f"{key}.kind should be one of {kinds}." if kinds else f"{key}.kind is missing."
    pattern = error.get("ctx", {}).get("pattern", "")
    cure = next(
        (cure for start, cure in _PATTERN_CURES.items() if pattern.startswith(start)),
        _TYPE_CURES.get(error["type"], error["msg"].replace("Input should", "It should")),
    )
    return f"{key} is {error['input']!r:.100}. {cure}."


def _in_file(table: Any, location: Sequence[str | int]) -> Location:
    """An error's place, without the parts that are pydantic's own."""
    parts = []
    for part in location:
        if str(part).startswith("<"):
            continue  # our name for the branch of a union
        if part == "[key]" or isinstance(table, str | int | float):
            break  # What follows is pydantic's own.
        if isinstance(table, dict) and part not in table and part == table.get("kind"):
            continue  # pydantic's name for the branch of a union, not a key in the file
        parts.append(part)
        try:
            table = table[part]
        except (LookupError, TypeError):
            table = None
    return tuple(parts)


def nested(kind: type[Kind], part: object) -> Iterator[Kind]:
    """Every value of one kind, such as each string or each table, at any depth of `part`."""
    if isinstance(part, kind):
        yield part
    if isinstance(part, dict | list | tuple):
        for each in part.values() if isinstance(part, dict) else part:
            yield from nested(kind, each)

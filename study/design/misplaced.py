"""The cure for an unknown setting, which is misspelt, or in the wrong table, or both."""

import json
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from difflib import get_close_matches
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import BaseModel, ValidationError

from study.errors import suggestion

Table = dict[str, Any]
Location = tuple[str | int, ...]


def where_it_belongs(model: type[BaseModel], table: Table, at: Location, by_flag: bool) -> str:
    """A move is offered only if the settings pass their checks once it is made."""
    try:
        kind = _part(table, at[:-1]).get("kind")
    except (LookupError, TypeError, AttributeError):  # A validator has filled that table in.
        return "Check its spelling, or remove it."
    name, schema = str(at[-1]), model.model_json_schema()
    if name in ("extends", "sequence"):  # They are followed as a file is read.
        return "It goes in a study file, above the first [table]."
    places = list(dict.fromkeys(_places(schema, schema.get("$defs", {}))))
    here = "".join("[]" if isinstance(part, int) else f".{part}" for part in at[:-1]).lstrip(".")
    own = {p for p, _, _ in places if re.fullmatch(re.escape(p).replace("NAME", "[^.]+"), here)}
    beside = [n for place, of, n in places if place in own and (not of or kind in of)]
    if kinds := [k for place, of, n in places if place in own and n == name for k in of]:
        return (
            f"It goes with kind = {' or '.join(map(json.dumps, sorted(kinds)))}. Move or remove it."
        )
    known = {n for _, _, n in places}
    if name not in known and (hint := suggestion(name, beside)):
        return hint.strip()
    if not (close := get_close_matches(name.lower(), known, n=1, cutoff=0.66)):
        return "Check its spelling, or remove it."
    meant, faults = close[0], _faults(model, table)
    homes = list(dict.fromkeys(place for place, _, n in places if n == meant))
    whole, working = getattr(model, "REPLACED_WHOLE", ()), {}
    for home in homes:
        targets = _tables_at(table, re.findall(r"\[]|[^.\[\]]+", home))
        merges = f"{home}.{meant}".lstrip(".") not in whole
        moves = ((to, _moved(table, at, to, meant, merges)) for to in targets)
        fitting = (to for to, moved in moves if _faults(model, moved) < faults)
        if (target := next(fitting, None)) is not None:
            working[home] = target
    hint = "" if meant == name else f"Did you mean {meant}? "
    if working:
        return hint + (_flag(working, meant) if by_flag else _move(working, table, whole))
    if meant != name:
        return "Check its spelling, or remove it."
    place = _under(_likeliest(homes))
    return f"There is one of that name {place}, but this line alone would not work there."


def _flag(working: dict[str, Location], name: str) -> str:
    keys = [".".join(map(str, (*to, name))) for home, to in working.items() if "[]" not in home]
    if keys:
        return f"Write it as {' or '.join(keys)}."
    return f"It goes in a study file, {_under([*working])}."


def _likeliest(homes: Sequence[str]) -> list[str]:
    """The study's own tables, rather than the phases and arms that can override them."""
    return [home for home in homes if home not in ("phases[]", "arms.NAME")] or [*homes]


def _move(working: dict[str, Location], table: Table, replaced_whole: Sequence[str]) -> str:
    homes = _likeliest([*working])
    place, first = _under(homes), working[homes[0]]
    if homes[0].endswith("[]") and (kind := _part(table, first).get("kind")):
        place = f'{_under(homes[:1])}, to one with kind = "{kind}"'
        if first[0] == "phases":
            place += f", or under [phases.{_part(table, first).get('name')}] to change that alone"
    if (
        len(first) > 1
        and first[0] != "phases"
        and (isinstance(first[1], int) or first[0] in replaced_whole)
    ):
        return f"Move that line {place}. A file that gives any {first[0]} must give them in full."
    return f"Move that line {place}."


def _under(homes: Sequence[str]) -> str:
    tables = [f"[[{home[:-2]}]]" if home.endswith("[]") else f"[{home}]" for home in homes if home]
    places = ["above the file's first [table]"] if "" in homes else []
    if tables:
        places.append(f"under {' or '.join(tables).replace('[].', '.')}")
    return ", or ".join(places)


def _part(table: Table, at: Location) -> Any:
    return reduce(getitem, at, table)  # type: ignore[arg-type]


def _tables_at(part: Any, steps: Sequence[str], at: Location = ()) -> Iterator[Location]:
    """Those that a place in the schema stands for. One with a fixed name need not be there yet."""
    if not steps:
        yield from [at] if isinstance(part, dict) else []
    elif steps[0] == "[]":
        for number, each in enumerate(part if isinstance(part, list) else ()):
            yield from _tables_at(each, steps[1:], (*at, number))
    elif isinstance(part, dict):
        for name in part if steps[0] == "NAME" else steps[:1]:
            yield from _tables_at(part.get(name, {}), steps[1:], (*at, name))


def _moved(table: Table, at: Location, to: Location, name: str, merges: bool) -> Table:
    part: Any = (table := deepcopy(table))
    for step in to:
        part = part[step] if isinstance(step, int) else part.setdefault(step, {})
    value = _part(table, at[:-1]).pop(at[-1])
    both_tables = merges and isinstance(value, dict) and isinstance(part.get(name), dict)
    part[name] = part[name] | value if both_tables else value
    return table


def _faults(model: type[BaseModel], table: Table) -> set[tuple[object, ...]]:
    try:
        model.model_validate(table)
    except ValidationError as failure:
        return {(error["type"], *error["loc"]) for error in failure.errors()}
    return set()


def _places(
    schema: Table, definitions: Table, place: str = ""
) -> Iterator[tuple[str, tuple[str, ...], str]]:
    """For each setting: its table, the kinds of that table that have it, and its name."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    properties = schema.get("properties", {})
    kind = properties.get("kind", {}) if place else {}
    kinds = tuple(kind.get("enum", [kind["const"]] if "const" in kind else []))
    for name, inner in properties.items():
        yield place, kinds, name
        yield from _places(inner, definitions, f"{place}.{name}".lstrip("."))
    for inner in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from _places(inner, definitions, place)
    entries = [schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()]
    for inner, suffix in ((schema.get("items"), "[]"), *((each, ".NAME") for each in entries)):
        if isinstance(inner, dict):
            yield from _places(inner, definitions, place + suffix)

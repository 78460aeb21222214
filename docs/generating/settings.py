"""The pages of settings."""

import inspect
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

import subspace
from docs.generating.tables import MEANINGS, Row, codes, table
from experiment.rig.monitor import Profile
from modelling.fitting.settings import FitSettings
from modelling.inference.settings import InferenceSettings, inference_settings
from modelling.klein.settings import KleinSettings
from modelling.learners import shipped as shipped_learners
from modelling.sbl.settings import SimulationSettings, simulation_settings
from study.category.rules import CategoryRules
from study.category.wording import TASK_PLACEHOLDERS
from study.design.settings import CONFIG, read_toml
from study.design.wording import wording_of
from study.reading.mapping import ColumnMapping

LONGEST_DEFAULT = 24  # characters that fit the column
_TO = r" to \1"  # as in {key1} to {key9}


class Setting(NamedTuple):
    key: str  # dotted, as --set takes it
    model: type[BaseModel]
    default: Any

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]


def settings_of(
    model: type[BaseModel], meanings: dict[str, str], shipped: Any, prefix: str = ""
) -> Iterator[Setting]:
    """A table is opened up, unless it has a meaning of its own."""
    for name, field in model.model_fields.items():
        if name in MEANINGS["filled_in_by_the_program"]:
            continue
        key, inner = prefix + name, _models_in(field.annotation)
        given = shipped.get(name) if isinstance(shipped, dict) else None
        if key in meanings or not inner:
            if given is None and not field.is_required():
                given = to_jsonable_python(field.get_default(call_default_factory=True))
            yield Setting(key, model, given)
        else:
            for each in inner:
                yield from settings_of(each, meanings, given, f"{key}.")


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if not get_args(annotation) and inspect.isclass(annotation):
        return [annotation] if issubclass(annotation, BaseModel) else []
    return [model for each in get_args(annotation) for model in _models_in(each)]


def setting_rows(found: Iterable[Setting], meanings: dict[str, str]) -> dict[str, Row]:
    """In the order of `meanings`. A setting that several kinds of phase or map have is one row."""
    alike, kinds = defaultdict(list), defaultdict(set)
    for setting in found:
        alike[setting.key].append(setting)
        kinds[setting.key.rpartition(".")[0]].update(_kinds(setting.model))
    if unmatched := sorted(alike.keys() ^ meanings.keys()):
        raise SystemExit(f"A setting has no meaning, or a meaning no setting: {unmatched}")
    rows = {}
    for key, meaning in meanings.items():
        first, own = alike[key][0], [kind for each in alike[key] for kind in _kinds(each.model)]
        if {*own} != kinds[key.rpartition(".")[0]]:
            meaning = f"*For {codes(own)}:* {meaning}"
        takes = dict.fromkeys(_takes(_schema(each.model)[each.name]) for each in alike[key])
        rows[key] = (", ".join(takes), *_default_and_meaning(first, meaning))
    return rows


@cache
def _schema(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_json_schema()["properties"]


def _kinds(model: type[BaseModel]) -> tuple[str, ...]:
    return get_args(model.model_fields["kind"].annotation) if "kind" in model.model_fields else ()


def _default_and_meaning(setting: Setting, meaning: str) -> Row:
    field, default = setting.model.model_fields[setting.name], setting.default
    wording = wording_of(field)
    if wording and wording.placeholders == TASK_PLACEHOLDERS and setting.name != "ready":
        meaning += " May use the placeholders of [`text.ready`](#text)."
    elif wording and wording.placeholders:
        names = codes(f"{{{name}}}" for name in wording.placeholders)
        meaning += f" May use {re.sub(r', `.[a-z]+2.*?, (`.[a-z]+9)', _TO, names)}."
    if default is None:
        return "required" if field.is_required() else "", meaning
    if wording and isinstance(default, str) and default:
        return "", f"{meaning}<br>*“{' '.join(default.split())}”*"
    written = json.dumps(default, ensure_ascii=False)
    shown = default not in ("", []) and not isinstance(default, dict)
    return f"`{written}`" if shown and len(written) <= LONGEST_DEFAULT else "", meaning


def _takes(schema: dict[str, Any]) -> str:
    """A JSON schema in words."""
    if "const" in schema or "enum" in schema:
        return codes(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if "anyOf" in schema:
        return " or ".join(dict.fromkeys(filter(None, map(_takes, schema["anyOf"]))))
    match schema.get("type", "object" if "$ref" in schema else None):
        case "integer":
            return "whole number" + _limits(schema)
        case "number":
            return "number" + _limits(schema)
        case "array" if "prefixItems" in schema:
            return "pair"
        case "array" if "enum" in schema["items"]:
            return f"list of {_takes(schema['items'])}"
        case "array" if "maxItems" in schema:
            return f"list of {schema.get('minItems', 'up')} to {schema['maxItems']}"
        case other:
            words = {"array": "list", "object": "table", "string": "text", "boolean": "true, false"}
            return words.get(other, "")


def _limits(schema: dict[str, Any]) -> str:
    words = {"minimum": "from", "exclusiveMinimum": "over"}
    words["maximum"] = "to" if "minimum" in schema else "and up to"
    words["exclusiveMaximum"] = "to under" if "minimum" in schema else "and under"
    return "".join(
        f" {word} {_number(schema[key])}" for key, word in words.items() if key in schema
    )


def _number(number: float) -> str:
    return f"{number:,f}".rstrip("0").rstrip(".").replace("-", "−")


SETTING = ("Setting", "Takes", "Default", "Meaning")


def _meanings(page: str) -> dict[str, str]:
    """Each table of meanings.toml is a section. Its `_` is its heading and any introduction."""
    return {
        _key(section, name): meaning
        for section, own in MEANINGS[page].items()
        for name, meaning in own.items()
        if name != "_"
    }


def _key(section: str, name: str) -> str:
    return name if section == "top" else f"{section}.{name}"


def _sections(page: str, found: Iterable[Setting]) -> Iterator[str]:
    rows = setting_rows(found, _meanings(page))
    for section, own in MEANINGS[page].items():
        names = [name for name in own if name != "_"]
        yield own["_"]
        yield table(SETTING, [(f"`{name}`", *rows[_key(section, name)]) for name in names])


def _of_study(name: str, meanings: dict[str, str]) -> list[Setting]:
    study = subspace.load_study(name)
    shipped = study.model_dump(mode="json") | {"name": ""}  # A name is never inherited.
    return list(settings_of(type(study), meanings, shipped))


def study_settings() -> Iterator[str]:
    return _sections("study", _of_study("menghi2021", _meanings("study")))


def klein_settings() -> Iterator[str]:
    own, usual = _meanings("klein"), _meanings("study")
    found = _of_study("klein4", usual | own)
    shared = [each.key for each in found if each.key in usual.keys() - own.keys()]
    yield from _sections("klein", [each for each in found if each.key not in shared])
    partial = {key.partition(".")[0] for key in usual if key not in shared}
    names = (key if key.partition(".")[0] in partial else key.partition(".")[0] for key in shared)
    yield "## As in any study"
    yield f"[Study settings](study-settings.md) has the rest: {codes(dict.fromkeys(names))}."


def columns_settings() -> Iterator[str]:
    return _sections("columns", settings_of(ColumnMapping, _meanings("columns"), {}))


def _comments(file: str) -> dict[str, str]:
    """The comment above each setting, which may itself be commented out."""
    found, above = {}, []
    for line in (CONFIG / file).read_text(encoding="utf-8").splitlines():
        if (setting := re.match(r"(?:# )?([\w.]+) = ", line)) and above:
            found[setting[1]] = " ".join(above)
        above = [*above, line[2:]] if line.startswith("# ") and not setting else []
    return found


def _commented(model: type[BaseModel], file: str, shipped: BaseModel | None = None) -> str:
    """The settings of a file of defaults. `shipped` has them if the file is not flat."""
    meanings = _comments(file)
    defaults = shipped.model_dump() if shipped else read_toml(CONFIG / file)
    rows = setting_rows(settings_of(model, meanings, defaults), meanings)
    return table(SETTING, [(f"`{key}`", *row) for key, row in rows.items()])


def analysis_settings() -> Iterator[str]:
    yield from (MEANINGS["pages"]["analysis"], _commented(CategoryRules, "analysis.toml"))


def monitor_settings() -> Iterator[str]:
    yield from (MEANINGS["pages"]["monitor"], _commented(Profile, "monitors/default.toml"))


def _learner_parameters() -> str:
    names = defaultdict(list)
    for name, learner in sorted(shipped_learners().items()):
        own = "<br>".join(
            f"`{each.name}` {_number(each.typical)} ({_number(each.low)} to {_number(each.high)}"
            + (", log)" if each.log else ")")
            for each in learner.parameters
        )
        names[own].append(name)
    rows = [(codes(alike), own) for own, alike in names.items() if own]
    return table(("Learner", "Parameter: typical value (bounds)"), rows)


def model_settings() -> Iterator[str]:
    pages = MEANINGS["pages"]
    yield from (pages["learners"], _learner_parameters())
    yield from (pages["fitting"], _commented(FitSettings, "models/fitting.toml"))
    yield pages["inference"]
    yield _commented(InferenceSettings, "models/inference.toml", inference_settings())
    yield pages["network"]
    yield _commented(SimulationSettings, "models/sbl.toml", simulation_settings())
    yield from (pages["klein"], _commented(KleinSettings, "models/klein.toml"))

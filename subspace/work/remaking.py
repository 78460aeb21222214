"""The commands that would make results again, in a bundle or after an erasing."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from modelling.fitting.saved_fits import study_for
from modelling.fitting.settings import fit_settings
from modelling.inference.settings import COVARIATES, inference_settings
from study.design.settings import CONFIG
from study.errors import InputError
from study.ownership import commands_in, is_export
from study.paradigm import rules_for
from study.reading.sheet import column_name
from study.results import Results
from subspace.places import results_folder

REMADE = "remade"
_ORDER = ("fit", "infer", "report", "recover", "power")  # and then the exports


def toml_value(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{json.dumps(k)} = {toml_value(x)}" for k, x in value.items() if x is not None)
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False)


def toml_bytes(table: Mapping[str, Any]) -> bytes:
    lines = (f"{key} = {toml_value(x)}\n" for key, x in table.items() if x is not None)
    return "".join(lines).encode()


def quoted(word: str) -> str:
    """For reading and typing. remake.py passes the words with no shell."""
    if re.fullmatch(r"[\w./,=+-]+", word):
        return word
    return "'" + word.replace("'", "'\\''") + "'" if re.search(r'["$`\\!]', word) else f'"{word}"'


def variables_of(results: Results) -> set[str]:
    """The names in the formulas of an inference."""
    sides = " ".join(formula.partition("~")[2] for formula in results.settings.get("effects", ()))
    names = re.findall(r"`([^`]+)`|(?!C\()([^\W\d][\w.]*)", sides)
    return {column_name(ticked or plain) for ticked, plain in names}


def changes_from(
    usual: Mapping[str, Any], used: Mapping[str, Any], prefix: str = ""
) -> Iterator[str]:
    """As --set takes them."""
    for key, value in used.items():
        if isinstance(value, Mapping):
            yield from changes_from(usual.get(key) or {}, value, f"{prefix}{key}.")
        elif value is not None and toml_value(value) != toml_value(usual.get(key)):
            yield f"{prefix}{key}={toml_value(value)}"


def arguments_of(
    results: Results, data: list[str], study: str, rules: Mapping[str, Any]
) -> list[str]:
    """`data` are the flags that read the data, and `rules` are those beside them.

    `study` is the design that the result was made for, as --study takes it.
    """
    settings, command = results.settings, results.command.partition("-")[0]
    flags: list[tuple[str, object]] = []
    given, changes = data, settings.get("changes", [])
    of_fits = ["--results", REMADE] if "fits.csv" in results.inputs else []
    if command in ("fit", "infer", "recover", "power") and "models" in settings:
        flags = [("model" if command == "infer" else "models", ",".join(settings["models"]))]
    if command == "fit":
        changes = changes_from(fit_settings().model_dump(), settings["fitting"])
    elif command == "infer":
        flags += [("effect", each) for each in settings["effects"]]
        if results.has(COVARIATES):
            flags.append(("covariates", f"results/{COVARIATES}"))
        changes = changes_from(inference_settings().model_dump(), settings["inference"])
    elif command == "recover":
        given = ["--study", study, *of_fits]
        flags.append(("participants", settings["participants"]))
        changes = changes_from({}, settings["fitting"])
    elif command == "power":
        of_data = data[:2] if results.inputs.keys() - {"fits.csv"} else []
        given = [*of_data, "--study", study, *of_fits]
        flags += [(key, settings.get(key)) for key in ("model", "replications", "pool", "alpha")]
        flags += [("sizes", ",".join(map(str, settings["sizes"])))]
        flags += [
            ("smallest-effect", f"{k}={x}") for k, x in settings.get("smallest_effect", {}).items()
        ]
        changes = changes_from(rules, settings.get("rules", {}))  # Two learners need none.
    elif command == "simulate":
        given, flags = ["--study", study], [("runs", settings["runs"])]
        if cases := [name.split("/") for name in settings.get("networks", ())]:
            readings, variants = (",".join(dict.fromkeys(own)) for own in zip(*cases, strict=True))
            flags += [("reading", readings), ("variant", variants)]
            given.append("--sweep" if results.has("starts.csv") else "--no-sweep")
    else:
        given = [*data, "--results", REMADE]
        if "coding.csv" in results.inputs:
            given += ["--coding", "results/coding.csv"]
        changes = changes_from(rules, settings["rules"])
    flags += [("seed", results.seed), *(("set", change) for change in changes), ("out", REMADE)]
    words = (word for name, x in flags if x is not None for word in (f"--{name}", str(x)))
    return [command, *given, *words]


def commands_for(
    removed: list[Results], data: Path, study: str | None, *, needs_study: bool
) -> list[str]:
    """For results that erasing removed, in an order in which they can be run."""
    designs = (each.settings.get("study") for each in removed)
    if not study and (design := next((d for d in designs if isinstance(d, dict)), None)):
        shipped = (CONFIG / "studies" / f"{design['name']}.toml").exists()
        study = design["name"] if shipped else f"{design['name']}.toml"
    reading = ["--data", str(data), *(["--study", study] if study and needs_study else [])]
    in_order = sorted(removed, key=lambda each: (*_ORDER, each.command).index(each.command))
    return [_command_for(each, data, reading) for each in in_order]


def _command_for(results: Results, data: Path, reading: list[str]) -> str:
    """As it was last run."""
    out, settings, here = results.folder or Path(), results.settings, Path.cwd().resolve()
    out = out.relative_to(here) if out.is_relative_to(here) else out
    if is_export(results.command):
        kind, _, stem = results.command.removeprefix("export-").partition("-")
        words = ["export", kind, *reading, *(["--free-text"] if settings.get("free_text") else [])]
        words += ["--include", ",".join(settings["include"])] if settings.get("include") else []
        name = settings.get("file", f"{stem or 'coding'}.csv")
        words += ["--out", str(out if kind == "bids" else out / name)]
    else:
        words = [results.command, *reading, "--out", str(out)]
        with suppress(InputError, LookupError):
            words = _with_settings(results, reading, data, out)
    return " ".join(["subspace", *map(quoted, words)])


def _with_settings(results: Results, reading: list[str], data: Path, out: Path) -> list[str]:
    """A bundle's command for it, with the bundle's places changed to the lab's."""
    fits = out if {"fit", "infer"} & {*commands_in(out)} else results_folder(data)
    rules = rules_for(study_for(None, results), data).model_dump()
    command, *words = arguments_of(results, reading, "", rules)
    covariates = [f["from_command"] for f in results.settings.get("files", ()) if not f["learner"]]
    instead = {
        ("--results", REMADE): str(fits),
        ("--out", REMADE): str(out),
        ("--study", ""): reading[3] if reading[2:] else None,
        ("--coding", "results/coding.csv"): None,
        ("--seed", "0"): None,
    }
    if "--covariates" in words:
        words[words.index("--covariates") + 1] = next(iter(covariates), "YOUR-COVARIATES.csv")
    if command == "recover":
        instead |= {("--set", x): None for x in changes_from({}, fit_settings().model_dump())}
        words = words if "--results" in words else [*reading[:2], *words]
    if not results.people:  # These results have no mark, and that rule was then the default.
        instead["--set", "chance_percentile=95.0"] = None
    if command == "report" and fits == out:
        instead["--results", REMADE] = None
    pairs = zip(words[::2], words[1::2], strict=True)
    given = ((flag, instead.get((flag, x), x)) for flag, x in pairs)
    return [command, *(word for flag, x in given if x is not None for word in (flag, x))]

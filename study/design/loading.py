"""Study files: finding one, and following what it extends."""

import os
import re
import unicodedata
from collections.abc import Collection, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from study.design import settings
from study.design.base import Study
from study.design.contrasts import check_contrasts
from study.design.online import anchor_keys
from study.design.sequence import make_way, put_in_sequence
from study.design.wording import stray_placeholders
from study.errors import InputError, pick, suggestion
from study.formats import format_of
from study.registry import DEFAULT_KIND, PARADIGMS

DEFAULT_STUDY = "menghi2021"
_SHIPPED = settings.CONFIG / "studies"
StudyLike = str | os.PathLike[str] | Mapping[str, Any] | Study


def load_study(name: StudyLike = DEFAULT_STUDY, changes: settings.Changes = ()) -> Study:
    """Load and check a study.

    Parameters
    ----------
    name : str, path, mapping or Study
        A shipped study's name, a TOML file, or a mapping with the same keys as such a file.
    changes : mapping, str or list of str
        Settings to change, as ``{"blocks.trials": 25}`` or ``"blocks.trials=25"``.

    Returns
    -------
    Study
        Every function that has a `study` argument takes it.

    Examples
    --------
    >>> subspace.load_study("quick", {"timing.response": 4}).timing.response
    4.0
    """
    source: object
    given = {*settings.nested(str, settings.change_pairs(changes))}
    if isinstance(name, Study):
        source = f"the study {name.name}"
        if not changes:
            return name
        changed = settings.validate(type(name), name.model_dump(), source, changes)
        # It may be a stored session's study, whose own wording is past mending.
        _refuse_placeholders(changed, "--set", known=stray_placeholders(name))
        _check_contrasts(changed, "--set")
        return changed.with_materials(source).with_true_wording(given)
    if isinstance(name, Mapping):
        source, layers = "--study", _layers({"name": "study"} | deepcopy(dict(name)), Path("study"))
    else:
        source = path = _shipped_or_file(name, "--study")
        layers = _layers(_read(path), path)
    kind = [DEFAULT_KIND, *(str(own["kind"]) for _, own in layers if "kind" in own)][-1]
    model = format_of(pick(kind, PARADIGMS, f"{source}: kind")).study
    table: settings.Table = {}
    shipped: settings.Table = {}  # the study as it was before the lab changed it
    keys_given = {key.partition(".")[0] for key, _ in settings.change_pairs(changes)}
    for path, own in layers:
        if not (is_shipped := path.resolve().parent == _SHIPPED.resolve()):
            given.update(settings.nested(str, own))
            keys_given.update(own)
        model.anchor(own, path.resolve().parent)
        anchor_keys(own, path.resolve().parent)
        for key in model.REPLACED_WHOLE:
            _drop_if_replaced(table, own, *key.split("."))
        make_way(table, own, source if path == layers[-1][0] else path)
        table = settings.merged(table, own)
        shipped = dict(table) if is_shipped else shipped
    put_in_sequence(table, source)
    model.read_tables(table, source)
    study = settings.validate(model, table, source, changes)
    if changes and stray_placeholders(study):
        in_file = stray_placeholders(settings.validate(model, table, source))
        _refuse_placeholders(study, "--set", known=in_file)
    _refuse_placeholders(study, source)
    if not _can_answer(study, shipped, own_contrasts="contrasts" in keys_given):
        unasked: settings.Table = {"question": "", "primary": [], "contrasts": {}}
        study = study.model_copy(update={k: unasked[k] for k in unasked.keys() - keys_given})
    _check_contrasts(study, source)
    return study.with_materials(source).with_true_wording(given)


def seeded_study(study: StudyLike, seed: int | None, changes: settings.Changes = ()) -> Study:
    design = load_study(study, changes).runnable()
    return design if seed is None else load_study(design, {"seed": seed})


def _can_answer(study: Study, shipped: settings.Table, own_contrasts: bool) -> bool:
    """Whether it still has the groups that the shipped study's question compares."""
    try:
        if not own_contrasts:
            _check_contrasts(study, "")
    except InputError:
        return False
    return {*shipped.get("arms", ())} <= {cell.arm for cell in study.cells}


def _check_contrasts(study: Study, source: object) -> None:
    """With no design, only the data can tell a slip."""
    if study.contrasts and study.HAS_SESSIONS:
        form = format_of(study.kind)
        row = form.row_for(study) if form.row_for else form.row
        columns = [name for name in row._fields if name != "participant"]
        levels = study.factor_levels()
        levels |= {name: [] for name in (*study.demographics, *columns) if name not in levels}
        check_contrasts(study.contrasts, levels, ["accuracy", *study.rated_items, *columns], source)


def _refuse_placeholders(study: Study, source: object, known: Collection[str] = ()) -> None:
    for problem in stray_placeholders(study):
        if problem not in known:
            raise InputError(f"{source}: {problem}")


def _shipped_or_file(name: str | os.PathLike[str], place: str) -> Path:
    """The TOML file meant by a shipped name or by a path."""
    known = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
    if (file := known.get(str(name).lower(), Path(name))).is_file():
        return file
    if Path(f"{name}.txt").is_file():
        raise InputError(f"{place}: the file was saved as {name}.txt. Rename it to {name}.")
    raise InputError(
        f"{place}: there is no file {name}.{suggestion(str(name), known)} "
        f"Give the path of a TOML file, or one of: {', '.join(known)}."
    )


def _read(path: Path) -> settings.Table:
    # Named after its file unless it says otherwise, so it never shares its base's data folder.
    # The name must fit a folder on any system: "étude (2).toml" gives "etude-2".
    letters = unicodedata.normalize("NFKD", path.stem).encode("ascii", "ignore").decode()
    name = re.sub(r"[^A-Za-z0-9_]+", "-", letters).strip("-_")[:60] or "study"
    return {"name": name} | settings.read_toml(path)


def _layers(
    table: settings.Table, path: Path, later: tuple[Path, ...] = ()
) -> list[tuple[Path, settings.Table]]:
    """The files that a study is made of, from the one that extends no other."""
    if path.resolve() in later:
        raise InputError(f"{path}: extends leads back to this file. Remove the loop.")
    if "extends" not in table:
        return [(path, table)]
    beside = path.parent / (name := str(table.pop("extends")))
    base = _shipped_or_file(beside if beside.is_file() else name, f"{path}: extends")
    return [*_layers(_read(base), base, (*later, path.resolve())), (path, table)]


def _drop_if_replaced(inherited: object, own: object, key: str, *inner: str) -> None:
    if isinstance(inherited, dict) and isinstance(own, dict) and key in own:
        if inner:
            _drop_if_replaced(inherited.get(key), own[key], *inner)
        else:
            inherited.pop(key, None)

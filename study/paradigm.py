"""What a paradigm declares about its studies and its data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from study.analysis_rules import FOR_ANY_STUDY, Rules, Scored
from study.design import settings
from study.design.base import Study
from study.errors import InputError
from study.export.contents import Contents, Described
from study.files import folder_of
from study.formats import DataFormat
from study.reading.dataset import Dataset, Participant
from study.registry import find_part
from study.volumes import Volumes

Ability = TypeVar("Ability")


@dataclass(frozen=True, kw_only=True)
class RecordDeclaration(DataFormat):
    """Besides their format: how its data are scored and exported."""

    score: Callable[[Dataset, Any], Sequence[Scored]]
    export: Callable[[Dataset], Contents]  # It is given data that hold only what may be shared.
    # Of those data and their trials' columns. The last argument asks for them with no recording.
    events: Callable[[Dataset, Any, Volumes, bool], Described | None] | None = None
    has_planned_trials: Callable[[Participant, Any], bool] = lambda person, study: True
    rules: Sequence[str] = ("include_unfinished", "include_with_real")  # those that apply
    check_rules: Callable[[Rules, Any, object], None] = lambda rules, study, source: None
    write_coding_sheet: Callable[[Dataset, Path, Path], int] | None = None
    own_rules: type[Rules] = Rules  # with more settings, or other defaults
    # From a study and its trials' rows: what a participant has won, if it has points.
    winnings: Callable[[Any, Iterable[Any]], dict[str, object]] = lambda study, trials: {}


def records_of(kind: str) -> RecordDeclaration:
    return find_part(RecordDeclaration, kind)


def load_rules(data: Dataset, changes: settings.Changes = ()) -> Rules:
    return rules_for(data.study, data.path if data.on_disk else None, changes)


def exclusions(data: Dataset) -> dict[str, str]:
    """Whom the data's own rules leave out, and why."""
    scored = records_of(data.study.kind).score(data, load_rules(data))
    return {each.participant.id: each.exclusion for each in scored if each.exclusion}


def rules_for(study: Study, data: Path | None, changes: settings.Changes = ()) -> Rules:
    """The shipped rules, then those beside the data, then `--set`."""
    source, records = settings.CONFIG / "analysis.toml", records_of(study.kind)
    table, model = settings.read_toml(source), records.own_rules
    table = {key: value for key, value in table.items() if model.model_fields[key].is_required()}
    if data and (own := folder_of(data) / "analysis.toml").exists():
        source, table = own, settings.merged(table, settings.read_toml(own))
    rules = settings.validate(model, table, source, changes)
    for key, _ in settings.change_pairs(changes):
        if key.partition(".")[0] not in (*records.rules, *FOR_ANY_STUDY):
            raise InputError(f"--set {key}: {study.name} uses only {', '.join(records.rules)}.")
    records.check_rules(rules, study, source)
    return rules


def offered(ability: Ability | None, study: Study, command: str) -> Ability:
    if ability is None:
        raise InputError(
            f"{study.name} is a {study.kind.capitalize()} study, which `subspace {command}` "
            "has nothing for. `subspace report` analyses its data."
        )
    return ability

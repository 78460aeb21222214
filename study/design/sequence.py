"""Changing, adding and ordering phases by name, so that a file need not copy those it inherits."""

import json

from study.design.settings import Table, by_name
from study.errors import InputError, pick, suggestion


def make_way(inherited: Table, own: Table, source: object) -> None:
    """Fit what is inherited to a file's phases, before the two are merged."""
    phases, sequence = own.get("phases"), own.get("sequence")
    if isinstance(phases, list):
        inherited.pop("sequence", None)
        # It is not at fault for lacking those that its base skips.
        if isinstance(skip := inherited.get("skip"), list):
            inherited["skip"] = [name for name in skip if name in [*by_name(phases)]]
    elif isinstance(phases, dict):
        inherited.setdefault("phases", [])
    known = [*by_name(phases if isinstance(phases, list) else inherited.get("phases"))]
    if sequence is not None:
        if not isinstance(sequence, list) or not all(isinstance(n, str) for n in sequence):
            raise InputError(f'{source}: sequence: list the names of phases, as ["consent", ...].')
        inherited["skip"] = []  # Whatever is listed is meant to run.
    run = inherited.get("sequence", known) if sequence is None else sequence
    given = phases if isinstance(phases, dict) else by_name(phases)
    for name in (name for name, phase in given.items() if isinstance(phase, dict)):
        if name not in run:
            raise InputError(
                f"{source}: the phase {name} has no place in the study.{suggestion(name, run)} "
                f"To run it, add it to this line, above the file's first [table]: "
                f"sequence = {json.dumps(run)}"
            )


def put_in_sequence(table: Table, source: object) -> None:
    if "sequence" in table:
        known = by_name(table.get("phases"))
        names = [pick(name, known, f"{source}: sequence") for name in table.pop("sequence")]
        table["phases"] = [known[name] for name in names]

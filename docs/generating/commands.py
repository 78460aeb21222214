"""The commands and their flags."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import typer

from docs.generating.tables import MEANINGS, Row, codes, own_table, shared_rows, table
from subspace import cli


def commands() -> Iterator[str]:
    heads, known = ("Flag", "Default", "Meaning"), typer.main.get_command(cli._app()).commands
    flags = {name: [_flag(each) for each in command.params] for name, command in known.items()}
    shared = shared_rows(flags.values())
    yield MEANINGS["pages"]["commands"]
    yield from ("## Shared flags", table(heads, shared))
    for group, names in groupby(known, lambda name: known[name].rich_help_panel):
        yield f"## {group}"
        for name in names:
            yield from (f"### subspace {name}", known[name].help)
            yield from own_table(heads, flags[name], shared, "[Shared flags](#shared-flags)")


def _flag(flag: Any) -> Row:
    if flag.param_type_name == "argument":
        return codes((flag.metavar or flag.name.upper()).split("|")), "required", flag.help
    names = [*flag.opts, *flag.secondary_opts]
    if flag.metavar and not flag.is_flag:
        names = [f"{name} {flag.metavar}" for name in names]
    if isinstance(flag.show_default, str):
        default = flag.show_default.replace("<", "&lt;")
    elif flag.default in (None, "") or flag.default is False:
        default = ""
    elif flag.is_flag:
        default = codes(flag.opts)
    else:
        default = f"`{flag.default.as_posix() if isinstance(flag.default, Path) else flag.default}`"
    return codes(names), default, flag.help

"""The `subspace` command."""

import atexit
import gc
import sys
from functools import cache
from typing import Any

import typer

from study.errors import InputError
from subspace.commands import data, models, planning, serve, sessions

_PANELS: dict[str, tuple[Any, ...]] = {
    "Start here": (models.demo,),
    "Collect data": (
        *(sessions.check, sessions.run, serve.serve, sessions.status, sessions.pay),
        *(data.collect, data.withdraw, data.cohort, data.import_),
    ),
    "Model and report": (models.simulate, models.fit, models.infer, models.report, data.export),
    "Plan a study": (planning.design, planning.recover, planning.power),
}


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"Subspace Lab {version('subspace-lab')}")
        raise typer.Exit


def _subspace(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version and exit."
    ),
) -> None:
    """Run, model and report experiments on transfer of learning."""


def _app() -> typer.Typer:
    app = typer.Typer(callback=_subspace, no_args_is_help=True, add_completion=False)
    for panel, commands in _PANELS.items():
        for command in commands:
            app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)
    return app


@cache
def _commands() -> Any:
    """With bare switches: Typer would list "--pilot <bool>", as if it took a value."""
    group: Any = typer.main.get_command(_app())
    for command in (group, *group.commands.values()):
        for parameter in command.get_params(typer.Context(command)):
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
    return group


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(200_000)  # Searching the libraries' many objects took a sixth of a report.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # Windows pipes cannot encode every character.
            stream.reconfigure(errors="replace")
    try:
        _commands()(arguments, prog_name="subspace")
    except InputError as error:
        _refuse(error.with_flags + _saved_draft(error))
    except OSError as error:
        place = error.filename2 or error.filename or "A file"
        _refuse(
            f"{place}: {error.strerror or error}. Check the path, that no other program has it "
            "open, and that the disk has room."
        )


def _saved_draft(error: InputError) -> str:
    """Beside the data, unless they are read-only or an earlier draft is being worked on there."""
    if not (place := getattr(error, "place", None)):
        return ""
    try:
        with place.open("x", encoding="utf-8") as file:
            file.write(getattr(error, "draft", ""))
    except OSError:
        return ""
    return f"\nThis draft is saved as {place}."


def _refuse(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    raise SystemExit(2)


def launch(command: str) -> None:
    """For the scripts that stand for one command each."""
    main([command, *sys.argv[1:]])

"""The commands that run sessions, in a booth or online, and keep track of them."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from study.errors import InputError
from subspace import options
from subspace.terminal import say


def check(
    study: options.Study = "menghi2021",
    monitor: options.Monitor = "default",
    screen: int | None = Option(
        None,
        min=0,
        help="Which screen, counted from 0. It is saved in the profile.",
        show_default="the profile's",
    ),
) -> None:
    """Test this computer's screen, sizes and keyboard, and save its monitor profile."""
    from experiment.rig.check import check_rig
    from experiment.rig.monitor import load_profile, save_profile
    from experiment.session.launch import require_a_screen
    from experiment.session.live import Stopped
    from study.design.loading import load_study

    design = load_study(study).runnable()
    require_a_screen()
    profile = load_profile(monitor, may_be_new=True)
    if screen is not None:
        profile = profile.model_copy(update={"screen": screen})
    try:
        checked = check_rig(design, profile)
    except Stopped as stopped:
        say(f"The check was stopped, and nothing was saved: {stopped}.")
        raise Exit(1) from None
    path = save_profile(checked.profile, monitor)
    say(*checked.findings, *(f"Problem: {problem}" for problem in checked.problems))
    if checked.problems:
        say(f"The sizes are saved in {path}. Real sessions are refused until the check passes.")
        raise Exit(1)
    say(f"This computer is ready. Its profile is saved in {path}.")


def run(
    context: Context,
    study: options.Study = "menghi2021",
    participant: str | None = Option(
        None, help="The participant's ID.", show_default="the next number"
    ),
    data: options.NewData = None,
    condition: str | None = Option(
        None, help="A cell's name or number.", show_default="balanced, at random"
    ),
    booth: options.Booth = "",
    monitor: options.Monitor = "default",
    resume: bool = Option(False, "--resume", help="Go on with an unfinished session."),
    session: int = Option(1, min=1, help="Which of the participant's sessions to begin."),
    pilot: bool = Option(
        False, "--pilot", help="Try the study in a window. Its data are kept apart."
    ),
    copy_to: Path | None = Option(None, help="A second folder that gets a copy."),
    override_rig: str | None = Option(
        None, metavar="REASON", help="Run although the rig fails; this is recorded."
    ),
    override_gap: str | None = Option(
        None, metavar="REASON", help="Begin a session too early or too late; this is recorded."
    ),
    simulate: str | None = Option(
        None, metavar="MODEL", help="Let a learner take part, with no screen."
    ),
    seed: options.StudySeed = None,
    changes: options.Changes = None,
) -> None:
    """Run one participant's session. With no arguments, a dialog asks what to do."""
    flags = dict(locals())
    from subspace.commands import running

    context = flags.pop("context")
    given = any(context.get_parameter_source(name).name != "DEFAULT" for name in flags)
    running.report(running.from_flags(flags) if given else running.from_dialog(flags))


def status(
    data: options.Data = None,
    study: options.StudyOfData = None,
    per_cell: int | None = Option(
        None,
        min=1,
        help="How many each cell needs.",
        show_default="the study's participants_per_cell",
    ),
    platform_ids: bool = Option(
        False, "--platform-ids", help="Also show online participants' Prolific IDs."
    ),
    links: bool = Option(
        False, "--links", help="Only list the links of online participants who are to come back."
    ),
    approve: bool = Option(
        False, "--approve", help="Only list the Prolific IDs of those who finished, to paste."
    ),
    watch: bool = Option(False, "--watch", help="Keep it up to date, until Ctrl-C."),
) -> None:
    """Show who is playing, who is finished, what is owed, and which places are left."""
    from subspace.commands.status import keep_watching, show, show_approvals, show_links
    from subspace.work.overview import data_or_served, overview

    if approve and watch:
        raise InputError("--approve lists the IDs once. Leave out --watch.")
    if links and (approve or watch):
        raise InputError("--links lists the links once. Leave out --approve and --watch.")
    look = partial(overview, data_or_served(data, study), study, per_cell)
    if approve:
        show_approvals(look())
    elif links:
        show_links(look())
    elif watch:
        keep_watching(look, platform_ids)
    else:
        show(look(), platform_ids)


def pay(
    data: Path | None = Option(
        None, help="The server's data folder.", show_default="the one data set under data/"
    ),
    paid: Annotated[
        list[int] | None, Option(metavar="N", help="Only mark this round as paid.")
    ] = None,
    again: int | None = Option(None, metavar="N", help="Only write this unpaid round again."),
    already_paid: Annotated[
        list[str] | None,
        Option(metavar="WHO", help="Who was paid in no round: all, none, IDs or a file."),
    ] = None,
) -> None:
    """List the online bonuses that are owed, each once, as Prolific takes them."""
    from subspace.commands.pay import settle

    settle(data, paid or [], again, already_paid or [])

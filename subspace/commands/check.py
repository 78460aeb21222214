from typer import Exit, Option

from subspace import options
from subspace.terminal import say


def command(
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
    say("\n".join([*checked.findings, *(f"Problem: {problem}" for problem in checked.problems)]))
    if checked.problems:
        say(f"The sizes are saved in {path}. Real sessions are refused until the check passes.")
        raise Exit(1)
    say(f"This computer is ready. Its profile is saved in {path}.")

from typer import Exit

from subspace import options
from subspace.terminal import say


def command(study: options.Study = "menghi2021", monitor: options.Monitor = "default") -> None:
    """Test this computer's screen, sizes and keyboard, and save its monitor profile."""
    from experiment.rig.check import check_rig
    from experiment.rig.monitor import load_profile, save_profile
    from experiment.session.launch import require_a_screen
    from experiment.session.live import Stopped
    from study.design.loading import load_study

    design = load_study(study).runnable()
    require_a_screen()
    try:
        checked = check_rig(design, load_profile(monitor, may_be_new=True))
    except Stopped:
        say("The check was stopped, and nothing was saved.")
        raise Exit(1) from None
    path = save_profile(checked.profile, monitor)
    say("\n".join([*checked.findings, *(f"Problem: {problem}" for problem in checked.problems)]))
    if checked.problems:
        say(f"The sizes are saved in {path}. Real sessions are refused until the check passes.")
        raise Exit(1)
    say(f"This computer is ready. Its profile is saved in {path}.")

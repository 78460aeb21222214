"""Each shipped study that needs no hardware, with all its phases but few and brisk trials."""

from pathlib import Path

_TIMING = "[timing]\nfixation = 0.02\nconfirmation = 0.02\nfeedback = 0.02\n"
_MAPS = _TIMING + "response = 1\n[breaks]\nshort = 0.2\n[blocks]\nper_phase = 2\ntrials = 3\n"
_UNHURRIED = _TIMING + "response = 60\n[breaks]\nshort = 0.2\n[blocks]\nper_phase = 1\ntrials = 2\n"
_BUTTONS = """skip = ["consent", "debrief"]
breaks.short = 0.2
practice.trials = 1
timing = { fixation = 0.1, response = 60, feedback = 0.4 }
"""
_FOUR_WAY = """keys.options = ["d", ";", "+", "1"] # The last two are pressed on the keypad.
blocks = { per_phase = 2, trials = 2 }
phases.watching = { trials_per_block = 2, timing.response = 0.4 }
phases.reversal = { blocks = 1, reversals = [1] }
"""
SHORT = dict.fromkeys(
    ("angles", "curriculum", "interleaved", "pictures", "quick", "retest", "rings"), _MAPS
) | {
    "menghi2021": f"skip = []\n{_MAPS}",
    "probes": _MAPS.replace("2\ntrials = 3", "1\ntrials = 49"),
    "weather": _MAPS,
    "gratings": _UNHURRIED.replace("per_phase = 1", "per_phase = 2"),
    "two-days": _MAPS,
    "forewarned": f'skip = ["consent"]\n{_UNHURRIED}',
    "carry-over": f'skip = ["consent"]\npractice.trials = 1\n{_UNHURRIED}',
    "four-way": _BUTTONS + _FOUR_WAY,
    "bandit": _BUTTONS + "blocks = { per_phase = 2, trials = 3 }",
    "klein4": f"{_TIMING}[learning]\ninstances = 1\nmax_blocks = 2\n",
}
# Those that test_played_everywhere.py plays, each with a trial at which it is killed.
KILLED_AT = {"four-way": 5, "bandit": 3, "gratings": 2, "forewarned": 4, "carry-over": 6}


def with_gap(file, at_least, at_most="1 hour"):
    gap = f'phases.overnight = {{ at_least = "{at_least}", at_most = "{at_most}" }}'
    Path(file).write_text(f'extends = "two-days"\n{gap}\n{SHORT["two-days"]}', encoding="utf-8")
    return Path(file).absolute()


def short_study(name, changes=None):
    file = Path(f"short-{name}.toml").absolute()
    file.write_text(
        f'extends = "{name}"\n{SHORT[name] if changes is None else changes}', encoding="utf-8"
    )
    return file

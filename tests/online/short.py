"""Each shipped study that needs no hardware, with all its phases but few and brisk trials."""

import re
from pathlib import Path

from study.design.settings import CONFIG

_TIMING = "[timing]\nfixation = 0.02\nconfirmation = 0.02\nfeedback = 0.02\n"
_MAPS = _TIMING + "response = 1\n[breaks]\nshort = 0.2\n[blocks]\nper_phase = 2\ntrials = 3\n"
_UNHURRIED = _TIMING + "response = 60\n[breaks]\nshort = 0.2\n[blocks]\nper_phase = 1\ntrials = 2\n"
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
    "klein4": f"{_TIMING}[learning]\ninstances = 1\nmax_blocks = 2\n",
}
# Those that test_played_everywhere.py plays, each with a trial at which it is killed.
KILLED_AT = {"four-way": 5, "bandit": 3, "gratings": 2, "forewarned": 4, "carry-over": 6}
# Where a phase has to change, the whole file is rewritten: each pattern, and what takes its place.
REWRITTEN = {
    "four-way": {
        r'"f", "j", "k"': '";", "+", "1"',  # The last two are pressed on the keypad.
        r"per_phase = 3, trials = 48": "per_phase = 2, trials = 2",
        r"= 16": "= 2\ntiming.response = 0.4",
        r"blocks = 2": "blocks = 1",
        r"\[24\]": "[1]",
        r"short = 12": "short = 0.2",
        r"practice.trials = 8": "practice.trials = 1",
        r"timing.response = 3.0": "timing = { fixation = 0.1, response = 60, feedback = 0.4 }",
    },
    "bandit": {
        r"per_phase = 3, trials = 50": "per_phase = 2, trials = 3",
        r"short = 12": "short = 0.2",
        r"\ntrials = 3": "\ntrials = 1",
        r"0.5, response = 4.0(.*)1.5": r"0.1, response = 60\g<1>0.4",
    },
}


def with_gap(file, at_least, at_most="1 hour"):
    """A file has to list every phase to change one, so this is the whole of `two-days`."""
    text = (CONFIG / "studies" / "two-days.toml").read_text(encoding="utf-8")
    text = text.replace("18 hours", at_least).replace("36 hours", at_most)
    Path(file).write_text(text.replace("[breaks]\nshort = 12\n", _MAPS), encoding="utf-8")
    return Path(file).absolute()


def short_study(name, changes=None):
    file = Path(f"short-{name}.toml").absolute()
    if name in REWRITTEN and changes is None:
        text = (CONFIG / "studies" / f"{name}.toml").read_text(encoding="utf-8")
        for pattern, instead in REWRITTEN[name].items():
            text, count = re.subn(pattern, instead, text)
            assert count, pattern
        file.write_text(text, encoding="utf-8")
        return file
    file.write_text(
        f'extends = "{name}"\n{SHORT[name] if changes is None else changes}', encoding="utf-8"
    )
    return file

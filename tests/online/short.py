"""Each shipped study that needs no hardware, with all its phases but few and brisk trials."""

from pathlib import Path

from study.design.settings import CONFIG

_TIMING = "[timing]\nfixation = 0.02\nconfirmation = 0.02\nfeedback = 0.02\n"
_MAPS = _TIMING + "response = 1\n[breaks]\nshort = 0.2\n[blocks]\nper_phase = 2\ntrials = 3\n"
SHORT = dict.fromkeys(
    ("angles", "curriculum", "interleaved", "pictures", "quick", "retest", "rings"), _MAPS
) | {
    "menghi2021": f"skip = []\n{_MAPS}",
    "probes": _MAPS.replace("2\ntrials = 3", "1\ntrials = 49"),
    "weather": _MAPS,
    "gratings": _MAPS,
    "two-days": _MAPS,
    "klein4": f"{_TIMING}[learning]\ninstances = 1\nmax_blocks = 2\n",
}


def with_gap(file, at_least, at_most="1 hour"):
    """A file has to list every phase to change one, so this is the whole of `two-days`."""
    text = (CONFIG / "studies" / "two-days.toml").read_text(encoding="utf-8")
    text = text.replace("18 hours", at_least).replace("36 hours", at_most)
    Path(file).write_text(text.replace("[breaks]\nshort = 12\n", _MAPS), encoding="utf-8")
    return Path(file).absolute()


def short_study(name, changes=None):
    file = Path(f"short-{name}.toml").absolute()
    file.write_text(
        f'extends = "{name}"\n{SHORT[name] if changes is None else changes}', encoding="utf-8"
    )
    return file

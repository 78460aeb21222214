"""Monitor profiles: a booth's screen, keyboard and recording equipment."""

import json
import os
import re
from pathlib import Path
from typing import Literal

from platformdirs import user_config_path
from pydantic import Field

from study.design.settings import CONFIG, Settings, read_toml, validate
from study.errors import InputError, suggestion
from study.files import replace_file

_SHIPPED = CONFIG / "monitors" / "default.toml"
_GEOMETRY = ("width_cm", "distance_cm", "width_px", "height_px")


class Profile(Settings):
    width_cm: float = Field(ge=5, le=1000)
    distance_cm: float = Field(ge=10, le=1000)
    width_px: int = Field(ge=320)
    height_px: int = Field(ge=240)
    screen: int = Field(ge=0)
    keyboard: Literal["auto", "ptb", "iohub"]
    max_jitter_ms: float = Field(gt=0, le=5)
    photodiode: Literal["off", "top-left", "top-right", "bottom-left", "bottom-right"]
    marker_port: str
    marker_baud: int = Field(ge=300)
    checked: str = ""  # when, or by what
    refresh_hz: float | None = Field(default=None, gt=0)  # as measured then


def settings_folder() -> Path:
    root = os.environ.get("SUBSPACE_HOME") or user_config_path("subspace-lab", appauthor=False)
    return Path(root)


def saved_profiles() -> Path:
    return settings_folder() / "monitors"


def profile_path(name: str) -> Path:
    """A name with no ending is one of this computer's saved profiles."""
    if name.lower().endswith(".toml"):
        return Path(name)
    if not re.fullmatch(r"\w[\w .-]{0,59}", name):
        raise InputError(f"--monitor {name!r}: give a plain name, or the path of a .toml file.")
    return saved_profiles() / f"{name.casefold()}.toml"


def load_profile(name: str, *, may_be_new: bool = False) -> Profile:
    path, defaults = profile_path(name), read_toml(_SHIPPED)
    if path.exists():
        own = read_toml(path)
        for key in (key for key in _GEOMETRY if key not in own):
            del defaults[key]  # The example's sizes are no guess at another screen's.
        return validate(Profile, defaults | own, path)
    if name.casefold() != "default":
        if measured := _from_monitor_center(name):
            return validate(Profile, defaults | measured, f"Monitor Center's {name}")
        if not may_be_new:
            known = [saved.stem for saved in saved_profiles().glob("*.toml")]
            raise InputError(
                f"--monitor: there is no profile {name}.{suggestion(name, known)} "
                f"Make it with `subspace check --monitor {name}`."
            )
    return validate(Profile, defaults, _SHIPPED)


def _from_monitor_center(name: str) -> dict[str, object]:
    from psychopy import monitors

    if name not in monitors.getAllMonitors():
        return {}
    monitor = monitors.Monitor(name, autoLog=False)
    width_px, height_px = monitor.getSizePix() or (None, None)
    sizes = (monitor.getWidth(), monitor.getDistance(), width_px, height_px)
    return {key: size for key, size in zip(_GEOMETRY, sizes, strict=True) if size is not None} | {
        # testMonitor comes with PsychoPy, and describes nobody's screen.
        "checked": "" if name == "testMonitor" else "in PsychoPy's Monitor Center"
    }


def save_profile(profile: Profile, name: str) -> Path:
    path = profile_path(name)
    settings = profile.model_dump(exclude_none=True)
    lines = [
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, "".join(["# Made by `subspace check`.\n", *lines]).encode())
    return path

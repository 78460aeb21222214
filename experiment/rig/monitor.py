"""Monitor profiles: a booth's screen, keyboard and recording equipment."""

import json
import re
from pathlib import Path
from typing import Literal

from pydantic import Field

from study.design.settings import CONFIG, Settings, read_toml, validate
from study.errors import InputError, suggestion
from study.files import place_for_edited, read_text, replace_file, settings_folder

_SHIPPED = CONFIG / "monitors" / "default.toml"
_GEOMETRY = ("width_cm", "distance_cm", "width_px", "height_px")
_HEADING = "# Made by `subspace check`.\n"


class Profile(Settings):
    width_cm: float = Field(ge=5, le=1000)
    distance_cm: float = Field(ge=10, le=1000)
    width_px: int = Field(ge=320)
    height_px: int = Field(ge=240)
    screen: int = Field(ge=0)
    keyboard: Literal["auto", "ptb", "iohub"]
    warn_jitter_ms: float = Field(default=0.2, gt=0, le=5)
    max_jitter_ms: float = Field(gt=0, le=5)
    photodiode: Literal["off", "top-left", "top-right", "bottom-left", "bottom-right"]
    marker_port: str
    marker_box: Literal["auto", "byte", "cedrus"] = "auto"
    marker_baud: int = Field(ge=300)
    marker_pulse_ms: float = Field(default=10, ge=0, le=1000)
    marker_stream: str = Field(default="", pattern=r"^[A-Za-z0-9_ -]{0,60}$")
    checked: str = ""  # when, or by what
    refresh_hz: float | None = Field(default=None, gt=0)  # as measured then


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
        if _has_the_first_jitter_limit(path, own):
            del own["max_jitter_ms"]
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


def _has_the_first_jitter_limit(path: Path, own: dict[str, object]) -> bool:
    """`check` once saved 0.2 ms, which nobody chose and few screens meet. It now only warns."""
    unchanged = own.get("max_jitter_ms") == 0.2 and "warn_jitter_ms" not in own
    return unchanged and read_text(path).startswith(_HEADING)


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
    """A profile that someone wrote or annotated by hand is first copied aside."""
    path = profile_path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_file() and read_text(path) != _written(read_toml(path)):
        theirs = path.read_bytes()
        replace_file(place_for_edited(path, theirs), theirs)
    replace_file(path, _written(profile.model_dump(exclude_none=True)).encode())
    return path


def _written(settings: dict[str, object]) -> str:
    values = {key: json.dumps(value, ensure_ascii=False) for key, value in settings.items()}
    return _HEADING + "".join(f"{key} = {value}\n" for key, value in values.items())

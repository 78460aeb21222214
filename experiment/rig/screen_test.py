"""Whether a screen is fit for a real session."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median, stdev

from experiment.rig.monitor import Profile
from study.scenes.grating import PIXELS_A_CYCLE

_GOOD_FLIPS = 50
_MOST_FLIPS = 400
_PLAUSIBLE_HZ = (29, 520)
_STAMP_NOISE = 0.002  # seconds by which a time stamp may stray, however fast the screen


@dataclass(frozen=True)
class Refresh:
    hz: float | None  # None if flips do not wait for the screen
    jitter_ms: float


def measure_refresh(
    flip: Callable[[], float], sleep: Callable[[float], None], max_jitter_ms: float
) -> Refresh:
    """Look for 50 flips in a row within 20% of their median, and steady, as Psychtoolbox does.

    The search ends once their SD is within `max_jitter_ms`, and otherwise gives the steadiest.
    Every other flip is asked for late. A screen that sets the pace hides that, and a computer that
    merely draws at a steady speed does not.
    """
    warm_up = [flip() for _ in range(11)]
    rough = median(b - a for a, b in pairwise(warm_up))
    last, intervals = warm_up[-1], []
    best = Refresh(None, float("inf"))
    for count in range(_MOST_FLIPS):
        if count % 2:
            sleep(rough / 2)
        time = flip()
        intervals.append(time - last)
        last = time
        if len(intervals) < _GOOD_FLIPS:
            continue
        recent = intervals[-_GOOD_FLIPS:]
        usual, jitter_ms = median(recent), stdev(recent) * 1000
        slack = max(0.2 * usual, min(_STAMP_NOISE, 0.4 * usual))
        regular = all(abs(interval - usual) <= slack for interval in recent)
        paced = abs(median(recent[::2]) - median(recent[1::2])) <= 0.1 * usual
        plausible = _PLAUSIBLE_HZ[0] * usual <= 1 <= _PLAUSIBLE_HZ[1] * usual
        hz = 1 / fmean(recent) if regular and paced and plausible else None
        if (hz is None, jitter_ms) < (best.hz is None, best.jitter_ms):
            best = Refresh(hz, jitter_ms)
        if hz and jitter_ms <= max_jitter_ms:
            break
    return best


def refresh_problems(profile: Profile, refresh: Refresh) -> list[str]:
    if refresh.hz is None:
        return [
            "No steady refresh rate could be measured. Turn vertical sync on and variable refresh "
            "off in the graphics driver, and do not use a remote desktop."
        ]
    problems = []
    if refresh.jitter_ms > profile.max_jitter_ms:
        problems.append(
            f"Frame lengths vary by {refresh.jitter_ms:.2f} ms (SD), and the limit is "
            f"{profile.max_jitter_ms:g} ms. Close other programs and unplug other screens."
        )
    if profile.refresh_hz and abs(refresh.hz / profile.refresh_hz - 1) > 0.02:
        problems.append(
            f"The screen runs at {refresh.hz:.1f} Hz, but was checked at "
            f"{profile.refresh_hz:.1f} Hz. Set it back, or run `subspace check` again."
        )
    return problems


def refresh_warnings(profile: Profile, refresh: Refresh) -> list[str]:
    """PsychoPy reads the clock after a flip returns, so its stamps waver more than the screen."""
    if refresh.hz and profile.warn_jitter_ms < refresh.jitter_ms <= profile.max_jitter_ms:
        return [
            f"Frame lengths vary by {refresh.jitter_ms:.2f} ms (SD), which is over "
            f"{profile.warn_jitter_ms:g} ms. If single milliseconds matter, use a photodiode."
        ]
    return []


def missing_screen(profile: Profile, screens: int) -> list[str]:
    if profile.screen < screens:
        return []
    found = "only screen 0" if screens == 1 else f"screens 0 to {screens - 1}"
    return [
        f"Screen {profile.screen} is not connected: this computer has {found}. Switch it on and "
        "extend the desktop to it, or choose another with `subspace check --screen 0`."
    ]


def too_coarse(profile: Profile, least_degree_px: float) -> list[str]:
    degree_px = math.radians(profile.distance_cm) * profile.width_px / profile.width_cm
    if degree_px >= least_degree_px:
        return []
    farther = math.ceil(profile.distance_cm * least_degree_px / degree_px)
    return [
        f"The finest grating needs {least_degree_px:.3g} pixels a degree, and this screen has "
        f"{degree_px:.1f}. Keep stimuli.frequency below {degree_px / PIXELS_A_CYCLE:.3g}, or seat "
        f"people at least {farther} cm away and run `subspace check` again."
    ]


def size_problems(profile: Profile, screen_px: tuple[int, int]) -> list[str]:
    if screen_px == (profile.width_px, profile.height_px):
        return []
    return [
        f"The screen has {screen_px[0]} × {screen_px[1]} pixels, but its profile has "
        f"{profile.width_px} × {profile.height_px}, so sizes in degrees would be wrong. "
        "Set the resolution back, or run `subspace check`."
    ]

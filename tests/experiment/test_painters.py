"""The preview's painter against the real window's pixels."""

import pickle
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter

from analysis.preview.painter import Painter
from experiment.paradigm import sessions_of
from experiment.walkthrough import storyboard_of
from study.design.loading import load_study
from study.scenes.screens import Choosing, Marking, TrialScreen, Typing
from study.typesetting.legibility import typesetter_for
from tests.experiment.booth import PIXELS_PER_DEGREE

SIZE = (800, 600)  # of a pilot's window
NEAR = (3, 3, 1)
FILLED_IN = [
    Typing("Why?", "Type.", "Because of\nthe pies", 12),
    Typing("How old?", "A number.", "170", 3, range=(18, 99), refused=True),
    Choosing("Which?", "Pick.", ("One", "Two", "Three"), chosen=1),
    Choosing("Which?", "Pick.", tuple("abcdefgh"), chosen=7),
    Marking("When?", "Mark.", ("At the start", "Never"), mark=30),
]
# One window shows them all, so they have its background.
GRATINGS = {"extends": "gratings", "name": "gratings", "colours": {"background": "#505050"}}
LINES = GRATINGS | {"name": "lines", "stimuli": {"shape": "line", "length": [0.5, 3.5]}}
PHASES = {
    "curriculum": ("instructions", "test"),
    "interleaved": ("mixed",),
    "gratings": ("sorting",),
    "lines": ("sorting",),
    "klein4": ("learning",),
    "pictures": ("weather",),
    "weather": ("test",),
}


def screens_of(study):
    *_, shown = storyboard_of(study, typesetter_for(study).pages).values()
    return [each.screen for each in shown if each.phase in PHASES[study.name]]


def agree(one, other):
    """Whether each pixel's colour lies between those that the other image has within a pixel.

    They smooth edges differently: one may spread a thin line over two pixels, at half its contrast.
    """
    ranges = [
        (each, maximum_filter(each, NEAR), minimum_filter(each, NEAR)) for each in (one, other)
    ]
    for (own, own_high, own_low), (_, high, low) in (ranges, ranges[::-1]):
        if (np.maximum(own - high, low - own) > 0.6 * (own_high - own_low) + 10).any():
            return False
    return True


def pixels(painter, parts):
    return np.array(painter.paint(parts, SIZE), np.int16)[..., :3]


def test_the_preview_paints_what_the_window_shows(booth):
    given = [{"gratings": GRATINGS, "lines": LINES}.get(name, name) for name in PHASES]
    studies = [(study, screens_of(study)) for study in map(load_study, given)]
    studies[0][1].extend(FILLED_IN)
    Path("screens.pickle").write_bytes(pickle.dumps(studies))
    booth.start(program=[Path(__file__).with_name("photographs.py")])
    booth.ends_with(0)
    for study, screens in studies:
        scenery = sessions_of(study.kind).scenery(study)
        painter = Painter(study, scenery, typesetter_for(study), PIXELS_PER_DEGREE / SIZE[1])
        assert sum(isinstance(screen, TrialScreen) for screen in screens) >= 4
        for number, screen in enumerate(screens):
            with Image.open(f"{study.name}-{number}.bmp") as file:
                real, parts = np.array(file, np.int16), painter.parts(screen)
            assert agree(pixels(painter, parts), real), screen
            assert not agree(pixels(painter, parts[1:]), real), "a missing part would go unseen"


def test_the_ruler_keeps_its_length_on_a_retina_screen(booth):
    script = """
from experiment.rig.monitor import load_profile
from experiment.window.display import _open_window
from experiment.window.painter import Painter
from study.design.loading import load_study
from study.scenes.screens import Typing
study, profile = load_study("quick"), load_profile("default")
window = _open_window(study, profile, windowed=True)
for window.useRetina in (False, True):
    painter = Painter(window, study, "off")
    ends = painter.parts(Typing("", "", ruler_cm=10))[-1].verticesPix[:, 0]
    print(f"{(ends.max() - ends.min()) * profile.width_cm / profile.width_px:.1f} cm")
"""
    booth.start(program=["-c", script])
    assert booth.ends_with(0).count("10.0 cm") == 2

"""A screenshot's grating is the one that its row tells of, in the window and in Chromium."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy.optimize import minimize

from analysis.preview.painter import Painter
from study.category.scenery import scenery
from study.category.screens import Stimulus
from study.design.loading import load_study
from study.typesetting.legibility import typesetter_for
from tests.experiment.booth import PIXELS_PER_DEGREE
from tests.experiment.test_played_everywhere import InTheBooth
from tests.helpers import rows_of, trial_file
from tests.online.served import Server
from tests.online.short import short_study

# Contrast is a third feature, and the stripes are up to the finest that the booth allows.
THREE_FEATURES = """
skip = ["consent", "instructions", "debrief"]
map_orders = [["Any"]]
contrasts = {}
primary = []
blocks = { per_phase = 1, trials = 5 }
timing = { fixation = 0.02, response = 60, confirmation = 0.02, feedback = 0.02 }
stimuli = { frequency = [1, 9.4], angle = [5, 175], contrast = [0.2, 1], levels = 4 }
maps.Any = { kind = "linear", subspace = "a", weights = [1, 0, 0], threshold = 5, gain = 9 }
"""
SD_DEG, MEAN, GAMMA = 8 / 6, 128, 2.2
PILOTS_CARD_PX = 324


def measured(screenshot, degree_px):
    """Frequency, angle and contrast, from the peak of the light's Fourier transform."""
    half, (down, across) = int(4 * degree_px), np.array(screenshot.shape[:2]) // 2
    pixels = screenshot[down - half : down + half, across - half : across + half, 1]
    light = (pixels[::-1] / MEAN) ** GAMMA - 1
    x, steps = (np.arange(-half, half) + 0.5) / degree_px, np.fft.fftfreq(2 * half, 1 / degree_px)

    def strength(wave):
        up, right = (np.exp(-2j * np.pi * each * x) for each in wave)
        return 2 * abs(up @ light @ right) / (2 * np.pi * (SD_DEG * degree_px) ** 2)

    start = steps[[*np.unravel_index(abs(np.fft.fft2(light)).argmax(), light.shape)]]
    up, right = wave = minimize(lambda wave: -strength(wave), start).x
    inside = 1 - np.exp(-4.5)  # the share of the window that is within the disc
    return np.hypot(*wave), np.degrees(np.arctan2(-right, up)) % 180, strength(wave) / inside


def assert_as_their_rows(screenshots, degree_px, participant):
    rows = rows_of(trial_file("data", participant))
    assert len(rows) == len(screenshots) == 5
    for row, screenshot in zip(rows, screenshots, strict=True):
        frequency, angle, contrast = measured(screenshot, degree_px)
        assert frequency == pytest.approx(float(row["u1"]), rel=0.002)
        assert angle == pytest.approx(float(row["u2"]), abs=0.1)
        # Half of one 8-bit step, below which the window's faint rim is lost.
        assert contrast == pytest.approx(float(row["u3"]), abs=GAMMA / MEAN / 2)


def test_in_the_window(booth):
    class Photographer(InTheBooth):
        def _photograph(self, screen):
            if isinstance(screen, Stimulus):
                booth.until(lambda: np.ptp(booth.look()[350:370, 500:520]) > 5)
                seen[screen] = booth.look()

    seen, study = {}, short_study("gratings", THREE_FEATURES)
    Photographer(booth, study).play("--study", study, "--pilot")
    assert_as_their_rows([*seen.values()], PIXELS_PER_DEGREE, "001")
    own = load_study(study)
    preview = Painter(own, scenery(own), typesetter_for(own), PIXELS_PER_DEGREE / 600)
    for screen, real in seen.items():
        painted = np.array(preview.paint(preview.parts(screen), (800, 600)), int)[..., :3]
        assert abs(painted - real[84:-84, 112:-112]).max() <= 1


@pytest.mark.slow
def test_in_chromium(browser):
    from tests.online.visitor import Visitor

    with Server("data", short_study("gratings", THREE_FEATURES), "--pilot") as server:
        # With an odd size or a fractional zoom, the middle lies within a pixel.
        for name, size, zoom in (("even", (1366, 768), 1), ("odd", (1365, 767), 1.25)):
            address, seen = f"{server.address}?participant={name}", []
            with Visitor(browser, address, size, device_scale_factor=zoom) as visitor:
                for order in range(1, 6):
                    visitor.play(lambda now, order=order: now.get("trial") == order and now["keys"])
                    seen.append(np.array(Image.open(io.BytesIO(visitor.page.screenshot()))))
                visitor.play()
            assert_as_their_rows(seen, zoom * PILOTS_CARD_PX / 8.56 * 60 * np.radians(1), name)


@pytest.mark.slow
def test_a_screen_that_is_too_coarse_is_turned_away_online(browser):
    from tests.online.visitor import Visitor

    study = short_study("gratings", THREE_FEATURES.replace("9.4", "11"))
    with (
        Server("data", study) as server,
        Visitor(browser, f"{server.address}?participant=P") as visitor,
    ):
        assert "Back" in visitor.play("cannot show the study's fine stripes", 60)["buttons"]

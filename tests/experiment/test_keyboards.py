"""The keypad, and the faults of other systems, brought about in a real window under Xvfb."""

from tests.helpers import rows_of, trial_file

PILOT = ("run", "--study", "quick", "--pilot", "--participant", "001", "--data", "data")
KEYPAD_1, KEYPAD_2 = 87, 88  # X11's codes for the keys themselves, whatever Num Lock makes them

# What PsychoPy leaves on macOS 13, and what the keyboard does on a Mac that forbids it.
OLD_MAC = """
from types import SimpleNamespace
from psychopy.visual.backends.pygletbackend import PygletBackend
from experiment.window.keys import IohubKeys
from subspace.cli import main

start = PygletBackend.__init__

def start_with_no_display_link(self, *arguments, **options):
    start(self, *arguments, **options)
    self.refreshEventHandlerMacOS = SimpleNamespace(frameLock=None)

PygletBackend.__init__ = start_with_no_display_link
IohubKeys.presses = lambda self: []
main()
"""


def test_the_keypad_counts_with_num_lock_off_or_on(booth):
    booth.start(*PILOT, "--set", 'keys.options=["1", "2"]', "--set", "timing.response=9")
    for key in (KEYPAD_1, "2", "space", "space"):
        booth.turn(key)
    booth.answer(KEYPAD_2), booth.answer(KEYPAD_1)
    booth.press("Num_Lock")
    booth.answer(KEYPAD_1), booth.answer(KEYPAD_2)
    booth.stimulus()
    assert [row["choice"] for row in rows_of(trial_file("data"))] == ["2", "1", "1", "2"]


def test_a_dead_display_link_and_a_deaf_keyboard_do_not_trap_anyone(booth):
    booth.start(*PILOT, program=["-c", OLD_MAC])
    booth.page()
    booth.xdotool("mousemove", 500, 100)  # With no window manager, keys follow the pointer.
    booth.press("g", "Escape")
    printed = booth.ends_with(1)
    assert all(words in printed for words in ("Input Monitoring", "--resume"))

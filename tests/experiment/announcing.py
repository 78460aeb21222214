"""Runs `subspace`, and notes in a file which screen is up, for a test that presses real keys."""

import pickle
from itertools import count
from pathlib import Path

from experiment.window.display import WindowDisplay
from subspace.cli import main

flip, numbers = WindowDisplay.flip, count(1)


def announced(display, screen):
    changed, onset = screen != display._screen, flip(display, screen)
    if changed:
        Path("screen.draft").write_bytes(pickle.dumps((next(numbers), screen)))
        Path("screen.draft").replace("screen.pickle")
    return onset


WindowDisplay.flip = announced
main()

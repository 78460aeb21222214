"""Whichever process draws a figure, and however early, its files are the same."""

import os
from concurrent.futures import wait
from pathlib import Path
from threading import Lock

import pytest

from analysis.page.blocks import Picture
from analysis.page.drawing_ahead import Drawing, drawing_ahead
from analysis.page.style import panels


@pytest.mark.slow
def test_figures_that_were_begun_early_equal_those_drawn_here():
    here, log, lock = os.getpid(), Path("drawn.txt").absolute(), Lock()

    def titled(title, fails_elsewhere=False):
        assert os.getpid() == here or not fails_elsewhere
        with log.open("a", encoding="utf-8") as file:
            print(title, os.getpid() == here, file=file)
        figure, ((axes,),) = panels(1, 1, 1)
        axes.set_title(title)
        return figure

    pictures = [
        Picture("early", "", lambda: titled("early")),
        Picture("marked", "", lambda: titled("marked")),
        Picture("failing", "", lambda: titled("failing", True)),
        Picture("unsendable", "", lambda: lock and titled("unsendable")),
    ]
    with drawing_ahead(2) as drawing:
        drawing.begin([], pictures[0])
        drawing.begin(["Pilot data."], pictures[1])  # a banner that turns out not to apply
        saved = drawing.finish([], pictures, lambda: wait(drawing._begun.values()))
    assert log.read_text(encoding="utf-8").split("\n")[:-1] == [
        *("early False", "marked False", "marked False", "failing True", "unsendable True")
    ]
    assert saved == Drawing().finish([], pictures, lambda: None)

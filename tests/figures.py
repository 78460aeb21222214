"""For tests that look at no figure, in which drawing would take most of the time."""

import io
from unittest.mock import patch

from PIL import Image

_SAVE = "analysis.page.drawing_ahead._save"


def _blank():
    Image.new("L", (1, 1)).save(png := io.BytesIO(), "png", dpi=(100, 100))
    return png.getvalue(), b""


def blank_figures():
    return patch(_SAVE, return_value=_blank())


def unsaved_figures():
    """All of our code for each figure runs, but matplotlib neither lays it out nor paints it."""
    from analysis.page.saving import drawn

    return patch(_SAVE, lambda picture, banners: drawn(picture.draw, banners) and _blank())

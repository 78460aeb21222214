"""For tests of where files go, in which drawing would take most of the time."""

import io
from unittest.mock import patch

from PIL import Image


def blank_figures():
    Image.new("L", (1, 1)).save(png := io.BytesIO(), "png", dpi=(100, 100))
    return patch("analysis.page.drawing_ahead._save", return_value=(png.getvalue(), b""))

"""A lab's image file, as the pixels that a participant sees."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps


def read_image(file: Path) -> Image.Image:
    """Upright, in RGBA with 8 bits each.

    Raises
    ------
    ValueError
        If the file does not say which of its numbers are black and white.
    """
    with Image.open(file) as stored:
        image = ImageOps.exif_transpose(stored)
        # Pillow opens a 16-bit PGM, and in older releases a 16-bit PNG, as 32-bit numbers.
        deep = image.mode.startswith("I;16") or (image.mode == "I" and stored.format != "TIFF")
    if deep:  # Pillow's own conversion would make all but the darkest 256 levels white.
        levels = np.asarray(image)
        grey = np.round(levels / 257).astype(np.uint8)
        opaque = levels != image.info.get("transparency", -1)
        return Image.fromarray(np.dstack([grey, grey, grey, opaque * np.uint8(255)]))
    if image.mode in ("I", "F"):
        raise ValueError("its pixels are signed or 32-bit numbers, with no set black and white")
    return image.convert("RGBA")

"""Runs `subspace`, and copies each frame into a file, since Wine never shows pyglet's frames."""

import numpy as np
from pyglet import gl
from pyglet.gl.win32 import Win32Context

from subspace.cli import main
from tests.experiment.booth import HEIGHT, WIDTH

mirror, swap = np.memmap("mirror", np.uint8, "r+", shape=(HEIGHT, WIDTH, 3)), Win32Context.flip
frame, top, left = np.empty((600, 800, 3), np.uint8), (HEIGHT - 600) // 2, (WIDTH - 800) // 2


def flip(context):
    gl.glReadPixels(0, 0, 800, 600, gl.GL_RGB, gl.GL_UNSIGNED_BYTE, frame.ctypes.data)
    swap(context)
    mirror[top : top + 600, left : left + 800] = frame[::-1]


Win32Context.flip = flip
main()

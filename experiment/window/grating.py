"""Gratings in the window. The graphics card works out each pixel, so a trial has nothing to make.

PsychoPy's own are about mid-grey alone, and take no account of the screen's gamma.
"""

from typing import Any

from PIL import ImageColor
from psychopy.visual.shaders import compileProgram
from pyglet import gl

from study.scenes.grating import Grating

_CORNERS = """
uniform vec2 at, degree;
varying vec2 place;
void main() {
    place = gl_Vertex.xy;
    gl_Position = vec4((at + place) * degree, 0.0, 1.0);
}"""
_PIXELS = """
uniform vec2 wave;
uniform vec3 colour;
uniform float radius, contrast, phase, falloff, gamma;
varying vec2 place;
void main() {
    float squared = dot(place, place), turns = fract(dot(wave, place) + phase);
    float light = 1.0 + contrast * exp(-falloff * squared) * sin(6.2831853 * turns);
    if (squared > radius * radius) discard;
    gl_FragColor = vec4(colour * pow(max(light, 1e-9), 1.0 / gamma), 1.0);
}"""


class GratingProp:
    """One serves for every grating. `degree` is in half windows, across and up."""

    def __init__(self, degree: tuple[float, float]) -> None:
        self._program, self._degree = compileProgram(_CORNERS, _PIXELS), degree
        self._values: dict[str, tuple[float, ...]] = {}

    def showing(self, part: Grating) -> Any:
        self._values = {
            "at": part.at,
            "degree": self._degree,
            "wave": part.wave,
            "colour": tuple(each / 255 for each in ImageColor.getrgb(part.colour)),
            "radius": (part.size / 2,),
            "contrast": (part.contrast,),
            "phase": (part.phase / 360,),
            "falloff": (part.falloff,),
            "gamma": (part.gamma,),
        }
        return self

    def draw(self) -> None:
        gl.glUseProgram(self._program)
        for name, values in self._values.items():
            place = gl.glGetUniformLocation(self._program, name.encode())
            getattr(gl, f"glUniform{len(values)}f")(place, *values)
        (radius,) = self._values["radius"]
        gl.glRectf(-radius, -radius, radius, radius)
        gl.glUseProgram(0)

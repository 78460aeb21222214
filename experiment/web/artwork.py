"""A study's screens in the form that a browser draws, and the pictures that they show."""

import hashlib
import io
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from PIL import Image

from experiment.paradigm import sessions_of
from experiment.web.rehearsal import Node
from study.design.base import Study
from study.design.endings import Json
from study.design.images import read_image
from study.records.schema import json_bytes
from study.scenes.parts import Part, Picture, Shape
from study.scenes.screens import TrialScreen

_MOST_PIXELS = 1600  # across a picture, which has to come over the participant's connection
_MOST_KEPT = 5000  # descriptions of parts, since each participant may have stimuli of their own


class Gallery:
    """A resumed session shows its stored study, which may not be the one that is being served."""

    def __init__(self) -> None:
        self.pictures: dict[str, bytes] = {}  # by a name that is made from the content
        self._by_study: dict[bytes, Artwork] = {}

    def of(self, study: Study) -> "Artwork":
        if (key := json_bytes(study)) not in self._by_study:
            self._by_study[key] = Artwork(study, self.pictures)
        return self._by_study[key]


class Artwork:
    def __init__(self, study: Study, pictures: dict[str, bytes]) -> None:
        sessions = sessions_of(study.kind)
        sessions.check_materials(study)
        self._pictures, self.scenery = pictures, sessions.scenery(study)
        makers = self.scenery.illustrations
        self.illustrations = {name: self._kept(make()) for name, make in makers.items()}
        files = {part.file for part in self.scenery.everything if isinstance(part, Picture)}
        self._addresses = {file: self._kept(read_image(file)) for file in files}
        self._described = lru_cache(_MOST_KEPT)(self._describe)

    def _kept(self, image: Image.Image) -> str:
        image.thumbnail((_MOST_PIXELS, _MOST_PIXELS))
        image.save(content := io.BytesIO(), "png")
        name = f"{hashlib.sha256(content.getvalue()).hexdigest()[:32]}.png"
        self._pictures[name] = content.getvalue()
        return f"pictures/{name}"

    def block(self, trials: Sequence[tuple[int, Node]]) -> Json:
        """Each node, scene and part is listed once, and named by its place in the list."""
        nodes: dict[tuple[Any, ...], int] = {}
        scenes: dict[tuple[int, ...], int] = {}
        parts: dict[Part, int] = {}

        @cache
        def scene(screen: TrialScreen) -> int:
            own = tuple(parts.setdefault(p, len(parts)) for p in self.scenery.parts(screen))
            return scenes.setdefault(own, len(scenes))

        def listed(node: Node) -> int:
            on_key = tuple((key, listed(each)) for key, each in node.on_key)
            own = scene(node.screen), node.seconds, on_key, node.then and listed(node.then)
            return nodes.setdefault(own, len(nodes))

        return {
            "trials": [{"order": order, "first": listed(first)} for order, first in trials],
            "nodes": [
                {"scene": own, "seconds": seconds, "onKey": dict(on_key), "onTime": then}
                for own, seconds, on_key, then in nodes
            ],
            "scenes": [*scenes],
            "parts": [*map(self._described, parts)],
        }

    def _describe(self, part: Part) -> Json:
        own = part._asdict() | {"kind": type(part).__name__.lower()}
        if isinstance(part, Picture):
            own["file"] = self._addresses[part.file]
        elif isinstance(part, Shape):
            own["points"] = " ".join(f"{x:.4f},{-y:.4f}" for x, y in part.vertices)
        return own

"""An `infer` that asks another question keeps the last one's answer, in a folder of its own."""

import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from modelling.fingerprint import digest
from study.files import checksum
from study.result_folders import has_written, result_folder
from study.results import Results, provenance_path, read_results

EARLIER = "earlier-inferences"
_OF_THE_MODEL = ("same_effects", "prior", "priors", "lapse", "network")


def keep_superseded(out: Path, new: Results) -> Path | None:
    """Where the results in `out` were copied to, unless `new` only brings them up to date."""
    if not (has_written(out, "infer") and provenance_path(out, "infer").exists()):
        return None
    old = read_results(out, "infer")
    old.people = old.people or new.people
    if (question := _question(old.settings)) == _question(new.settings):
        return None
    words = re.findall(r"[A-Za-z0-9_]+", " ".join([*old.settings["models"], *question[1]]))
    place = out / EARLIER / f"{'-'.join(words)[:48]}-{digest(question)[:6]}"
    # Each file that the results rest on is now two folders further away.
    files = [
        each | {"from_results": Path("..", "..", each["from_results"]).as_posix()}
        for each in old.settings.get("files", ())
    ]
    with result_folder(place, replace(old, settings=old.settings | {"files": files})) as scratch:
        for file in out.iterdir():
            if file.name in old.outputs and checksum(file) == old.outputs[file.name]:
                shutil.copyfile(file, scratch / file.name)
    return place


def _question(settings: dict[str, Any]) -> tuple[Any, ...]:
    """New data, a mended learner or longer chains do not make it another."""
    return (
        sorted(settings["models"]),
        sorted("".join(each.casefold().split()) for each in settings["effects"]),
        [settings["inference"].get(name) for name in _OF_THE_MODEL],
        settings["inference"].get("correlations", False),
        [each["from_results"] for each in settings.get("files", ()) if not each["learner"]],
    )

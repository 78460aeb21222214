"""A study, checked and drawn."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.blocks import Section
from analysis.page import write_section
from analysis.preview import preview
from analysis.preview_klein import klein_preview
from study.klein.design import KleinStudy
from study.loading import DEFAULT_STUDY, load_study
from study.results import result_folder
from subspace.places import RESULTS

PAGE = "design.html"
_MISSING_LETTER = r"Glyph .* missing|Matplotlib currently does not support"


@dataclass(frozen=True)
class Previewed:
    page: Path
    section: Section
    lacks_letters: bool  # The sketches have boxes for letters that the font does not have.


def design(
    study: str | Path = DEFAULT_STUDY, out: str | Path | None = None, changes: Sequence[str] = ()
) -> Previewed:
    """Check a study, and write a page of its cells, maps and screens."""
    loaded = load_study(study, changes)
    out = Path(out) if out else RESULTS / f"{loaded.name}-design"
    settings = {"study": loaded.model_dump(mode="json")}
    with (
        result_folder(out, "design", settings, loaded.seed, {}) as folder,
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.filterwarnings("always", _MISSING_LETTER)
        section = write_section(
            folder.path / PAGE,
            lambda: klein_preview(loaded) if isinstance(loaded, KleinStudy) else preview(loaded),
        )
    others = [each for each in caught if not re.match(_MISSING_LETTER, str(each.message))]
    for each in others:
        warnings.warn(each.message, stacklevel=2)
    return Previewed(out / PAGE, section, len(others) < len(caught))

"""A study, checked and drawn."""

from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name

from analysis.page.blocks import Section
from analysis.page.report import Report, write_section
from analysis.paradigm import analyses_of
from analysis.preview.painter import Painter
from analysis.preview.screens import add_screens
from experiment.paradigm import sessions_of
from experiment.rig.monitor import load_profile
from experiment.rig.screen_test import too_coarse
from experiment.walkthrough import storyboard_of
from study.design.base import Study
from study.design.loading import DEFAULT_STUDY, StudyLike, load_study
from study.design.settings import Changes
from study.errors import InputError
from study.paradigm import offered
from study.result_folders import result_folder
from study.results import Results
from study.typesetting.fonts import DEFAULT_FONT
from study.typesetting.legibility import typesetter_for, unreadable
from subspace.places import RESULTS, study_folder

PAGE = "design.html"


@dataclass(frozen=True)
class Previewed:
    """What `design` returns. In a notebook it shows as its page.

    Attributes
    ----------
    page : Path
        Where the page is, if it was written.
    section : Section
        What the page says, with any warnings about the study.
    """

    page: Path
    section: Section = field(repr=False)

    def _repr_html_(self) -> str:
        return Report(self.section.title, [self.section])._repr_html_()


def design(
    study: StudyLike = DEFAULT_STUDY,
    out: str | Path | None = None,
    changes: Changes = (),
    *,
    write: bool = True,
) -> Previewed:
    """Check a study, and preview its cells, length, maps and screens.

    Parameters
    ----------
    study : str, path, mapping or Study
        A shipped study's name, a TOML file, its settings, or a study from `load_study`.
    out : path, optional
        The folder for the page. The default is results/<study>-design.
    changes : mapping, str or list of str
        Changes to the study, as in "timing.response=2".
    write : bool
        If false, nothing is drawn or written.

    Returns
    -------
    Previewed

    Examples
    --------
    >>> subspace.design({"extends": "quick", "name": "mine"}, write=False).section.title
    'Design of mine'
    """
    loaded = load_study(study, changes)
    section = _preview(loaded.runnable())
    name, given = f"{loaded.name}-design", Path(out) if out else None
    if not write:
        return Previewed((given or RESULTS / name) / PAGE, section)
    record = Results("design", {"study": loaded.model_dump(mode="json")}, loaded.seed, {})
    with study_folder(given, name, "design", study) as home, result_folder(home, record) as folder:
        write_section(section, folder, PAGE)
    return Previewed(home / PAGE, section)


def _preview(study: Study) -> Section:
    overview = resolve_name(offered(analyses_of(study.kind).preview, study, "design"))
    lettered, problems = study, []
    try:
        typesetter = typesetter_for(study)
    except InputError as error:  # A study need not be designed on the computer that will run it.
        problems.append(f"{error} The screens here are drawn in {DEFAULT_FONT}.")
        text = study.text.model_copy(update={"font": DEFAULT_FONT})
        typesetter = typesetter_for(lettered := study.model_copy(update={"text": text}))
    problems += (f"In a booth, {each}" for each in unreadable(lettered))
    storyboard = storyboard_of(study, typesetter.pages)
    scenery = sessions_of(study.kind).scenery(study)
    if scenery.least_degree_px:
        for problem in too_coarse(load_profile("default"), scenery.least_degree_px):
            problems.append(f"With the default monitor profile, no session would start. {problem}")
    painter = Painter(study, scenery, typesetter)
    section = overview(study, storyboard, painter)
    for problem in problems:
        section.warn(problem)
    phases = [phase.name for phase in getattr(study, "phases", ())]
    add_screens(section, phases, storyboard, painter)
    return section

"""What a category study shows: the screens of a trial, and the pictures on its instructions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path

from PIL import Image

from study.category.buttons import ButtonRow, answer_keys, buttons_for
from study.category.design import CategoryStudy
from study.category.geometry import fixation_parts, stimulus_parts
from study.category.phases import IllustratedPage, InstructionsPhase
from study.category.screens import (
    NO_BUTTONS,
    Confirmation,
    Feedback,
    PracticeWord,
    Stimulus,
    rating_screen,
)
from study.category.stimuli import Features, image_path
from study.design.images import read_image
from study.design.wording import fill
from study.scenes.canvas import Canvas
from study.scenes.grating import PIXELS_A_CYCLE
from study.scenes.parts import Part, Picture, Scenery, Words
from study.scenes.screens import Fixation, Rating, TrialScreen
from study.typesetting.rooms import LABEL, PAGE, Room

_WORD_DEG, _LINE_DEG = 0.6, 20
_ABOVE, _BELOW = 1, -1
_ACROSS, _LINE = 300, 3  # pixels, of one stimulus in an illustration and of its outline
_WORD = Room(_LINE_DEG, LABEL.height * _WORD_DEG / LABEL.letters, _WORD_DEG)


def scenery(study: CategoryStudy) -> Scenery:
    looks = [stimuli for stimuli, _ in study.looks]
    extents = [each.extent_deg for each in looks]
    marks = [fixation_parts(*look, study.colours) for look in study.looks]
    stimuli = [stimulus_parts(each, study.colours) for each in looks]
    rows = [ButtonRow(study, each) for each in looks]

    def beside(look: int, text: str, side: int) -> list[Part]:
        edge = side * (extents[look][1] + _WORD_DEG) / 2
        return [Words("deg", text, _WORD, (0, edge), side)] if text else []

    def shown(look: int, number: int | Features, above: str) -> list[Part]:
        return [*beside(look, above, _ABOVE), *stimuli[look](number)]

    def alone(look: int, what: str | Path) -> list[Part]:
        if isinstance(what, Path):
            return [Picture("deg", what, min(2 * rows[look].top - 0.4, 3))]
        return [Words("deg", what, _WORD)] if what else []

    def parts(screen: TrialScreen) -> list[Part]:
        look = screen.look
        match screen:
            case Fixation(cue):
                return [*marks[look], *beside(look, cue, _ABOVE)]
            case Stimulus(number, _, cue, with_fixation, buttons):
                mark = marks[look] if with_fixation else []
                return [*mark, *shown(look, number, cue), *rows[look].parts(buttons)]
            case PracticeWord(word, buttons, image):
                return [*alone(look, image or word), *rows[look].parts(buttons)]
            case Confirmation(prompt, chosen, buttons, option):
                kept = parts(replace(prompt, buttons=NO_BUTTONS)) if prompt else []
                return [*kept, *beside(look, chosen, _BELOW), *rows[look].parts(buttons, option)]
            case Feedback(text, buttons, option, number, answer, rewards):
                middle = alone(look, text) if number is None else shown(look, number, text)
                row = rows[look].parts(buttons, option, rewards)
                return [*middle, *beside(look, answer, _BELOW), *row]
            case Rating():
                return [Words("height", screen.text, PAGE)]
        raise TypeError(f"{screen} is no part of a trial of category learning.")

    counts = [1 if each.is_drawn else len(each.features) for each in looks]
    every = (own(n) for own, count in zip(stimuli, counts, strict=True) for n in range(count))
    drawn = chain(*marks, *every, *map(parts, _worded_screens(study)))
    everything: list[Part] = [*dict.fromkeys(drawn)]
    across, down = max(x for x, _ in extents), max(y for _, y in extents) + 4 * _WORD_DEG
    if any(version.has_buttons for version in study.versions().values()):
        across, down = max(across, rows[0].width), max(down, *(2 * row.bottom for row in rows))
    finest = max((each.most("frequency") for each in looks if each.shape == "grating"), default=0)
    pictures = _illustrations(study)
    return Scenery(parts, everything, (across, down), pictures, PIXELS_A_CYCLE * finest)


def _worded_screens(study: CategoryStudy) -> Iterator[TrialScreen]:
    options = [option for task in study.tasks for option in task.options]
    looks, tasks = range(len(study.looks)), range(1, len(study.tasks) + 1)
    yield from (PracticeWord(option) for option in options)
    for look in looks:
        yield from (Confirmation(None, option, look=look) for option in options)
    for version in study.versions().values():
        for verdict in ("correct", "incorrect", "too_slow", "no_feedback"):
            yield Feedback(getattr(version.text, verdict))
        for look, task in product(looks, tasks):
            yield Fixation(version.cue(task), look=look)
        if any(phase.watched for phase in study.every_trial_phase):
            yield from (
                Fixation(version.watching(t), look=n) for n, t in product(looks, [0, *tasks])
            )
        if version.feedback_shows == "answer" or any(p.watched for p in study.every_trial_phase):
            for look, option in product(looks, options):
                answer = fill(version.text.answer, answer=option)
                for verdict in (version.text.correct, version.text.incorrect):
                    yield Feedback(verdict, stimulus=0, answer=answer, look=look)
        if version.has_buttons:
            yield from _every_button(version, study.looks.index(version.look))
        if any(phase.confidence for phase in study.every_trial_phase):
            yield rating_screen(version)


def _every_button(study: CategoryStudy, look: int) -> Iterator[TrialScreen]:
    """Words are made once for all places, but a picture or a shape for each."""
    amounts = study.rewards.amounts if study.rewards else ()
    for task, own in enumerate(study.tasks, 1):
        yield from (PracticeWord("", image=file, look=look) for file in own.image_files())
        offers = [offer for offer in study.offers(task) if max(offer) <= len(own.options)]
        for option, count in {(option, len(offer)) for offer in offers for option in offer}:
            keys = answer_keys(study, count)  # A cell may have them in reverse.
            for usable, marked in product((keys, keys[::-1], ()), (0, option)):
                buttons = buttons_for(study, task, [option] * count, usable)
                yield Confirmation(None, "", buttons, marked, look=look)
        for amount, count in product(amounts, {*map(len, offers)}):
            paid = (fill(study.text.reward, points=amount),)
            yield Feedback("", buttons_for(study, task, [1] * count, ()), rewards=paid, look=look)


def illustration_key(look: int, phase: InstructionsPhase, page: int) -> str:
    return f"{look}/{phase.name}/{page}"


def _illustrations(study: CategoryStudy) -> dict[str, Callable[[], Image.Image]]:
    phases, looks = {phase.name: phase for phase in study.phases}, study.looks
    return {
        illustration_key(looks.index(own.look), phase, number): partial(_illustration, own, page)
        for (_, name), own in study.versions().items()
        if isinstance(phase := phases[name], InstructionsPhase)
        for number, page in enumerate(phase.pages)
        if isinstance(page, IllustratedPage)
    }


def _illustration(study: CategoryStudy, page: IllustratedPage) -> Image.Image:
    """An example is as it is on a trial, with a clear background."""
    if page.picture:
        return read_image(image_path(page.image_folder, page.picture))
    stimuli, colours = study.stimuli, study.colours
    number, (across, down) = stimuli.called(page.example)[0], stimuli.extent_deg
    if stimuli.rows:
        return read_image(stimuli.image_files()[number])
    degree = _ACROSS / (stimuli.diameter_deg if stimuli.has_levels else down)
    margin = _ACROSS / (2 if stimuli.is_grid else 10)
    size = (round(across * degree + _ACROSS / 10), round(down * degree + margin))
    line_scale = _LINE if stimuli.has_levels else 1
    canvas = Canvas(size, f"{colours.background}00", size[1], degree, line_scale)
    return canvas.paint(stimulus_parts(stimuli, colours)(number), colours.text)

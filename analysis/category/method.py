"""The design and the trial, in words for a paper's method."""

from collections.abc import Callable

import numpy as np

from analysis.stats.statistic import counted, listed
from study.category.design import CategoryStudy
from study.category.gaussians import FEWEST_MATCHED
from study.category.maps import GaussianMap
from study.category.phases import Phase, QuestionnairePhase, QuizPhase, TrialsPhase, deck_of
from study.category.responses import Rewards
from study.design.base import Cell
from study.design.gaps import GapPhase
from study.design.timing import SELF_PACED, in_words

_SHOWN = {
    "right-or-wrong": "said only right or wrong",
    "answer": "showed the answer",
    "reward": "showed one option's reward",
    "all-rewards": "showed every option's reward",
}
_MOST_NAMED = 4  # tasks that have the same options
_AS_ABOVE = "the time given above"
_COUNTERBALANCED = {"keys": "the keys", "task_order": "the order of the tasks"}


def design_text(study: CategoryStudy) -> str:
    tasks = [f"the {task.name} task ({listed([*task.options], 'or')})" for task in study.tasks]
    if alike := len(tasks) > _MOST_NAMED and len({task.options for task in study.tasks}) == 1:
        tasks = [f"{len(tasks)} tasks ({listed([*study.tasks[0].options], 'or')})"]
    text = f"Participants learnt {listed(tasks)}, in which {_outcomes(study)}."
    if len(study.cells) > 1:
        text += f" Each was in one of {len(study.cells)} cells."
    orders = ["/".join(order) for order in study.map_orders]
    if len(study.tasks) > 1:
        names = "task by task" if alike else "/".join(task.name for task in study.tasks)
        text += f" The maps from stimuli to outcomes ({names}) were {listed(orders, 'or')}."
    elif len(orders) > 1:
        text += f" The map from stimuli to outcomes was {listed(orders, 'or')}."
    if any(len(study.lengths(phase)) > 1 for phase in study.every_trial_phase):
        breaks = listed([f"{in_words(seconds)} s" for seconds in study.breaks.values()], "or")
        text += f" Breaks between the blocks of a phase lasted at least {breaks}."
    if study.counterbalance:
        text += (
            f" We counterbalanced {listed([_COUNTERBALANCED[x] for x in study.counterbalance])}."
        )
    whose = "session" if study.n_sessions == 1 else f"{study.n_sessions} sessions"
    if "task_order" in study.counterbalance:
        whose = f"{whose} of those who began with the {study.tasks[0].name} task"
    arms = [*study.arms] or [""]
    for arm in arms:
        steps = ", then ".join(filter(None, (_step(study, p, arm) for p in study.phases_in(arm))))
        if alike and study.n_sessions == 1 and (same := _of_every_task(study, arm)):
            steps = f"{same} of each task in turn"
        text += f" {f'In the {arm} arm the' if arm else 'The'} {whose} had {steps}."
    asked = {arm: _questions(study, arm) for arm in arms}
    for sentence in dict.fromkeys(each for own in asked.values() for each in own):
        having = [f"the {arm} arm" for arm in arms if sentence in asked[arm]]
        if len(having) < len(arms):
            sentence = f"in {listed(having)}, {sentence}"
        text += f" {sentence[0].upper()}{sentence[1:]}"
    points = study.points
    if study.rewards:
        text += _rewards(study.rewards)
        text += f" A miss won {counted(points.missed, 'point')}." if points else ""
        text += " Points earned a bonus." if points and points.worth else ""
    elif points:
        text += (
            f" A right choice won {counted(points.correct, 'point')}, a wrong one "
            f"{points.incorrect} and a miss "
            f"{points.missed}{', towards a bonus' if points.worth else ''}."
        )
    return text


def _step(study: CategoryStudy, phase: Phase, arm: str) -> str:
    """Instructions are told of only where they set an arm apart."""
    if isinstance(phase, TrialsPhase):
        return _phase(study, phase, arm)
    if isinstance(phase, GapPhase):
        return f"a gap of {phase.in_words}"
    is_own = any(phase.name in each.skip for each in study.arms.values())
    return f"the instructions “{phase.name}”" if is_own and phase.kind == "instructions" else ""


def _of_every_task(study: CategoryStudy, arm: str) -> str:
    """The phase that each task has, if they have one each and all are alike."""
    phases = study.trial_phases(arm)
    if [phase.tasks for phase in phases] != [[n + 1] for n in range(len(study.tasks))]:
        return ""
    told = {_phase(study, p, arm).replace(f" {study.tasks[p.task - 1].name} ", " ") for p in phases}
    return told.pop() if len(told) == 1 else ""


def _rewards(own: Rewards) -> str:
    text = f" Each option had a value from 0 to 1, which was its chance of paying {own.most} "
    text += f"rather than {own.least}."
    if own.noise is not None:
        text = (
            f" Each option had a value from 0 to 1, which set its mean reward between {own.least} "
            f"and {own.most} points. Rewards had Gaussian noise (SD = {own.noise:g}), and were "
            "rounded and kept within those limits."
        )
    if own.drift:
        text += (
            f" On each trial of a stimulus its values took independent Gaussian steps (SD = "
            f"{own.drift:g}), reflected at {own.bounds[0]:g} and {own.bounds[1]:g}."
        )
    return text


def _outcomes(study: CategoryStudy) -> str:
    if study.rewards:
        return "each choice paid a reward, and the option of highest value counted as right"
    names = [*dict.fromkeys(name for order in study.map_orders for name in order)]
    sure = [name for name in names if study.maps[name].is_deterministic(study.stimuli.points)]
    given = [bool(row.outcome) for phase in study.every_trial_phase for row in phase.listed]
    if all(given) and all(phase.listed for phase in study.every_trial_phase):
        return "each trial's outcome was set by a list"
    text = "the outcome depended probabilistically on the stimuli"
    if sure == names:
        text = "the stimuli determined the outcome"
    elif sure:
        text = f"the stimuli determined the outcome under {listed(sure)}, and otherwise predicted "
        text += "it probabilistically"
    return f"{text}, except where a list set it" if any(given) else text


def _questions(study: CategoryStudy, arm: str) -> list[str]:
    run = study.phases_in(arm)
    sentences = [
        f"a quiz of {counted(len(quiz.questions), 'question')} sent anyone who erred back to "
        f"the instructions, for up to {quiz.attempts} attempts in all."
        if quiz.attempts > 1
        else f"a quiz of {counted(len(quiz.questions), 'question')} on the instructions was asked."
        for quiz in run
        if isinstance(quiz, QuizPhase)
    ]
    if asked := [phase for phase in run if isinstance(phase, QuestionnairePhase)]:
        names = [*dict.fromkeys(study.tasks[phase.task - 1].name for phase in asked)]
        counts = [*dict.fromkeys(str(len(study.strategies_in(phase))) for phase in asked)]
        sentences.append(
            f"after the {listed(names)} {'tasks' if len(names) > 1 else 'task'}, participants "
            f"described their approach, ticked one of {listed(counts, 'or')} strategies, and "
            "marked when they began to use it."
        )
    return sentences


def _reversal(study: CategoryStudy, task: int) -> str:
    """What it does to the task's options. With two, that needs no saying."""
    if (options := len(study.tasks[task - 1].options)) == 2:
        return ""
    if study.rewards:
        return "swaps the best option's value with the worst's, and so on inwards"
    if options % 2:
        return "passes each option's stimuli to the next, and the last one's to the first"
    return "swaps the first option with the last, and so on inwards"


def phase_notes(study: CategoryStudy, phase: TrialsPhase, arm: str) -> list[str]:
    """How its trials differ from the plainest."""
    deck, own = deck_of(study.stimuli, phase), study.during(phase, Cell("", arm=arm))
    times, count = {deck.count(each) for each in {*deck}}, len(study.stimuli.features)
    goal, silent = phase.criterion, sum(not row.feedback for row in phase.listed)
    all_silent = not phase.feedback or phase.probes_per_block == study.shape(phase)[1]
    probes = phase.probes_per_block * len(phase.tasks)
    notes = []
    if phase.interleaved_with:
        notes.append("interleaved and cued")
    if phase.retest:
        notes.append("a retest")
    if phase.shown_as:
        notes.append(f"presented as the {study.tasks[phase.shown_as - 1].name} task")
    if phase.listed:
        notes.append("from a fixed list")
    if len({*deck}) < count and not (phase.listed and study.stimuli.is_drawn):
        notes.append(f"with {len({*deck})} of the {count} stimuli")
    if len(times) > 1 and not phase.listed:
        notes.append("with unequal frequencies")
    if phase.order != "random":
        notes.append(f"ordered from {phase.order.replace('-', ' ')}")
    if goal:
        blocks = "a block" if goal.in_a_row == 1 else f"each of {goal.in_a_row} blocks in a row"
        notes.append(f"ending once at least {100 * goal.accuracy:g}% were right in {blocks}")
    if all_silent:
        notes.append("without feedback")
    elif probes or silent:
        notes.append(f"{probes or silent} {'a block' if probes else 'of them'} without feedback")
    if phase.watched:
        some = "" if phase.watched is True else f"{phase.watched * len(phase.tasks)} a block "
        notes.append(f"{some}only watched")
    if phase.reversals:
        when = [f"after trial {each}" if each else "at the start" for each in phase.reversals]
        hows = dict.fromkeys(filter(None, (_reversal(study, task) for task in phase.tasks)))
        how = f", which {', or '.join(hows)}" if hows else ""
        notes.append(f"with the map reversed {listed(when)}{how}")
    if own.responses.offers:
        offers = (" and ".join(map(str, offer)) for offer in own.responses.offers)
        notes.append(f"offering options {', or '.join(offers)}")
    if own.responses.shuffle:
        notes.append("with the options changing places")
    if (
        study.rewards or own.feedback_shows == "answer" or study.most_places > 2
    ) and not all_silent:
        is_answer = phase.watched is True and not study.rewards
        notes.append(f"with feedback that {_SHOWN['answer' if is_answer else own.feedback_shows]}")
    if phase.confidence:
        notes.append("each followed by a rating of confidence")
    if phase.scanner:
        notes.append("each block started by the scanner")
    for name, time in own.timing:
        if time != getattr(study.timing, name):
            notes.append(SELF_PACED if time == SELF_PACED else f"{name} {in_words(time, 1000)} ms")
    if own.stimuli != study.stimuli:
        notes.append(f"showing {own.stimuli.in_words}")
    if _keys(own) != _keys(study):
        notes.append(f"answered with {_keys(own)}")
    if own.fixation != study.fixation:
        notes.append(f"beginning with {_fixation(own)}{_stays(own)}")
    return notes


def _phase(study: CategoryStudy, phase: TrialsPhase, arm: str) -> str:
    lengths, notes = study.lengths(phase), phase_notes(study, phase, arm)
    sizes = " to ".join(map(str, sorted({min(lengths), max(lengths)})))
    blocks = ("up to " if phase.criterion else "") + counted(len(lengths), "block")
    text = (
        f"{blocks} of {listed([f'{sizes} {study.tasks[t - 1].name} trials' for t in phase.tasks])}"
    )
    return f"{text} ({'; '.join(notes)})" if notes else text


def _keys(study: CategoryStudy) -> str:
    if study.is_clicked:
        return "a button on the screen"
    arrows = ("left", "right", "up", "down")
    names = [f"{key} arrow" if key in arrows else key for key in study.keys.options]
    return f"the {listed(names[: study.most_places], 'or')} key"


def _shown(study: CategoryStudy) -> str:
    if study.stimuli.shape == "none":
        return "the options alone, in a row"
    return study.stimuli.in_words + (", above a row of the options" if study.has_buttons else "")


def _fixation(study: CategoryStudy) -> str:
    shape = study.fixation.shape
    return "a blank screen" if shape == "none" else f"a fixation {shape}"


def _stays(study: CategoryStudy) -> str:
    stays = study.fixation_stays and study.stimuli.has_levels and study.fixation.shape != "none"
    return ", which then stayed between the stimuli" if stays else ""


def _sampling(study: CategoryStudy) -> str:
    def numbers(each: float | list[float]) -> str:
        return ", ".join(f"{x:g}" for x in np.atleast_1d(each))

    text, names = "", listed(study.stimuli.feature_names)
    for name, own in study.maps_used.items():
        if isinstance(own, GaussianMap):
            each = (
                f"option {option}, M = {numbers(c.mean)}, SD = {numbers(c.sd)}"
                + (f", r = {numbers(c.correlation)}" if len(c.mean) > 1 else "")
                + (f", {c.frequency} times as often" if c.frequency > 1 else "")
                for option, c in zip(own.options, own.categories, strict=True)
            )
            text += f" The categories of {name} were Gaussian in {names} ({'; '.join(each)})."
    return text and (
        f"{text} Each participant's stimuli were sampled afresh, within the ranges. Where a block "
        f"had {FEWEST_MATCHED} or more of a category, they were transformed linearly to have "
        "just those moments."
    )


def trial_text(study: CategoryStudy) -> str:
    phases, stimuli = study.every_trial_phase, study.stimuli
    versions = [
        study.during(phase, Cell("", arm=arm))
        for arm in study.arms or [""]
        for phase in study.trial_phases(arm)
    ]
    exceptions = [
        not p.feedback or p.probes_per_block or not all(row.feedback for row in p.listed)
        for p in phases
    ]

    def usual(words: Callable[[CategoryStudy], str], otherwise: str) -> str:
        """Every phase may have overridden the study's own setting."""
        found = {words(each) for each in versions}
        exceptions.append(len(found) > 1)
        if len(found) == 1:
            return found.pop()
        return words(study) if words(study) in found else otherwise

    def lasting(name: str) -> str:
        return usual(lambda s: f"{in_words(getattr(s.timing, name), 1000)} ms", _AS_ABOVE)

    def limit(own: CategoryStudy) -> str:
        seconds = own.timing.response
        return "" if seconds == SELF_PACED else f", for at most {in_words(seconds, 1000)} ms"

    text = (
        f"trial began with {usual(_fixation, 'the mark given above')} for {lasting('fixation')}"
        f"{usual(_stays, '')}. The stimuli were "
        f"{usual(_shown, 'as given above')}. They stayed until "
        f"{usual(_keys, 'a key')} was pressed{usual(limit, ' or any time limit had passed')}. "
        f"The choice was confirmed for {lasting('confirmation')}, and feedback followed for "
        f"{lasting('feedback')}."
    )
    text = f"{'Except as given above, each' if any(exceptions) else 'Each'} {text}"
    if any(each.timing.is_jittered for each in versions):
        text += " Each range was drawn from uniformly, trial by trial."
    count, text = len(stimuli.features), text + _sampling(study)
    if stimuli.shape == "none":
        return text
    if (
        study.is_continuous
        or {*stimuli.frequencies} != {1}
        or any(p.chooses_stimuli or p.order != "random" or p.criterion for p in phases)
    ):
        return f"{text} Unless stated, the order was random."
    even = all(sum(study.lengths(phase)) % count == 0 for phase in phases)
    often = "equally often" if even else "as nearly equally often as its length allowed"
    what = "pairs" if stimuli.is_grid else "pictures" if stimuli.rows else "stimuli"
    each = f"each of the {count} {what}"
    return f"{text} Within a phase, {each} was shown {often}, in a random order."

"""The design and the trial, in words for a paper's method."""

from analysis.sections.write_up import listed
from analysis.stats.statistic import counted
from study.design.base import Cell
from study.design.timing import SELF_PACED, in_words
from study.reward_maps.decks import deck_of
from study.reward_maps.design import RewardMapStudy
from study.reward_maps.phases import QuestionnairePhase, QuizPhase, TrialsPhase
from study.reward_maps.stimuli import Stimuli

_COUNTERBALANCED = {"keys": "the two keys", "task_order": "the order of the tasks"}


def design_text(study: RewardMapStudy) -> str:
    tasks = [f"a {task.name} task ({' or '.join(task.options)})" for task in study.tasks]
    orders = [" then ".join(order) for order in study.map_orders]
    breaks = [f"{in_words(seconds)} s" for seconds in study.breaks.values()]
    text = (
        f"Participants learnt {listed(tasks)}, in which the outcome depended probabilistically on "
        f"the stimuli. Each was in one of {counted(len(study.cells), 'cell')}. The maps from "
        f"stimuli to outcomes were {listed(orders, 'or')}, and breaks between blocks lasted at "
        f"least {listed(breaks, 'or')}."
    )
    if study.counterbalance:
        text += (
            f" We counterbalanced {listed([_COUNTERBALANCED[x] for x in study.counterbalance])}."
        )
    for arm in study.arms or [""]:
        steps = [_phase(study, phase, arm) for phase in study.trial_phases(arm)]
        text += f" {f'In the {arm} arm the' if arm else 'The'} session had {', then '.join(steps)}."
    run = [phase for phase in study.phases if phase.name not in study.skip]
    if asked := [phase for phase in run if isinstance(phase, QuestionnairePhase)]:
        names = [*dict.fromkeys(study.tasks[phase.task - 1].name for phase in asked)]
        counts = [*dict.fromkeys(str(len(study.strategies_in(phase))) for phase in asked)]
        text += (
            f" After the {listed(names)} task{'s' * (len(names) > 1)}, participants described "
            f"their approach, ticked one of {listed(counts, 'or')} strategies, and marked when "
            "they began to use it."
        )
    for quiz in [phase for phase in run if isinstance(phase, QuizPhase)][:1]:
        text += (
            f" A quiz of {counted(len(quiz.questions), 'question')} sent anyone who erred back to "
            f"the instructions, for up to {counted(quiz.attempts, 'attempt')}."
        )
    if points := study.points:
        text += (
            f" A right choice won {counted(points.correct, 'point')}, a wrong one "
            f"{points.incorrect} and a miss "
            f"{points.missed}{', towards a bonus' * bool(points.worth)}."
        )
    return text


def phase_notes(study: RewardMapStudy, phase: TrialsPhase, arm: str) -> list[str]:
    """How its trials differ from the plainest."""
    deck, own = deck_of(study.stimuli, phase), study.during(phase, Cell("", arm=arm))
    times, count = {deck.count(each) for each in {*deck}}, len(study.stimuli.features)
    goal = phase.criterion
    notes = [
        "of each task, interleaved and cued" * bool(phase.interleaved_with),
        "a retest" * phase.retest,
        f"presented as the {study.tasks[phase.shown_as - 1].name} task" if phase.shown_as else "",
        "from a fixed list" * bool(phase.listed),
        f"with {len({*deck})} of the {count} stimuli" * (len({*deck}) < count),
        "with unequal frequencies" * (len(times) > 1 and not phase.listed),
        f"ordered from {phase.order.replace('-', ' ')}" * (phase.order != "random"),
        f"ending once {goal.accuracy:.0%} were right in {counted(goal.in_a_row, 'block')}"
        if goal
        else "",
        f"{phase.probes_per_block} a block without feedback" * bool(phase.probes_per_block),
        "without feedback" * (not phase.feedback),
        "each followed by a rating of confidence" * phase.confidence,
        "each block started by the scanner" * phase.scanner,
        *(
            SELF_PACED if seconds == SELF_PACED else f"{name} {in_words(seconds, 1000)} ms"
            for name, seconds in own.timing
            if seconds != getattr(study.timing, name)
        ),
        f"showing {_stimuli(own.stimuli)}" * (own.stimuli != study.stimuli),
        f"answered with {' or '.join(own.keys.options)}" * (own.keys.options != study.keys.options),
    ]
    return list(filter(None, notes))


def _phase(study: RewardMapStudy, phase: TrialsPhase, arm: str) -> str:
    lengths, notes = study.lengths(phase), phase_notes(study, phase, arm)
    names = listed([study.tasks[task - 1].name for task in phase.tasks])
    sizes = " to ".join(map(str, sorted({min(lengths), max(lengths)})))
    blocks = "up to " * bool(phase.criterion) + counted(len(lengths), "block")
    text = f"{blocks} of {sizes} {names} trials"
    return f"{text} ({'; '.join(notes)})" if notes else text


def _stimuli(stimuli: Stimuli) -> str:
    filled = f"1 to {stimuli.levels} of its {stimuli.slices}"
    what = {
        "pies": f"two mirrored pies, each with {filled} slices filled",
        "bars": f"two bars, each with {filled} segments filled",
        "dots": f"two cards, each with 1 to {stimuli.levels} dots",
        "images": f"two pictures, each one of {stimuli.levels}",
        "table": f"{len(stimuli.rows)} pictures, shown one at a time",
    }[stimuli.shape]
    place = f" and centred {stimuli.offset_deg:g}° to either side" * stimuli.is_grid
    return f"{what}, {stimuli.diameter_deg:g}° across{place}"


def trial_text(study: RewardMapStudy) -> str:
    stimuli, timing, keys, mark = study.stimuli, study.timing, study.keys.options, study.fixation
    fixation = "a blank screen" if mark.shape == "none" else f"a fixation {mark.shape}"
    stays = ", which then stayed between the stimuli" * (study.fixation_stays and stimuli.is_grid)
    versions = [
        study.during(phase, Cell("", arm=arm))
        for arm in study.arms or [""]
        for phase in study.trial_phases(arm)
    ]

    def lasting(name: str) -> str:
        """Every phase may have overridden the study's own duration."""
        if all(getattr(each.timing, name) != getattr(timing, name) for each in versions):
            return "the time given above"
        return f"{in_words(getattr(timing, name), 1000)} ms"

    limit = f", for at most {lasting('response')}" * (timing.response != SELF_PACED)
    usual = timing, stimuli, study.keys
    differs = any((each.timing, each.stimuli, each.keys) != usual for each in versions)
    text = (
        f"{'Except as given above, each' if differs else 'Each'} trial began with {fixation} for "
        f"{lasting('fixation')}{stays}. The stimuli were {_stimuli(stimuli)}. They stayed until "
        f"the {keys[0]} or {keys[1]} key was pressed{limit}. The choice was confirmed for "
        f"{lasting('confirmation')}, and feedback followed for {lasting('feedback')}."
        + " Each range was drawn from uniformly, trial by trial."
        * any(each.timing.is_jittered for each in versions)
    )
    phases, count = study.every_trial_phase, len(stimuli.features)
    if len({*stimuli.frequencies}) > 1 or any(
        p.chooses_stimuli or p.order != "random" for p in phases
    ):
        return f"{text} Unless stated, the order was random."
    even = all(sum(study.lengths(phase)) % count == 0 for phase in phases)
    often = "equally often" if even else "as nearly equally often as its length allowed"
    each = f"each of the {count} {'pairs' if stimuli.is_grid else 'pictures'}"
    return f"{text} Within a phase, {each} was shown {often}, in a random order."

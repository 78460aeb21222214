"""The design and the trial, in words for a paper's method."""

import math

from analysis.sections.write_up import listed
from analysis.stats.statistic import counted
from study.reward_maps.design import RewardMapStudy
from study.reward_maps.phases import QuestionnairePhase, TrialsPhase


def design_text(study: RewardMapStudy) -> str:
    tasks = [f"a {task.name} task ({' or '.join(task.options)})" for task in study.tasks]
    orders = [" then ".join(order) for order in study.map_orders]
    breaks = [f"{seconds:g} s" for seconds in study.breaks.values()]
    text = (
        f"Participants learnt {listed(tasks)}, in which the outcome depended probabilistically on "
        f"the stimuli. Each was in one of {counted(len(study.cells), 'cell')}. The maps from "
        f"stimuli to outcomes were {listed(orders, 'or')}, and breaks between blocks lasted at "
        f"least {listed(breaks, 'or')}."
    )
    for arm in study.arms or [""]:
        steps = [_phase(study, phase) for phase in study.trial_phases(arm)]
        text += f" {f'In the {arm} arm the' if arm else 'The'} session had {', then '.join(steps)}."
    asked = [
        study.tasks[phase.task - 1].name
        for phase in study.phases
        if isinstance(phase, QuestionnairePhase) and phase.name not in study.skip
    ]
    if asked:
        text += (
            f" After the {listed(list(dict.fromkeys(asked)))} task{'s' * (len(set(asked)) > 1)}, "
            f"participants described their approach, ticked one of "
            f"{len(study.questionnaire.strategies)} strategies, and marked when they began to "
            "use it."
        )
    return text


def _phase(study: RewardMapStudy, phase: TrialsPhase) -> str:
    blocks, length = study.shape(phase)
    names = listed([study.tasks[task - 1].name for task in phase.tasks])
    text = f"{counted(blocks, 'block')} of {length} {names} trials"
    notes = [
        "of each task, interleaved and cued" * bool(phase.interleaved_with),
        "a retest" * phase.retest,
        f"presented as the {study.tasks[phase.shown_as - 1].name} task" if phase.shown_as else "",
        f"{phase.probes_per_block} a block without feedback" * bool(phase.probes_per_block),
    ]
    return f"{text} ({'; '.join(filter(None, notes))})" if any(notes) else text


def trial_text(study: RewardMapStudy) -> str:
    stimuli, timing, keys = study.stimuli, study.timing, study.keys.options
    filled = f"1 to {stimuli.levels} of its {stimuli.slices}"
    what = {
        "pies": f"two mirrored pies, each with {filled} slices filled",
        "bars": f"two bars, each with {filled} segments filled",
        "dots": f"two cards, each with 1 to {stimuli.levels} dots",
        "images": f"two pictures, each one of {stimuli.levels}",
    }[stimuli.shape]
    even = all(math.prod(study.shape(p)) % stimuli.levels**2 == 0 for p in study.trial_phases())
    often = "equally often" if even else "as nearly equally often as its length allowed"
    return (
        f"Each trial began with a fixation cross for {timing.fixation * 1000:g} ms. The stimuli "
        f"were {what}, {stimuli.diameter_deg:g}° across and centred {stimuli.offset_deg:g}° to "
        f"either side. They stayed until the {keys[0]} or {keys[1]} key was pressed, for at most "
        f"{timing.response * 1000:g} ms. The choice was confirmed for "
        f"{timing.confirmation * 1000:g} ms, and feedback followed for {timing.feedback * 1000:g} "
        f"ms. Within a phase, each of the "
        f"{stimuli.levels**2} pairs was shown {often}, in a random order."
    )

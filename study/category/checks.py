"""Whether a category study can work. Each refusal names the place and the cure."""

from collections.abc import Iterator
from contextlib import contextmanager

from study.arrays import Floats
from study.category import phases
from study.category.maps import FixedMap, ListedMap
from study.category.overrides import FIXED_FOR_A_STUDY, Overrides, changed
from study.category.responses import Rewards
from study.category.structure import Structure, Task
from study.design import base
from study.design.timing import SELF_PACED
from study.errors import InputError, message_of

_ROUNDING = 0.0101  # Thirds may be written as 0.33.


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, InputError) as error:
        raise ValueError(f"{place}: {message_of(error)}") from None


def check_design(study: Structure) -> None:
    _check_maps(study)
    skipped = (*study.skip, *(name for arm in study.arms.values() for name in arm.skip))
    study.check_phases(study.phases, skipped)
    study.keys.check_distinct()
    for phase in study.phases:
        with _at(f"phase {phase.name}"):
            _check_phase(study, phase)
    if study.markers:
        study.markers.check(len(study.tasks))
    for arm in study.arms or [""]:
        _check_arm(study, arm)


def _check_maps(study: Structure) -> None:
    base.no_repeats("maps", study.maps)
    base.no_repeats("map_orders", ("-".join(order) for order in study.map_orders))
    base.no_repeats("map_orders", study.order_names)
    if len(study.order_names) not in (0, len(study.map_orders)):
        raise ValueError("map_orders: these have names. Give the new ones as a table, with theirs.")
    for order in study.map_orders:
        if len(order) != len(study.tasks):
            raise ValueError(
                f"map_orders: {list(order)} needs one map for each of {len(study.tasks)} tasks."
            )
        for name in (name for name in order if name not in study.maps):
            known = ", ".join(study.maps)
            raise ValueError(f"map_orders: there is no map {name}. Use one of: {known}.")
    strategies = study.questionnaire.strategies
    for task in study.tasks:
        if task.images and len(task.images) != len(task.options):
            raise ValueError(f"task {task.name}: images needs a file for each of its options.")
    for name, own in study.maps_used.items():
        if own.right_strategy not in (None, *strategies):
            raise ValueError(
                f"maps.{name}.right_strategy: use one of questionnaire.strategies "
                f"({', '.join(strategies)})."
            )
        if isinstance(own, ListedMap) and not study.stimuli.rows:
            raise ValueError(f"maps.{name} is a column of a table of stimuli. Add stimuli.table.")
        if study.stimuli.shape == "none" and not isinstance(own, FixedMap):
            raise ValueError(f'maps.{name}: with no stimuli, it must have kind = "fixed".')
    for name, number in dict.fromkeys((m, n) for o in study.map_orders for n, m in enumerate(o)):
        with _at(f"maps.{name}"):
            study.maps[name].check(study.stimuli)
            _check_chances(study.chances(name), study.tasks[number], study.rewards)


def _check_chances(chances: Floats, task: Task, rewards: Rewards | None) -> None:
    if chances.shape[1] != len(task.options):
        raise ValueError(
            f"it has {chances.shape[1]} options, and the task {task.name} has "
            f"{len(task.options)}. Give the task a map for that many, of the kind nearest, "
            "gaussian, fixed or table."
        )
    if rewards and rewards.drift and (chances.clip(*rewards.bounds) != chances).any():
        raise ValueError(
            f"its values run from {chances.min():.3g} to {chances.max():.3g}, and rewards.bounds "
            f"keeps them within {list(rewards.bounds)}. Widen the bounds, or change the values."
        )
    if not rewards and abs(chances.sum(axis=1) - 1).max() > _ROUNDING:
        raise ValueError(
            "one option is right on each trial, so each stimulus's probabilities must add up to 1. "
            "If they are chances of being paid, add [rewards]."
        )


def _check_phase(study: Structure, phase: phases.Phase) -> None:
    named = [*phase.tasks, phase.shown_as or 1] if isinstance(phase, phases.TrialsPhase) else []
    if max(getattr(phase, "task", 1), *named, 1) > len(study.tasks):
        raise ValueError(f"use tasks from 1 to {len(study.tasks)}.")
    match phase:
        case phases.TrialsPhase():
            _check_trials(study, phase)
        case phases.InstructionsPhase():
            for page in phase.pages:
                if isinstance(page, phases.IllustratedPage) and page.example:
                    with _at("example"):
                        if study.stimuli.shape == "none":
                            raise ValueError("there are no stimuli. Write pages with no example.")
                        study.stimuli.called(page.example)
        case phases.QuestionnairePhase() if phase.strategies:
            _check_strategies(study, phase)
        case phases.BonusPhase() if not study.points:
            raise ValueError("a bonus is worked out from points. Add [points], with their worth.")


def _check_trials(study: Structure, phase: phases.TrialsPhase) -> None:
    blocks, length = study.shape(phase)
    if blocks * length > base.MAX_TRIALS and not phase.listed:
        raise ValueError(f"a session may have {base.MAX_TRIALS:,} trials at most. Use fewer.")
    if phase.probes_per_block > length:
        raise ValueError(f"probes_per_block may be {length} at most.")
    if phase.watched > length:
        raise ValueError(f"watched may be {length} at most, or true.")
    if max(phase.reversals, default=0) >= (trials := sum(study.lengths(phase))):
        raise ValueError(f"reversals: each must come before the last of its {trials} trials.")
    options = len(study.tasks[phase.task - 1].options)
    if options != len(study.tasks[(phase.shown_as or phase.task) - 1].options):
        raise ValueError("shown_as must name a task with as many options.")
    listed = max((trial.outcome or 0 for trial in phase.listed), default=0)
    if listed > (0 if study.rewards else options):
        cure = "Rewards follow the map: empty it" if study.rewards else f"Use 1 to {options}"
        raise ValueError(f"trial_list has the outcome {listed}. {cure}.")
    if bool(phase.trial_list) != bool(phase.listed):
        raise ValueError("a trial_list is named in a study file, and not with --set.")
    if phase.criterion and phase.criterion.in_a_row > blocks:
        raise ValueError(
            f"criterion.in_a_row is more than its {blocks} blocks. Lower it, or add blocks."
        )
    count, ends = len(study.stimuli.features), [*study.stimuli.ranges.values()]
    if any(
        row.stimulus >= count
        or len(row.features) != len(ends)
        or not all(low <= x <= high for x, (low, high) in zip(row.features, ends, strict=True))
        for row in phase.listed
    ):
        raise ValueError(
            "its trial_list was read for other stimuli. Change them in the study file."
        )
    if phase.chooses_stimuli or study.stimuli.rows:
        phases.deck_of(study.stimuli, phase)


def _check_strategies(study: Structure, phase: phases.QuestionnairePhase) -> None:
    known = study.questionnaire.strategies
    base.no_repeats("strategies", phase.strategies)
    if len(phase.strategies) < 2 or not known.keys() >= {*phase.strategies}:
        raise ValueError(f"strategies: list two or more of {', '.join(known)}.")
    for name in (order[phase.task - 1] for order in study.map_orders):
        if (right := study.maps[name].right_strategy) not in (None, *phase.strategies):
            raise ValueError(f"strategies lacks {right}, which is right for {name}. Add it.")


def instructions_for(
    phase: phases.QuizPhase, earlier: list[phases.Phase]
) -> phases.InstructionsPhase:
    """Those that a quiz sends people back to."""
    for each in reversed(earlier):
        if isinstance(each, phases.InstructionsPhase) and phase.back_to in (None, each.name):
            return each
    called = f" called {phase.back_to}" if phase.back_to else ""
    raise ValueError(
        f"no instructions{called} come before this quiz, for people to go back to. Move it after "
        "some, or correct back_to."
    )


def _check_arm(study: Structure, arm: str) -> None:
    cell, own = base.Cell("", arm=arm), study.phases_in(arm)
    if arm:
        with _at(f"arms.{arm}"):
            _check_overrides(study, study.arms[arm])
    of_arm = study.during(None, cell)
    for changing in (each for each in own if isinstance(each, Overrides) and each.changes):
        with _at(f"phase {changing.name}"):
            _check_overrides(of_arm, changing)
    for place, phase in enumerate(own):
        with _at(f"phase {phase.name} in the arm {arm}" if arm else f"phase {phase.name}"):
            _check_keys(met := study.during(phase, cell), phase)
            if isinstance(phase, phases.TrialsPhase | phases.PracticePhase):
                _check_responses(met, phase)
            if isinstance(phase, phases.QuizPhase):
                instructions_for(phase, own[:place])
    _check_sessions(study, arm)
    trial_phases = study.trial_phases(arm)
    if sum(sum(study.lengths(p)) * len(p.tasks) for p in trial_phases) > base.MAX_TRIALS:
        raise ValueError(f"a session may have {base.MAX_TRIALS:,} trials at most. Use fewer.")
    for task in range(1, len(study.tasks) + 1):
        _check_task(study, task, arm)
    if "task_order" in study.counterbalance:
        _check_can_be_reordered(study, arm)


def _check_sessions(study: Structure, arm: str) -> None:
    cell = base.Cell("", arm=arm)
    numbers, gaps = study.session_numbers(cell), study.gaps_of(cell)
    if len(gaps) + 1 != study.n_sessions:
        raise ValueError(
            f"arms.{arm}: give every arm the same number of gaps. For one that goes straight on, "
            'add a gap with at_least = "0 minutes".'
        )
    asking = ("trials", "survey", "questionnaire")
    used = {numbers[phase.name] for phase in study.phases_in(arm) if phase.kind in asking}
    for number, gap in enumerate(gaps, 1):
        if empty := {number, number + 1} - used:
            raise ValueError(
                f"phase {gap.name}: session {min(empty)} has no trials or questions. Put the gap "
                "between two phases that have some."
            )


def _check_overrides(study: Structure, layer: Overrides) -> None:
    for part, changes in layer.changes.items():
        for key in changes.keys() & {*FIXED_FOR_A_STUDY.get(part, ())}:
            raise ValueError(f"{part}.{key} is the same throughout a study. Set it under [{part}].")
        changed(getattr(study, part), changes, part)


def _check_keys(study: Structure, phase: phases.Phase) -> None:
    keys = study.keys
    keys.check_distinct()
    rated = study.confidence.keys_used if getattr(phase, "confidence", False) else ()
    if keys.pause in rated:
        raise ValueError(f"{keys.pause} both pauses and rates confidence. Change keys.pause.")
    others = (*keys.options, keys.proceed, keys.pause, *rated)
    if getattr(phase, "scanner", False) and study.scanner.key in others:
        raise ValueError(
            f"the scanner sends {study.scanner.key} with every volume, and that key has another "
            "use here. Change scanner.key, or the other."
        )


def _check_responses(study: Structure, phase: phases.TrialsPhase | phases.PracticePhase) -> None:
    own, pays = study.responses, bool(study.rewards)
    if pays != study.feedback_shows.endswith(("reward", "rewards")):
        cure = 'Use "reward" or "all-rewards", or remove' if pays else "Add"
        raise ValueError(f'responses.feedback_shows is "{own.feedback_shows}". {cure} [rewards].')
    if own.offers and not pays:
        raise ValueError("responses.offers could leave out the right answer. Add [rewards].")
    if study.needs_buttons and not study.has_buttons:
        raise ValueError(
            "clicks, rewards, images and options that move are all shown on buttons. Remove "
            "responses.buttons."
        )
    if getattr(phase, "watched", False) and study.timing.response == SELF_PACED:
        raise ValueError("a watched stimulus stays for timing.response. Give that in seconds.")
    for number in getattr(phase, "tasks", [phase.task]):
        task, places = study.tasks[number - 1], study.places(number)
        if study.has_buttons:
            base.no_repeats(f"the options of {task.name}", task.options)
        for offer in own.offers:
            if max(offer) > len(task.options) or len({*offer}) < len(offer):
                raise ValueError(
                    f"responses.offers: {list(offer)} must name different options of "
                    f"{task.name}, from 1 to {len(task.options)}."
                )
        if not study.is_clicked and len(study.keys.options) < places:
            raise ValueError(
                f"{task.name} offers {places} options, and keys.options has "
                f'{len(study.keys.options)}. Add keys, or set responses.by = "clicks".'
            )


def _check_task(study: Structure, task: int, arm: str) -> None:
    retests, usual = ([p.retest for p in study.block_phases(task, each)] for each in (arm, None))
    if not retests:
        raise ValueError(
            f'task {task} has no trials. Add a phase with kind = "trials". [[phases]] replace all '
            "that are inherited, and [phases.NAME] changes just one."
        )
    if retests[0] or retests != sorted(retests):
        raise ValueError(f"task {task}: put its retests after all of its other trials.")
    if retests != usual or study.block_lengths(task, arm=arm) != study.block_lengths(task):
        raise ValueError(f"arms.{arm}: give task {task} the same blocks in every arm.")


def _check_can_be_reordered(study: Structure, arm: str) -> None:
    runs, own = study.first_runs(arm), study.phases_in(arm)
    moved = [own[place] for run in runs.values() for place in run]
    in_turn = all(
        not phase.interleaved_with and (phase in moved or phase.retest)
        for phase in study.trial_phases(arm)
    )
    if len(study.tasks) < 2 or [*runs] != [*range(1, len(study.tasks) + 1)] or not in_turn:
        raise ValueError(
            "counterbalance: task_order needs two tasks or more, with all of task 1's phases, then "
            "all of task 2's, and none interleaved. Only retests may come later."
        )
    if len({sum(own[place].kind == "gap" for place in run) for run in runs.values()}) > 1:
        raise ValueError(
            "counterbalance: with task_order, a task would take its gap with it, and people's "
            "sessions would differ in length. Put the gap between the tasks, or remove task_order."
        )

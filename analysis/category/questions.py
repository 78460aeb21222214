"""The question that a design asks, and the contrasts that answer it."""

from itertools import combinations, pairwise

from study.analysis_rules import Rules
from study.category.design import CategoryStudy
from study.category.maps import RELATIONS
from study.category.phases import TrialsPhase, deck_of
from study.category.schedule import held_out
from study.design.base import Cell

_MOST = 3
_LEAST_IN_A_SERIES = 5  # tasks


def is_series(study: CategoryStudy, rules: Rules) -> bool:
    """Many tasks in named orders, each met once, of which the rules single out no two."""
    each_once = [[n + 1] for n in range(len(study.tasks))]
    varies = study.arms or study.has_criterion or "task_order" in study.counterbalance
    plain = [phase.tasks for phase in study.every_trial_phase] == each_once and not varies
    many = bool(study.order_names) and len(study.tasks) >= _LEAST_IN_A_SERIES
    return many and plain and (rules.source_task, rules.target_task) == (1, 2)


def retested_tasks(study: CategoryStudy) -> dict[int, bool]:
    """Each task that a retest could find forgotten, and whether another task came between.

    A drop at a reversal is no forgetting, and one over nothing but a gap is that gap's own result.
    """
    found, phases = {}, study.trial_phases()
    for task in range(1, len(study.tasks) + 1):
        own = [phase for phase in phases if task in phase.tasks]
        if not (retest := next((phase for phase in own if phase.retest), None)):
            continue
        learnt = phases.index(own[max(own.index(retest) - 1, 0)])
        between = phases.index(retest) > learnt + 1
        is_reversed = any(at < study.lengths(retest)[0] for at in retest.reversals)
        if not is_reversed and (between or task not in (t for _, t in across_gaps(study))):
            found[task] = between
    return found


def interference_id(task: int, rules: Rules) -> str:
    return "interference" if task == rules.source_task else f"interference_task{task}"


def across_gaps(study: CategoryStudy) -> dict[tuple[int, int], list[tuple[TrialsPhase, ...]]]:
    """By each gap and each task that is on both its sides: every cell's two phases next to it."""
    found: dict[tuple[int, int], list[tuple[TrialsPhase, ...]]] = {}
    for cell in study.cells if study.n_sessions > 1 else ():
        numbers = study.session_numbers(cell)
        for task in range(1, len(study.tasks) + 1):
            own = [p for p in study.phases_of(cell) if p.kind == "trials" and task in p.tasks]
            for before, after in pairwise(own):
                if numbers[after.name] == (gap := numbers[before.name]) + 1:
                    found.setdefault((gap, task), []).append((before, after))
    return found


def subspace_bears_on(study: CategoryStudy, rules: Rules, gap: int, task: int) -> bool:
    """The two tasks' relation can do nothing to the change across a gap until both have begun."""
    phases, later = study.trial_phases(), {each.name for _, each in across_gaps(study)[gap, task]}
    end = max((n for n, phase in enumerate(phases, 1) if phase.name in later), default=len(phases))
    met = {each for phase in phases[:end] for each in phase.tasks}
    return crosses_subspaces(study, rules) and met >= {rules.source_task, rules.target_task}


def gap_id(gap: int, task: int) -> str:
    return f"gap{gap}_task{task}"


def paired_maps(study: CategoryStudy, rules: Rules, cell: Cell) -> list[str]:
    """Of the source task and the target, if the cell has them."""
    met, pair = study.tasks_in_order(cell), (rules.source_task, rules.target_task)
    return [cell.map_of(met[task - 1]) for task in pair if task <= len(met)]


def relations(study: CategoryStudy, rules: Rules) -> set[str]:
    """Of the source task's subspace to the target's, in each order of maps that has both."""
    if is_series(study, rules):
        return set()
    pair = rules.source_task, rules.target_task
    orders = [order for order in study.map_orders if max(pair) <= len(order)]
    return {study.relation(order[task - 1] for task in pair) for order in orders}


def crosses_subspaces(study: CategoryStudy, rules: Rules) -> bool:
    """Whether some people have two tasks in one subspace, and others in two."""
    return relations(study, rules) >= {*RELATIONS}


def tests_held_out(study: CategoryStudy, task: int) -> bool:
    phases, arm = [p for p in study.trial_phases() if task in p.tasks], next(iter(study.arms), "")
    shown = {number for phase in phases for number in deck_of(study.stimuli, phase)}
    return any(p.chooses_stimuli for p in phases) and bool(shown & held_out(study, task, arm))


def usual_question(study: CategoryStudy, rules: Rules) -> tuple[str, list[str]]:
    arms = [f"{first}_{second}" for first, second in combinations(study.arms, 2)]
    crossed, tasks = crosses_subspaces(study, rules), range(1, len(study.tasks) + 1)
    if is_series(study, rules):
        return "What passes from one task to the next?", ["series_gain", "series_practice"]
    for gap, task in sorted(across_gaps(study)):
        key = gap_id(gap, task)
        ids = [key, *(f"{key}_{pair}" for pair in arms), *(["gain_all"] if crossed else [])]
        return f"How does task {task} change between sessions {gap} and {gap + 1}?", ids[:_MOST]
    for task in retested_tasks(study):
        key = interference_id(task, rules)
        ids = [key, *(f"{key}_{each}" for each in ([*arms, "subspace"] if crossed else arms))]
        return f"How much of task {task} is lost by its retest, and when?", ids[:_MOST]
    for task in (task for task in tasks if tests_held_out(study, task)):
        key = f"held_out_task{task}"
        ids = [*(f"{key}_{pair}" for pair in arms), f"{key}_over_chance", f"{key}_trained"]
        ending = f", and does the arm ({', '.join(study.arms)}) matter" if arms else ""
        return f"Do people generalise to stimuli that they were never taught{ending}?", ids[:_MOST]
    if arms:
        scores = ["accuracy"] if len(tasks) > 1 else []
        scores += [f"accuracy_task{task}" for task in tasks]
        ids = [f"{score}_{pair}" for score in scores for pair in arms]
        return f"Does learning differ between the arms ({', '.join(study.arms)})?", ids[:_MOST]
    if crossed:
        return (
            "Does a first task help more with a second when the two share a subspace?",
            ["gain_all", "z_all", "F_interaction_all"],
        )
    forms = ("accuracy_task{}", "growth_task{}", "accuracy_probes_task{}")
    return "How well did people learn?", [form.format(task) for task in tasks for form in forms]

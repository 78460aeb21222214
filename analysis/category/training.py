"""How people were trained: stimuli held out, criteria, and phases or cells that differ."""

from functools import partial
from itertools import pairwise

import pandas as pd

from analysis.category.designed_sample import DesignedSample
from analysis.category.designs import between_arms
from analysis.page.blocks import Heading, Picture, Section
from analysis.page.style import STRIPS, strips
from analysis.stats import simple
from analysis.stats.statistic import listed
from study.category.phases import TrialsPhase
from study.category.schedule import is_met


def training(sample: DesignedSample) -> Section:
    section, study = Section("Training and generalisation"), sample.study
    if not sample.included:
        return section
    for task in sample.tasks:
        if sample.accuracy(task, "held_out").count():
            _held_out(section, sample, task)
    for phase in (phases := study.every_trial_phase):
        if phase.criterion:
            _criterion(section, sample, phase)
    changes = any(each.changes for each in (*study.arms.values(), *phases))
    if changes or any(phase.chooses_stimuli for phase in phases):
        _by_phase(section, sample)
    if study.counterbalance:
        _counterbalancing(section, sample)
    return section


def _held_out(section: Section, sample: DesignedSample, task: int) -> None:
    trained, held_out = (sample.accuracy(task, kind) for kind in ("trained", "held_out"))
    key, what = f"held_out_task{task}", "Accuracy on held-out stimuli"
    opening = f"Some stimuli of task {task} never had feedback, and test how people generalised."
    section.add(Heading(f"Held-out stimuli of task {task}", opening))
    both = pd.DataFrame({"trained": trained, "held out": held_out})
    rows = {
        f"{arm}: {name}".removeprefix(": "): own[name].dropna()
        for arm, own in sample.by_arm(both).items()
        for name in own
    }
    chance = sample.chance(task)
    draw = partial(
        strips, {name: own for name, own in rows.items() if len(own)}, "Accuracy", chance
    )
    section.add(Picture(f"held-out-task{task}", f"Accuracy with no feedback. {STRIPS}", draw))
    section.mean(key, what, held_out, "On held-out stimuli, {:.1%} of choices were right")
    wording = f"{what} was [better than|worse than|not clearly different from] guessing"
    section.paired(f"{key}_over_chance", "Held out − guessing", held_out - chance, wording)
    wording = f"{what} was [higher than|lower than|not clearly different from] that on trained ones"
    section.paired(f"{key}_trained", "Held out − trained", held_out - trained, wording)
    section.say(
        "Both are of trials with no feedback. The two sets may differ in how easy they are."
    )
    between_arms(section, sample, key, what, held_out)


def _criterion(section: Section, sample: DesignedSample, phase: TrialsPhase) -> None:
    assert phase.criterion
    rows, (most, _) = [], sample.study.shape(phase)
    trials = sample.trials[sample.trials["phase"] == phase.name]
    # The session went by every answer, whatever the rules of the analysis drop.
    trials = trials.assign(right=trials["choice"] == trials["outcome"])
    for person, own in trials.groupby("participant"):
        rounds = own.groupby(own.groupby("task")["block"].rank(method="dense"))["right"]
        blocks = [block.tolist() for _, block in rounds]
        rows.append((person, phase.name, len(blocks), int(is_met(phase.criterion, blocks))))
    table = pd.DataFrame(rows, columns=["participant", "phase", "blocks", "reached"])
    section.files["criterion.csv"] = pd.concat([section.files.get("criterion.csv"), table])
    run = phase.criterion.in_a_row
    needed = f"{phase.criterion.accuracy:.0%} right in "
    needed += f"{run} blocks in a row" if run > 1 else "1 block"
    opening = f"The phase “{phase.name}” ended after {needed}, or else after {most}."
    section.add(Heading(f"Learning to criterion in {phase.name}", opening))
    section.say(f"{opening} Its later blocks, in any curve, hold only the slower learners.")
    section.find(
        f"criterion_{phase.name}_reached",
        "Reached it",
        partial(simple.share, table["reached"]),
        "{:.0%} of participants reached that criterion",
    )
    blocks, key = table.set_index("participant")["blocks"], f"criterion_{phase.name}_blocks"
    wording = "Counting the limit for any who did not, they took {:.1f} blocks"
    section.mean(key, "Blocks taken", blocks, wording)
    between_arms(section, sample, key, "The number of blocks", blocks)


def _by_phase(section: Section, sample: DesignedSample) -> None:
    trials, study = sample.trials, sample.study
    trials = trials.assign(
        accuracy=trials["correct"],
        rt=trials["rt"].where(trials["correct"].notna()),
        missed=trials["choice"].isna().astype(float).mask(trials["watched"]),
    )
    measures = {"accuracy": "mean", "rt": "median", "missed": "mean"}
    scores = trials.groupby(["phase", "participant"], sort=False).agg(measures)
    section.files["phases.csv"] = scores.reset_index()
    phases = [p for p in study.every_trial_phase if p.name in scores.index.get_level_values(0)]
    pairs = {
        (a.name, b.name): None
        for arm in study.arms or [""]
        for a, b in pairwise(p for p in study.trial_phases(arm) if p in phases)
        if a.changes != b.changes
    }
    section.add(Heading("Phase by phase", "We also compared the phases." if pairs else ""))
    missed = scores["missed"].groupby("phase").mean().dropna()  # Nobody misses what they watch.
    if shares := [f"{missed[p.name]:.1%} in “{p.name}”" for p in phases if p.name in missed]:
        section.say(f"The share of trials missed was {listed(shares)}.")
    for name, what in (("accuracy", "Accuracy"), ("rt", "RT")):
        for first, second in pairs:
            section.paired(
                f"{name}_{second}_{first}",
                f"{what}, {second} − {first}",
                scores.loc[second, name] - scores.loc[first, name],
                f"{what} was [higher|lower|not clearly different] in “{second}” than in “{first}”",
            )
    if pairs:
        section.say("A later phase has had more practice too, which is part of any difference.")
    if any(arm.changes for arm in study.arms.values()):
        overall = trials.groupby("participant").agg(measures)
        for name, what in (("rt", "RT"), ("missed", "The share of trials missed")):
            between_arms(section, sample, name, what, overall[name])


def _counterbalancing(section: Section, sample: DesignedSample) -> None:
    section.add(Heading("Counterbalancing", "We checked the factors that were counterbalanced."))
    accuracy = sample.trials.groupby("participant")["correct"].mean()
    for name in dict.fromkeys(sample.study.counterbalance):
        words = {"keys": "the keys swapped", "task_order": "another task first"}[name]
        groups = sample.split(accuracy, name, (True, False))
        wording = f"Accuracy was [higher|lower|not clearly different] with {words}"
        section.between(
            f"accuracy_{name}",
            f"Accuracy, {words} − as usual",
            groups,
            wording,
            classical=sample.rules.classical,
        )

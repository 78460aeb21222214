"""Text to start a paper from: the method as it was run, and the main results in APA style."""

from collections.abc import Sequence
from pathlib import Path

from analysis.blocks import Finding, Heading, Paragraph, Section
from analysis.evidence import Evidence
from analysis.page import maker
from analysis.sections.further.people import described
from analysis.sections.participants import rules_text
from analysis.stats.statistic import counted
from study.design import Study
from study.phases import QuestionnairePhase, TrialsPhase


def write_up(
    folder: Path, evidence: Evidence, main: Sequence[Section], banners: Sequence[str]
) -> Section:
    section = Section("For a paper")
    if not evidence.included:
        return section
    study, sessions = evidence.data.study, [p.participant.session for p in evidence.included]
    section.say("A draft to check and edit, also in write-up.txt.")
    if not all(sessions):
        section.warn(
            f"These files do not record how they were collected, so the method below describes the "
            f"study {study.name}, and not necessarily yours."
        )
    if any(session and "archive" in session.source for session in sessions):
        section.warn(
            "The method below is the design as published. In the archive, stimuli were not equally "
            "frequent, and participants shared sequences."
        )
    section.add(Heading("Method"))
    for text in (_participants(evidence), _design(study), _trial(study), _apparatus(evidence)):
        if text:
            section.say(text)
    section.say(f"{rules_text(evidence)} The analysis was done with {maker()}.")
    section.add(Heading("Results"))
    for part in main:
        for text in _results(part):
            section.say(text)
    lines = [block.text for block in section.blocks[1:] if isinstance(block, Heading | Paragraph)]
    (folder / "write-up.txt").write_text("\n\n".join([*banners, *lines]) + "\n", encoding="utf-8")
    return section


def _listed(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _participants(evidence: Evidence) -> str:
    reasons = [
        person.exclusion.partition(" (")[0] for person in evidence.scored if person.exclusion
    ]
    reasons += ["withdrawn"] * len(evidence.data.withdrawals)
    phrases = described(evidence)[1]
    text = f"The sample was {counted(len(evidence.included), 'participant')}"
    text += f" ({'; '.join(phrases)})." if phrases else "."
    if reasons:
        counts = "; ".join(
            f"{reason}: {reasons.count(reason)}" for reason in dict.fromkeys(reasons)
        )
        text += f" A further {counted(len(reasons), 'was', 'were')} left out ({counts})."
    return text


def _design(study: Study) -> str:
    tasks = [f"a {task.name} task ({' or '.join(task.options)})" for task in study.tasks]
    orders = [" then ".join(order) for order in study.map_orders]
    breaks = [f"{seconds:g} s" for seconds in study.breaks.values()]
    text = (
        f"Participants learnt {_listed(tasks)}, in which the outcome depended probabilistically on "
        f"the stimuli. Each was in one of {counted(len(study.cells), 'cell')}. The maps from "
        f"stimuli to outcomes were {_listed(orders, 'or')}, and breaks between blocks lasted at "
        f"least {_listed(breaks, 'or')}."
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
            f" After the {_listed(list(dict.fromkeys(asked)))} task{'s' * (len(set(asked)) > 1)}, "
            f"participants described their approach, ticked one of "
            f"{len(study.questionnaire.strategies)} strategies, and marked when they began to "
            "use it."
        )
    return text


def _phase(study: Study, phase: TrialsPhase) -> str:
    blocks, length = study.shape(phase)
    names = _listed([study.tasks[task - 1].name for task in phase.tasks])
    text = f"{counted(blocks, 'block')} of {length} {names} trials"
    notes = [
        "of each task, interleaved and cued" * bool(phase.interleaved_with),
        "a retest" * phase.retest,
        f"presented as the {study.tasks[phase.shown_as - 1].name} task" if phase.shown_as else "",
        f"{phase.probes_per_block} a block without feedback" * bool(phase.probes_per_block),
    ]
    return f"{text} ({'; '.join(filter(None, notes))})" if any(notes) else text


def _trial(study: Study) -> str:
    stimuli, timing, keys = study.stimuli, study.timing, study.keys.options
    filled = f"1 to {stimuli.levels} of its {stimuli.slices}"
    what = {
        "pies": f"two mirrored pies, each with {filled} slices filled",
        "bars": f"two bars, each with {filled} segments filled",
        "dots": f"two cards, each with 1 to {stimuli.levels} dots",
        "images": f"two pictures, each one of {stimuli.levels}",
    }[stimuli.shape]
    return (
        f"Each trial began with a fixation cross for {timing.fixation * 1000:g} ms. The stimuli "
        f"were {what}, {stimuli.diameter_deg:g}° across and centred {stimuli.offset_deg:g}° to "
        f"either side. They stayed until the {keys[0]} or {keys[1]} key was pressed, for at most "
        f"{timing.response * 1000:g} ms. The choice was confirmed for "
        f"{timing.confirmation * 1000:g} ms, and feedback followed for {timing.feedback * 1000:g} "
        f"ms. Within a phase, each of the "
        f"{stimuli.levels**2} pairs was shown equally often, in a random order."
    )


def _apparatus(evidence: Evidence) -> str:
    sessions = [s for person in evidence.included if (s := person.participant.session) and s.rig]
    if not sessions:
        return ""

    def each(values: list[object]) -> str:
        return _listed(sorted({str(value) for value in values}), "or")

    rates = [
        f"{s.rig['refresh_hz']:.0f} Hz" if s.rig.get("refresh_hz") else "an unmeasured rate"
        for s in sessions
    ]
    return (
        f"The task ran in PsychoPy {each([s.versions.get('psychopy', '') for s in sessions])} on a "
        f"screen refreshing at {each(list(rates))}, seen from "
        f"{each([format(s.rig['profile']['distance_cm'], 'g') for s in sessions])} cm."
    )


def _results(section: Section) -> list[str]:
    """A paragraph for each heading, from the sentences of the results that could be computed."""
    paragraphs: dict[str, list[str]] = {}
    title = section.title
    for block in section.blocks:
        if isinstance(block, Heading):
            title = f"{section.title}. {block.text}"
        elif isinstance(block, Finding) and block.statistic:
            paragraphs.setdefault(title, []).append(f"{block.label}: {block.sentence}")
    return [f"{title}. {' '.join(sentences)}" for title, sentences in paragraphs.items()]

"""The analyses of a category study. Each section appears when the data have what it needs."""

import csv
import json
from dataclasses import replace
from functools import cache, partial
from typing import cast

from analysis.category import comparisons, questions
from analysis.category.accuracy import accuracy_by_task
from analysis.category.choice_maps import choices
from analysis.category.comparisons import conditions_compared
from analysis.category.contents import as_found_text, contents
from analysis.category.curves import person_blocks
from analysis.category.designed_sample import DesignedSample
from analysis.category.designs import designs
from analysis.category.further import further
from analysis.category.learning import earnings, learning, over_sessions, reaction_times
from analysis.category.maps import maps
from analysis.category.method import design_text, trial_text
from analysis.category.mixed import mixed_by_design, mixed_by_phase
from analysis.category.participant_page import Pages
from analysis.category.participants import about_people, person_table, rules_text, trial_counts
from analysis.category.power import power_plan
from analysis.category.predictive import predictive_checks
from analysis.category.reversals import reversals
from analysis.category.sample import Sample
from analysis.category.self_reports import confidence, strategies
from analysis.category.series import series
from analysis.category.sessions import across_the_gaps
from analysis.category.simulations.running import run_simulations, shown_summary
from analysis.category.simulations.section import simulations
from analysis.category.strategies import decision_bounds
from analysis.category.subspaces.correlations import correlations
from analysis.category.task_order import TaskOrder
from analysis.category.training import training
from analysis.category.transfer import transfer
from analysis.page.blocks import Paragraph, Section
from analysis.page.repeats import tell_once
from analysis.paradigm import AnalysisDeclaration, Findings, Request, Simulating
from analysis.sections.fits import fits
from analysis.sections.inference import inference
from study.category.coding import read_ratings
from study.category.design import CategoryStudy
from study.category.rules import CategoryRules
from study.design.settings import CONFIG
from study.files import read_text
from study.reading.dataset import Participant
from study.results import Results

_ARCHIVE_DIFFERS = (
    "The method below is the design as published. In the archive, stimuli were not equally "
    "frequent, and participants shared sequences."
)
_DEVELOPED_HERE = (
    "Our learners were developed on these participants, so their scores here are optimistic. Odd "
    "against even numbers is no test: the odd all had Sub1 first and the even Add1, and both "
    "halves were used. docs/findings/comparison.md has the test on other labs' data."
)


def _report(request: Request) -> Findings:
    rules = cast(CategoryRules, request.rules)
    if isinstance(request.data.study, CategoryStudy):
        return _with_a_design(request, TaskOrder.of(request.data, rules))
    sample = Sample(request.data, rules)
    found = _of_any_data(request, sample, request.fits)
    compared, carried, *_ = found.main
    tell_once([compared], [carried])  # If all met the tasks in one order, transfer repeats a test.
    question, primary = comparisons.usual_question(sample)
    cautions = ["The data do not record how they were collected. Add your own procedure."]
    method = [as_found_text(sample)]
    return replace(found, question=question, primary=primary, method=method, cautions=cautions)


def _of_any_data(request: Request, sample: Sample, stored: Results | None) -> Findings:
    chosen, curves, people = choices(sample), person_blocks(sample), person_table(sample)
    if isinstance(sample, DesignedSample) and sample.is_series:
        # Task by task, its conditions would only compare whichever maps they had then.
        courses, tests = [series(sample, stored), reaction_times(sample, {})], [Section("")] * 3
    else:
        courses = [learning(sample, curves, request), reaction_times(sample, curves)]
        tests = [conditions_compared(sample), transfer(sample), mixed_by_phase(sample)]
    special = [reversals(sample), earnings(sample, curves), over_sessions(sample, curves)]
    models = [
        fits(stored, sample.ids, partial(predictive_checks, sample), request.data.study.models),
        inference(request.inference, sample.ids, stored, sample.trials["chance"].mean()),
        decision_bounds(sample, stored),
    ]
    rows = people.to_dict("index")
    pages = cache(partial(Pages, sample, stored))  # The statistics alone do not wait for them.
    return Findings(
        sample.scored,
        [contents(sample), *courses, *tests, chosen, *special, *models],
        [*tests, *special, *models],
        method=[],
        analysis=rules_text(sample),
        row_of=lambda person: rows[person.participant.id],
        page_of=lambda person: pages().of(person.participant),
        counts=trial_counts(sample),
        about_people=about_people(sample, people),
        scored_trials=sample.trials,
        variables=sample.variables,
    )


def _with_a_design(request: Request, order: TaskOrder) -> Findings:
    """The design's own contrasts come first. They alone, with the models, are written up."""
    sheet, study = request.coding, request.data.study
    ratings = order.table(read_ratings(sheet, request.data)) if sheet else None
    sample = DesignedSample(order.data(request.data), order.rules, ratings)
    # These have many figures, which other processes draw while the slow tests are worked out.
    before = [maps(sample), accuracy_by_task(sample), correlations(sample)]
    found = _of_any_data(request, sample, order.fits(request.fits))
    read, curves, speed, compared, carried, by_phase, chosen, *rest = found.sections
    *special, fitted, inferred, bounds = rest
    general = [speed, carried, compared, by_phase, chosen]
    after = [
        across_the_gaps(sample),
        designs(sample),
        training(sample),
        confidence(sample),
        mixed_by_design(sample),
    ]
    last = [strategies(sample), further(sample)]
    tell_once([*before, *after, *last], [curves, *general])
    main, models = [*before, curves, *after, *special], [fitted, inferred, bounds]
    archived = any(map(_from_archive, sample.included))
    if archived and (request.fits or request.inference):
        (fitted if request.fits else inferred).blocks.insert(0, Paragraph(_DEVELOPED_HERE, True))
    reordered = [Paragraph(order.warning, warning=True)] if order.warning else []
    trials = sample.trials
    if order.numbers:  # accuracy.csv numbers the tasks as the files do.
        trials = trials.assign(task=request.data.trials()["task"])
    simulated = request.simulated("simulate", "runs.csv", lambda each: not _outdated(each, study))
    question, primary = questions.usual_question(study, order.rules)
    return replace(
        found,
        sections=[read, *main, *general, *last, *models, simulations(simulated)],
        main=[*main, *models],
        question=question,
        primary=primary,
        method=[design_text(study), trial_text(study)],
        about_people=[*reordered, *found.about_people],
        cautions=[_ARCHIVE_DIFFERS] if archived else [],
        scored_trials=trials,
        published=_published(sample),
    )


def _outdated(simulated: Results, study: CategoryStudy) -> bool:
    """Whether simulations under this study's name are of maps that have since been edited."""
    now = {name: each.model_dump(mode="json") for name, each in study.maps.items()}
    return simulated.settings["study"] == study.name and any(
        now.get(name, {}).get(key) != json.loads(json.dumps(value))
        for name, then in simulated.settings.get("maps", {}).items()
        for key, value in then.items()
    )


def _from_archive(person: Participant) -> bool:
    return bool(person.session and "archive" in person.session.source)


def _published(sample: DesignedSample) -> dict[str, str]:
    """Only beside the authors' own data: another lab may borrow their analysis rules."""
    theirs = all(map(_from_archive, sample.data.participants))
    if not (sample.rules.published and theirs and sample.pair == (1, 2)):
        return {}
    text = read_text(CONFIG / "published" / f"{sample.rules.published}-behaviour.csv")
    return {
        row["id"]: row["published"] for row in csv.DictReader(text.splitlines()) if row["published"]
    }


ANALYSES = AnalysisDeclaration(
    _report,
    f"{__package__}.preview:preview",
    Simulating(run_simulations, shown_summary, "simulations.html", 1000),
    power_plan,
)

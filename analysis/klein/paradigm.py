"""The analyses of a Klein study."""

from functools import partial

from analysis.klein.learning import learning
from analysis.klein.participants import TESTS_TEXT, about_people, page_of, row_of
from analysis.klein.power import power_plan
from analysis.klein.resemblance import closest_learners, replay_all, resemblance
from analysis.klein.simulating import measured_transfer, simulate_klein
from analysis.klein.table_one import shown_transfer
from analysis.klein.transfer import mixed_model, questions, transfer
from analysis.paradigm import AnalysisDeclaration, Findings, Request, Simulating
from analysis.stats.statistic import counted, listed
from modelling.klein.settings import klein_settings
from modelling.klein.transfer import DEFAULT_RUNS
from study.design.timing import in_words
from study.klein.design import KleinStudy
from study.klein.scoring import score_klein


def _report(request: Request) -> Findings:
    study, scored = request.data.study, score_klein(request.data, request.rules)
    included = [each for each in scored if not each.exclusion]
    replays = replay_all(study, included, request.seed, request.workers)
    closest = closest_learners(replays)
    main = [learning(study, included), transfer(study, included), questions(study, included)]
    main += [mixed_model(study, included), resemblance(replays)]
    request.record.settings["learners"] = klein_settings().model_dump()
    return Findings(
        scored,
        [*main, measured_transfer(request)],
        main,
        question="Do people carry the structure of one instance over to the next?",
        primary=["transfer_gain", "transfer_over_chance", "errors_saved"],
        method=[_task_text(study)],
        analysis=TESTS_TEXT.replace(" are ", " were ").replace(" is ", " was "),
        row_of=partial(row_of, closest),
        page_of=partial(page_of, replays),
        about_people=about_people(scored, closest),
        block_columns=("phase", "instance", "block"),
        task_column="instance",
    )


def _task_text(study: KleinStudy) -> str:
    """For a paper's method."""
    group, timing = study.group, study.timing
    operators = [
        f"{name} led from {', '.join(group.states)} to {', '.join(ends)}"
        for name, ends in group.operators.items()
    ]
    learnt = len(study.learning_instances)
    text = (
        f"Participants learnt {counted(learnt, 'instance')} of one structure, in which "
        f"{listed(operators)}. Each instance gave the states new letter strings and the operators "
        f"new shapes. After a fixation cross of {in_words(timing.fixation, 1000)} ms, a string and "
        "a shape were shown, and participants chose in their own time which string followed. The "
        f"right answer was then shown for {in_words(timing.feedback, 1000)} ms. Blocks of all "
        f"{study.n_items} items were repeated until one was perfect, for "
        f"{study.learning.max_blocks} at most."
    )
    if study.learning.opening == "different-shapes":
        text += " The opening trials of each instance showed each shape once."
    if probed := len(study.instance_phases) - learnt:
        text += (
            f" In {counted(probed, 'further instance')}, one study trial for each shape was "
            "followed by questions on the end state, the operator and the start state of every "
            "other item, wherever these had one answer, with no feedback."
        )
    return text


ANALYSES = AnalysisDeclaration(
    _report,
    f"{__package__}.preview:preview",
    Simulating(simulate_klein, shown_transfer, "klein.html", DEFAULT_RUNS),
    power_plan,
)

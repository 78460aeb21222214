"""A Klein study's records."""

from study.klein import table
from study.klein.design import KleinStudy
from study.klein.export import klein_contents
from study.klein.scoring import score_klein
from study.paradigm import Records

RECORDS = Records(
    study=KleinStudy,
    row=table.KleinRow,
    required=table.REQUIRED_COLUMNS,
    read_trials=table.read_trials,
    has_planned_trials=lambda person, study: (
        table.whole_instances(person.trials, study) == len(study.instance_phases)
    ),
    score=score_klein,
    export=klein_contents,
    check_finished=table.refuse_lost_rows,
    journal_prefix="klein-",
    trials_counted_within="instance",
)

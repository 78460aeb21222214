"""A Klein study's records."""

from study.klein.design import KleinStudy
from study.klein.export import klein_contents
from study.klein.scoring import score_klein
from study.klein.table import (
    REQUIRED_COLUMNS,
    KleinRow,
    read_trials,
    refuse_lost_rows,
    whole_instances,
)
from study.paradigm import Records

RECORDS = Records(
    study=KleinStudy,
    row=KleinRow,
    required=REQUIRED_COLUMNS,
    read_trials=read_trials,
    has_planned_trials=lambda person, study: (
        whole_instances(person.trials, study) == len(study.instance_phases)
    ),
    score=score_klein,
    export=klein_contents,
    check_finished=refuse_lost_rows,
    journal_prefix="klein-",
)

"""The records of a category study, whose design is optional."""

from study.category import rules, trial_table
from study.category.coding import write_coding_sheet
from study.category.design import CategoryStudy
from study.category.designed_trials import ADVICE
from study.category.events import events
from study.category.export import category_contents
from study.category.observed_design import ObservedStudy
from study.category.rows import TrialRow, row_type
from study.category.scoring import has_planned_trials, score, winnings
from study.paradigm import RecordDeclaration

RECORDS = RecordDeclaration(
    study=CategoryStudy,
    row=TrialRow,
    required=trial_table.REQUIRED_COLUMNS,
    read_trials=trial_table.read_trials,
    has_planned_trials=has_planned_trials,
    score=score,
    export=category_contents,
    rules=rules.WITH_A_DESIGN,
    own_rules=rules.CategoryRules,
    check_rules=rules.check_rules,
    write_coding_sheet=write_coding_sheet,
    leaves_out_odd_rows=True,
    advice=ADVICE,
    row_for=row_type,
    winnings=winnings,
    events=events,
)
OBSERVED = RecordDeclaration(
    study=ObservedStudy,
    row=trial_table.ObservedRow,
    required=trial_table.REQUIRED_WITH_NO_DESIGN,
    read_trials=trial_table.read_trials,
    score=score,
    export=category_contents,
    rules=rules.WITH_NO_DESIGN,
    own_rules=rules.ObservedRules,
    check_rules=rules.check_rules,
    leaves_out_odd_rows=True,
    joins_files=True,
    any_options=True,
    as_seen_in=ObservedStudy.as_seen_in,
)

"""A first columns.toml, from a file's own columns and values, for its owner to complete."""

import json
import math
import re
from collections import Counter
from itertools import compress
from pathlib import Path

from study.design.base import MOST_OPTIONS
from study.errors import InputError
from study.formats import DataFormat
from study.reading.cells import may_mean_correct
from study.reading.delimited import read_sheet
from study.reading.discovery import COLUMNS_FILE
from study.reading.labels import LOSS, code_key
from study.reading.numbers import parse_number, unlisted
from study.reading.sheet import Sheet

DRAFT_FILE = "columns-draft.toml"
_MOST_LISTED = 60  # columns
_USUAL_NAMES = {
    "participant": r"(participant|subject|subj|sub|ppt|pp|person|worker|prolific)_?(id|pid|nr|no)?"
    r"|id|pid",
    "task": r"task_?(name|id|nr)?|problem|context|game",
    "trial": r"trials?_?(n|nr|no|num|number|index|idx|id)?|.*trials?\.thisn",
    "block": r"blocks?_?(n|nr|no|num|number|index|id)?|.*blocks?\.thisn",
    "session": r"(sess(ion)?|day|visit)_?(n|nr|no|num|number)?",
    "stimulus": r"stim(ulus)?_?(id|name|file|nr|no)?|image|picture",
    "phase": r"phase|stage",
    "condition": r"cond(ition)?|group|arm|curriculum",
    "choice": r"choice|resp(onse)?|key|button|.*\.(keys|resp)|key_?press(ed)?|chosen|action"
    r"|deck|arm_?chosen",
    "outcome": r"outcome|cat(egory)?|answer|corr(ect)?_?(ans|answer|key|resp|response)|.*\.cresp",
    "rt": r"rt(_?m?s)?|.*\.rt|(reaction|response)_?time|latency",
    "reward": r"rew(ard(ed|s)?)?|points?|pay(off|out)|gains?|wins?|won",
}
_GAIN = r"gains?|wins?|won"
_DAY_IN_NAME = re.compile(
    r".+?([-_ ]*(?:day|ses(?:s|sion)?|visit)[-_ ]*)\d+([-_ ]?).*", re.IGNORECASE
)
_FEEDBACK = r"outcome|correct|acc(uracy)?|feedback|fb|result"  # It may be a verdict or a reward.


class Unmapped(InputError):
    """A file whose columns are not ours. The message ends with the draft."""

    draft: str
    place: Path  # where to save it


def with_draft(error: InputError, path: Path, form: DataFormat) -> InputError:
    """The error with a draft, unless there is a columns.toml already, or no table to draft from."""
    if path.with_name(COLUMNS_FILE).exists():
        return error
    try:
        sheet, header = read_sheet(path, []), []
        if sum(math.isfinite(parse_number(name)) for name in sheet.columns) > 1:
            header = [f"column{n + 1}" for n in range(len(sheet.columns))]
            sheet = read_sheet(path, [], header=header)
    except InputError:
        return error
    if len(sheet.columns) < 3 or not sheet.lines:
        return error
    draft = drafted(sheet, form)
    unmapped = Unmapped(f"{error.with_flags}\n\nHere is a {COLUMNS_FILE} to complete:\n\n{draft}")
    unmapped.draft, unmapped.place = draft, path.with_name(DRAFT_FILE)
    return unmapped


def drafted(sheet: Sheet, form: DataFormat) -> str:
    """Only a column's name is guessed at. A feature or a code that is in doubt is left open."""
    values = {name: _values(sheet, name) for name in sheet.columns if name}
    ours = form.row._fields
    found = {name: name for name in ours if name in values and name != "correct"}
    for name in (name for name in _USUAL_NAMES if name in ours and name not in found):
        free = (each for each in values if each not in found.values() and values[each])
        if theirs := next((each for each in free if re.fullmatch(_USUAL_NAMES[name], each)), ""):
            found[name] = theirs
    wanted = [name for name in form.required if name not in found]
    if "u1" in wanted and "u2" not in wanted:
        wanted.append("u2")
    derive, correct = _derivation(found, values, form) if "outcome" in ours else ([], [])
    if form.any_options:
        wanted += [] if found.keys() & {"outcome", "reward", "reward1"} or derive else ["outcome"]
        wanted += [] if "u1" in found else ["u1", "u2"]
        wanted += [] if found.keys() & {"u1", "stimulus"} else ["stimulus"]
    by_day = []
    if "participant" in wanted and (day := _DAY_IN_NAME.fullmatch(sheet.path.stem)):
        pattern = f"{{participant}}{day[1]}{{session}}{day[2] and day[2] + '*'}"
        by_day = [f"file_name = {_quoted(pattern)}"] if "session" in ours else []
    wanted = [name for name in wanted if name != "participant" or not by_day]
    named = found | _net_reward(found, values)
    lines = [
        "# Check every line. Complete those that begin with #, if they apply to your task.",
        f"# Save it as {COLUMNS_FILE}.",
        *by_day,
        *_settings(sheet, found, values),
        *derive,
        "",
        "[columns]  # ours = yours",
        *(f"{name} = {_quoted(theirs)}" for name, theirs in named.items() if name != theirs),
        *(f'# {name} = ""' for name in wanted),
        *correct,
        "",
        "[constants]  # what the files have no column for",
        *(['# participant = "{file}"'] if "participant" in wanted else []),
        "",
        "[codes]  # yours = ours",
        *_codes({n: values[found[n]] for n in ("choice", "outcome") if n in found}, form),
        "",
        "# The file's other columns:",
    ]
    others = [name for name in values if name not in found.values()]
    lines += [f"#   {_quoted(name)}: {_summary(values[name])}" for name in others[:_MOST_LISTED]]
    if len(others) > _MOST_LISTED:
        lines.append(f"#   and {len(others) - _MOST_LISTED} more")
    return "\n".join(lines) + "\n"


def _net_reward(found: dict[str, str], values: dict[str, Counter[str]]) -> dict[str, str]:
    """Gains without their losses would make the Iowa task's bad decks the good ones."""
    loss = next((name for name in values if re.fullmatch(LOSS, name)), "")
    if not (loss and re.fullmatch(_GAIN, gain := found.get("reward", ""))):
        return {}
    sign = "+" if any(parse_number(cell) < 0 for cell in values[loss]) else "-"
    return {"reward": f"{{{gain}}} {sign} {{{loss}}}"}


def _values(sheet: Sheet, name: str) -> Counter[str]:
    return Counter(map(unlisted, compress(sheet.text(name), sheet.filled(name))))


def _settings(sheet: Sheet, found: dict[str, str], values: dict[str, Counter[str]]) -> list[str]:
    def numbers(ours: str) -> list[float]:
        cells = values[found[ours]].elements() if ours in found else ()
        return sorted(filter(math.isfinite, map(parse_number, cells)))

    lines = []
    if all(re.fullmatch(r"column\d+", name) for name in sheet.columns):
        lines.append(f"header = {json.dumps([*sheet.columns])}  # Give the columns your own names.")
    if (times := numbers("rt")) and times[len(times) // 2] > 60:
        lines.append('rt_unit = "ms"')
    if from_zero := [name for name in ("trial", "block") if numbers(name)[:1] == [0]]:
        lines.append(f"counted_from_zero = {json.dumps(from_zero)}")
    if not found.keys() & {"trial", "order"}:
        lines.append("# rows_in_order = true  # if the rows are in the order of the trials")
    for name in ("trial", "outcome"):
        if name in found and values[found[name]].total() < len(sheet.lines):
            lines.append(f"# skip_rows_without = {_quoted(found[name])}  # if those are no trials")
            break
    return lines


def _derivation(
    found: dict[str, str], values: dict[str, Counter[str]], form: DataFormat
) -> tuple[list, list]:
    """The lines for the top and for [columns], if a column may say whether a choice was right."""
    named = (name for name in values if re.fullmatch(_FEEDBACK, name) and form.any_options)
    theirs = found.get("outcome") or ("correct" if "correct" in values else next(named, ""))
    if theirs not in values:
        return [], []
    kinds, reward = set(map(code_key, values[theirs])), []
    if form.any_options and "reward" not in found and re.fullmatch(_FEEDBACK, theirs):
        why = "instead, if it is what the choice paid, and the best option did not always pay"
        reward = [f"# reward = {_quoted(theirs)}  # {why}"]
    if not may_mean_correct(kinds):
        return [], [] if kinds <= {*range(1, MOST_OPTIONS + 1)} else reward
    return (
        [f'# derive = "outcome"  # if {theirs} is 1 for a right choice and 0 for a wrong one'],
        [
            f"# correct = {_quoted(theirs)}  # with derive, and then no other line names outcome",
            *reward,
        ],
    )


def _codes(values: dict[str, Counter[str]], form: DataFormat) -> list[str]:
    """Where choices and outcomes have the same values, any numbering gives one accuracy."""
    most = MOST_OPTIONS if form.any_options else 2
    keys = [{code_key(cell) for cell in own} for own in values.values()]
    sure = len(keys) == 2 and keys[0] == keys[1] and 2 <= len(keys[0]) <= most
    sure = sure and not may_mean_correct(keys[1])
    lines = []
    for (name, own), used in zip(values.items(), keys, strict=True):
        if used <= {1, 2} or (len(used) <= most and used == {*range(1, len(used) + 1)}):
            continue
        spelt = {code_key(cell): cell for cell, _ in reversed(own.most_common(max(6, most + 1)))}
        cells = [spelt[key] for key in sorted(spelt, key=str)]
        pairs = (f"{_quoted(cell)} = {n if sure else '?'}" for n, cell in enumerate(cells, 1))
        line = f"{name} = {{ {', '.join(pairs)} }}"
        numbers = "1, 2, …" if form.any_options else "1, 2,"
        lines.append(line if sure else f'# {line}  # each {numbers} or "" for none')
    return lines


def _summary(values: Counter[str]) -> str:
    numbers = [parse_number(cell) for cell in values]
    if len(numbers) > 3 and all(map(math.isfinite, numbers)):
        return f"{len(numbers):,} numbers from {min(numbers):g} to {max(numbers):g}"
    shown = ", ".join(_quoted(cell[:20]) for cell in sorted(values)[:4])
    return f"{shown} and {len(values) - 4:,} more" if len(values) > 4 else shown or "empty"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())

"""The status of a study, as it is printed."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import compress
from statistics import median
from time import process_time, sleep, strftime, time

from study.errors import InputError, message_of
from study.records.ledger import Accounts, batch_of, read_accounts
from study.records.payments import in_batches, study_of
from study.records.quota import Count
from study.records.roster import Place
from study.records.tickets import Debt, Earned, Ticket, erased_debts, last_seen, sessions_finished
from subspace.terminal import say, show_table
from subspace.work.overview import Overview

_WATCH_SECONDS = 5
_LINES_BESIDE_ROWS = 20  # titles, headings and sums
_TOO_LONG_TO_WATCH = ("Not finished", "Finished, but left out")


def keep_watching(look: Callable[[], Overview], platform_ids: bool) -> None:
    from rich.console import Console

    console = Console()
    with suppress(KeyboardInterrupt):
        while True:
            began = process_time()
            seen = look()
            console.clear()
            rows = max((console.height - _LINES_BESIDE_ROWS) // 2, 2)
            show(seen, platform_ids, rows if console.is_terminal else None)
            say(f"As at {strftime('%H:%M:%S')}. Stop watching with Ctrl-C.")
            # The server needs the same processor, so watching takes a tenth of it at most.
            sleep(max(_WATCH_SECONDS, 9 * (process_time() - began)))


def show(seen: Overview, platform_ids: bool, most_rows: int | None = None) -> None:
    states = Counter(map(seen.state, seen.roster))
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    say(f"{seen.data}: {counts or 'nobody has begun yet'}.")
    if seen.is_online:
        _show_online(seen, platform_ids, most_rows)
    else:
        rows = ([p.participant, p.condition, seen.state(p), p.note] for p in seen.roster)
        show_table(["Participant", "Cell", "State", "Note"], rows)
    in_a_booth = [
        p for p in seen.roster if p.origin != "online" and p.participant not in seen.tickets
    ]
    if any(place.state == "unfinished" for place in in_a_booth):
        say(f'To go on with one: subspace run --resume --participant ID --data "{seen.data}"')
    for number in sorted({p.due.session for p in in_a_booth if p.due and p.state == "due"}):
        flags = f'--session {number} --participant ID --data "{seen.data}"'
        say(f"For someone who is due: subspace run {flags}")
    if seen.count and not seen.is_online:
        if back := seen.count.returning.total():
            say(f"Places are kept for the {back} who are to come back, until they are overdue.")
        _show_cells(seen.count)


def _show_cells(count: Count) -> None:
    cells, target = count.quota.cells, count.quota.per_cell
    filled = count.finished + count.playing
    if len(cells) == 1:
        done, left = filled[cells[0]], count.free(cells[0])
        say(f"{done} of the {target} participants needed; {left} still to run.")
        return
    show_table(["Cell", "Filled", "To fill"], ([c, filled[c], count.free(c)] for c in cells))
    if short := [f"{cell} ({count.free(cell)})" for cell in cells if count.free(cell)]:
        say(f"To reach {target} in each cell, run: {', '.join(short)}.")
        say("In this folder, `subspace run` picks the emptiest cell.")
        say("Elsewhere, add --condition.")
    else:
        say(f"Every cell has at least {target}.")


def _show_online(seen: Overview, platform_ids: bool, most_rows: int | None) -> None:
    """The sums come last, where a long list leaves them in sight."""
    try:
        accounts = read_accounts(seen.data)
        problems = accounts.problems
    except InputError as error:
        accounts, problems = None, [*seen.problems, message_of(error)]
    for title, columns, rows in _tables(seen, accounts, platform_ids):
        if rows and not (most_rows and title in _TOO_LONG_TO_WATCH):
            shown = rows[-most_rows:] if most_rows else rows
            part = f", of whom {len(shown)} are shown" if len(shown) < len(rows) else ""
            say(f"{title}: {len(rows)}{part}")
            used = [any(column) for column in zip(*shown, strict=True)]
            show_table([*compress(columns, used)], ([*compress(row, used)] for row in shown))
    if seen.count:
        _show_places(seen.count, with_cells=not most_rows)
    if wished := seen.wished:
        each, left = wished.quota.per_cell, sum(map(wished.needed, wished.quota.cells))
        say(f"With {each} in each cell, {left} would be left, once the server is started so.")
    tickets = seen.tickets.values()
    for number in range(1, max((ticket.session for ticket in tickets), default=0) + 1):
        if times := [m for t in tickets for m in _minutes(t)[number - 1 : number] if m]:
            which = f" in session {number}" if any(ticket.key for ticket in tickets) else ""
            spread = f"a median of {median(times):.1f} minutes, and {max(times):.1f} at most"
            say(f"Time taken{which}: {spread}.")
    if finishers := sum(map(len, in_batches(_finishers(seen)))):
        say(f"To approve: {finishers} from Prolific. Add --approve for their IDs, to paste.")
    say(*(_owed(accounts) if accounts else ()), *problems)
    say(f"The server is {'running' if seen.is_served else 'not running'}.")


def _tables(
    seen: Overview, accounts: Accounts | None, platform_ids: bool
) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """Each is narrow enough that no ID is broken over two lines."""

    def when(place: Place) -> float:
        if not (ticket := seen.tickets.get(place.participant)):
            return 0
        moment = ticket.finished or last_seen(seen.data, ticket)
        if not (ticket.started or ticket.finished):  # The first release noted no times.
            with suppress(OSError):
                return max(moment, place.paths.journal.stat().st_mtime)
        return moment

    finished, uncounted, left, playing, named, between = [], [], [], [], [], []
    debts, bonuses = {}, dict[str, list[str]]()
    if accounts:
        for each in accounts.debts.values():
            debts[each.participant] = each
            bonuses.setdefault(each.participant, []).append(
                f"{each.bonus} {_payment(each, accounts)}"
            )
    for moment, place in sorted(((when(p), p) for p in seen.roster), key=lambda each: each[0]):
        who, state = [place.participant, place.condition], seen.state(place)
        ticket, debt = seen.tickets.get(place.participant), debts.get(place.participant)
        if platform_ids and (own := ticket or debt) and own.platform_id:
            named.append([place.participant, own.platform_id, state])
        bonus = ", ".join(bonuses.get(place.participant, ()))
        is_done = ticket.state == "complete" if ticket else debt
        if state == "running":
            playing.append([*who, place.note, _ago(moment)])
        elif place.due:
            between.append([*who, state, place.note, bonus])
        elif state in ("complete", "excluded") or is_done:
            took = " + ".join(f"{m:.1f}" for m in _minutes(ticket) if m) if ticket else ""
            finished.append([*who, _date(moment), took, bonus])
            if state != "complete":
                uncounted.append([place.participant, state, place.note])
        else:
            left.append([*who, state, _date(moment), place.note, bonus])
    first = ["Participant", "Cell"]
    yield "Finished", [*first, "When", "Minutes", "Bonus"], finished
    yield "Finished, but left out", ["Participant", "State", "Why"], uncounted
    yield "Not finished", [*first, "State", "Last seen", "Note", "Bonus"], left
    yield "Between sessions", [*first, "State", "Next", "Bonus"], between
    yield "Playing", [*first, "Progress", "Last seen"], playing[::-1]
    yield "From a platform", ["Participant", "Platform ID", "State"], named


def _minutes(ticket: Ticket) -> list[float]:
    """Of each session, with 0 for one that is not finished."""
    sessions: list[Earned | Ticket] = [*ticket.earlier, ticket]
    return [(s.finished - s.started) / 60 if s.finished and s.started else 0 for s in sessions]


def _date(moment: float) -> str:
    return datetime.fromtimestamp(moment).strftime("%d %b %H:%M") if moment else ""


def _ago(moment: float) -> str:
    if not moment or (seconds := max(time() - moment, 0)) >= 2 * 3600:
        return _date(moment)
    return f"{seconds:.0f} s ago" if seconds < 120 else f"{seconds // 60:.0f} min ago"


def _payment(debt: Debt, accounts: Accounts) -> str:
    if debt.key in accounts.paid:
        return "paid"
    if listed := accounts.round_of.get(debt.key):
        return f"round {listed.number}"
    return "unknown" if debt.maybe_paid or accounts.has_gaps else "owed"


def _show_places(count: Count, with_cells: bool) -> None:
    cells, per_cell, back = count.quota.cells, count.quota.per_cell, count.returning.total()
    if with_cells and len(cells) > 1:
        rows = ([c, count.finished[c], count.playing[c], count.needed(c)] for c in cells)
        show_table(
            ["Cell", "Finished", "Playing" + (" or to come back" if back else ""), "To fill"], rows
        )
    needed, places = sum(map(count.needed, cells)), per_cell * len(cells)
    if count.is_full:
        say(f"Places: all {places} are filled, so nobody else can begin.")
    else:
        say(f"Places: {places - needed} of {places} filled, and {needed} left.")
        if count.playing.total():
            who = "are playing or are to come back" if back else "are playing"
            say(f"  If all who {who} finish, that leaves {sum(map(count.free, cells))}.")


def _owed(accounts: Accounts) -> Iterator[str]:
    if doubtful := accounts.doubtful:
        yield f"Perhaps owed: {batch_of(doubtful)}. `subspace pay` asks who was paid."
    unsure = {debt.key for debt in doubtful}
    if owed := [debt for debt in accounts.unlisted if debt.key not in unsure]:
        yield f"Owed: {batch_of(owed)}, in no round yet. `subspace pay` lists them."
    for each in accounts.open_rounds:
        yield f"Round {each.number} is not marked as paid: {each.whole}."
    if accounts.paid and not (accounts.unlisted or accounts.open_rounds or accounts.problems):
        yield "Owed: nothing. Every bonus is paid."


def _finishers(seen: Overview) -> list[Debt]:
    """Of each session, whether or not their data are used."""
    tickets = sorted(seen.tickets.values(), key=lambda ticket: ticket.finished)
    erased = (debt for debt in erased_debts(seen.data) if debt.participant not in seen.tickets)
    return [*(each for ticket in tickets for each in sessions_finished(ticket)), *erased]


def show_links(seen: Overview) -> None:
    """Each goes after the study's address, and lets whoever has it go on as that person."""
    lines = [
        f"{ticket.platform_id or ticket.participant}\t{ticket.own_link}\t{place.due or place.note}"
        for place in seen.roster
        if seen.state(place) in ("waiting", "due", "running")
        and (ticket := seen.tickets.get(place.participant))
        and ticket.key
    ]
    note = "Put each after the study's address, and send it to that person alone:"
    print(note if lines else "Nobody is to come back online.", file=sys.stderr, flush=True)
    for line in lines:
        print(line)


def show_approvals(seen: Overview) -> None:
    """Only the IDs go to the output, so that it can be piped to a file."""
    batches = in_batches(_finishers(seen))
    for batch in batches:
        print(f"{len(batch)} to approve in {study_of(batch)}:", file=sys.stderr, flush=True)
        say("\n".join(person.platform_id for person in batch))
    for problem in seen.problems:
        print(problem, file=sys.stderr)
    if not batches:
        print("Nobody from Prolific has finished.", file=sys.stderr)

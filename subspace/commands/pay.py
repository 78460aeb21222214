"""Online bonuses: a round is written or marked as paid, and whatever is unpaid is listed."""

import sys
from pathlib import Path

from typer import Exit, prompt

from study.errors import InputError
from study.files import holds
from study.records import payments
from study.records.ledger import PAYMENTS, Accounts, Round, batch_of, read_accounts
from study.records.payments import study_of
from study.records.quota import served_quota
from study.records.tickets import PLATFORM
from subspace.terminal import say
from subspace.work.already_paid import ANSWERS, debts_named
from subspace.work.overview import data_or_served, is_of_pilots, unsettled


def settle(data: Path | None, paid: list[int], again: int | None, already_paid: list[str]) -> None:
    data, made = data_or_served(data), None
    if not ((data / PLATFORM).is_dir() or served_quota(data)):
        raise InputError(
            f"{data} is not a server's data folder: it has no `{PLATFORM}` folder. Check the path "
            "in --data. The bonuses of a booth are in the report's bonus.csv."
        )
    if sum(map(bool, (paid, again is not None, already_paid))) > 1:
        raise InputError("Give only one of --paid, --again and --already-paid at a time.")
    if paid:
        taken_out = payments.mark_paid(data, paid)
        say(f"Marked as paid: round {', '.join(map(str, paid))}.")
        if taken_out:
            say("You had taken these lines out. No round will list them again, so pay by hand")
            say("any that are still owed:\n" + payments.list_bytes(taken_out).decode().strip())
    elif again is not None:
        made = payments.write_again(data, again)
    else:
        made = _new_round(data, already_paid)
    accounts = read_accounts(data)
    for each in accounts.open_rounds:
        if made and made.number == each.number:
            say(f"\nRound {each.number} pays {each.whole}. Pay each list once:")
        else:
            say(f"\nRound {each.number}, of {each.written[:10]}, is not marked as paid:")
        _show_lists(data / PAYMENTS, each, accounts)
        say(f'When it is paid, run: subspace pay --data "{data}" --paid {each.number}')
    if made and is_of_pilots(data):
        say("These are pilots. Pay them only if you recruited them.")
    for debt, *_ in payments.erased_and_paid(data, accounts):
        for file in payments.files_naming(data, debt.payee):
            say(f"Left as it was: {file}\n  {payments.NAMES_THE_ERASED} It is {debt.payee}.")
    if waiting := unsettled(data):
        say(f"\nSessions that the server had not closed when it stopped: {waiting}.")
        say("Start it again: any of them who had answered everything are then owed too.")
    for problem in accounts.problems:
        say(f"NOT DONE: someone may be owed a bonus, but {problem}")
    if accounts.problems:
        raise Exit(1)


def _new_round(data: Path, answers: list[str]) -> Round | None:
    before = read_accounts(data)
    answers = answers or _ask(before)
    settled = {debt.key for answer in answers for debt in debts_named(answer, before, data)}
    made = payments.write_round(data, settled if answers else None)
    if noted := [debt for debt in before.unlisted if debt.key in settled]:
        say(f"Noted as already paid: {batch_of(noted)}.")
    if not made:
        say("Nobody new is owed a bonus, so no round was written.")
    elif before.has_gaps:
        say("From now on, pay only the lists that are named here, and no older one.")
    return made


def _show_lists(folder: Path, shown: Round, accounts: Accounts) -> None:
    for name, batch in shown.lists.items():
        debts, file = accounts.of(batch.keys), folder / name
        if lost := len(batch.keys) - len(debts):
            say(f"  {file}\n    {batch}, of whom {lost} can no longer be found here.")
            continue
        by_hand = name.startswith("by-hand")
        use = "with no Prolific ID, such as testers" if by_hand else f"for {study_of(debts)}"
        say(f"  {file}\n    {batch}, {use}.")
        if not holds(file, payments.list_bytes(debts)):
            fate = "edited" if file.exists() else "deleted"
            say(f"    It has been {fate}. If it is unpaid, --again {shown.number} restores it.")


def _ask(accounts: Accounts) -> list[str]:
    if not (doubtful := accounts.doubtful):
        return []
    if accounts.has_gaps:
        say("The ledger is lost or out of date. These people are in no round that it has:")
    else:
        say("These people finished before a ledger was kept (the earliest is first):")
    for debt in doubtful:
        say(f"  {debt.payee},{debt.bonus}")
    say(f"That is {batch_of(doubtful)}. Who was already paid?")
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(f"Nothing was written. Say who was paid, with --already-paid: {ANSWERS}.")
    return [prompt(f"Type {ANSWERS}")]

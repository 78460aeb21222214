"""Each bonus is listed once, whatever befalls the folder."""

import os
import shutil
import sys
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random

import pytest

from study.records import payments
from study.records.tickets import Ticket, erase_ticket, participant_called, write_ticket
from tests.helpers import ROOT, command, snapshot
from tests.online.desk import DATA, PID, SMALL, Desk

PLATFORM, LISTS = DATA / "platform", DATA / "platform" / "payments"
PAY = ("pay", "--data", str(DATA))


def id_of(number):
    return f"5f{number:022x}"


def finish(number, bonus="1.10", tester=False, **more):
    """What the server leaves of someone who has finished. Returns their line."""
    DATA.mkdir(exist_ok=True)
    own = {"participant": f"w{number}", "platform_id": "" if tester else id_of(number)}
    own |= {"token_checksum": str(number), "state": "complete", "finished": number + 1}
    write_ticket(DATA, Ticket(**own, bonus=bonus, **more))
    return f"{own['platform_id'] or own['participant']},{bonus}"


def erase(number):
    erase_ticket(DATA, f"w{number}")
    payments.settle_erased(DATA, f"w{number}", id_of(number))


def lists(pattern="*.txt"):
    return {file.name: file.read_text("utf-8").splitlines() for file in LISTS.glob(pattern)}


def holding(text):
    return {
        DATA / path for path, content in snapshot(DATA).items() if text.encode() in (content or b"")
    }


forking = pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked process")


def start(job, last_write=None):
    """In a process of its own, which dies with no tidying as it is about to make that change."""
    if child := os.fork():
        return child
    writes = count()

    def watch(event, given):
        opens = event == "open" and given[2] & os.O_WRONLY
        if (opens or event in ("os.rename", "os.remove")) and next(writes) == last_write:
            os._exit(9)

    try:
        sys.addaudithook(watch)
        job()
        os._exit(0)
    finally:
        os._exit(1)


def was_killed(child):
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, 9)
    return status == 9


def test_a_round_is_split_as_prolific_needs_and_adds_up_exactly(cli):
    main = [finish(number, "0.10", study_id="main") for number in range(1, 202)]
    other, bare = finish(0, study_id="other"), finish(300)
    tester = finish(301, "0.07", tester=True)
    finish(302, "0.00")
    assert "Round 1 pays 22.37 to 204 people" in cli(*PAY)
    expected = {"round-1.txt": main[:200], "round-1-2.txt": main[200:], "round-1-3.txt": [other]}
    assert lists() == expected | {"round-1-4.txt": [bare], "by-hand-1.txt": [tester]}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@forking
def test_whatever_a_lab_does_it_pays_what_was_earned_once(seed, cli):
    """The lab pays each list that it is shown. The model is two piles of lines."""
    rng, earned, paid, erased = Random(seed), {0: finish(0)}, [], set()
    waiting, rounds = {}, count(1)  # the lines of each unpaid round

    def new_round():
        listed = {line for lines in waiting.values() for line in lines}
        due = {*earned.values()} - {*paid} - listed
        if rng.random() < 0.5:
            was_killed(start(lambda: payments.write_round(DATA, None), rng.randrange(8)))
        printed = cli(*PAY)
        if due:
            waiting[number := next(rounds)] = sorted(due)
            assert on_disk(number) == waiting[number] and f"--paid {number}" in printed

    def on_disk(number):
        own = lists(f"*d-{number}.txt") | lists(f"round-{number}-*.txt")
        return sorted(line for lines in own.values() for line in lines)

    def pay(number):
        if on_disk(number) != waiting[number]:
            cli(*PAY, "--again", number)
        assert on_disk(number) == waiting.pop(number)
        paid.extend(on_disk(number))
        cli(*PAY, "--paid", number)

    for step in range(1, 50):
        deed = rng.choice(["finish"] * 4 + ["round", "round", "pay", "erase", "delete", "edit"])
        if deed == "finish":
            bonus, study = f"{rng.randrange(3)}.{rng.randrange(1, 100):02}", rng.choice("ab")
            earned[step] = finish(step, bonus, tester=rng.random() < 0.2, study_id=study)
        elif deed == "round":
            new_round()
        elif deed == "pay" and waiting:
            pay(rng.choice([*waiting]))
        elif deed == "erase":
            erased.add(number := rng.choice([*earned]))
            erase(number)
        elif deed in ("delete", "edit") and (files := sorted(LISTS.glob("*.txt"))):
            file = rng.choice(files)
            if deed == "delete":
                file.unlink()
            else:
                file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[1:]))
    new_round()
    for number in [*waiting]:
        pay(number)
    assert Counter(paid) == Counter(earned.values())
    assert erased and not any(holding(id_of(number)) for number in erased)
    assert "Nobody new" in cli(*PAY)


@pytest.mark.slow
@pytest.mark.parametrize("job", ["round", "paid", "again", "erase"])
@forking
def test_killed_at_every_write_and_run_again_it_leaves_the_same_files(job):
    jobs = {
        "round": lambda: payments.write_round(DATA, set()),
        "paid": lambda: payments.mark_paid(DATA, [1]),
        "again": lambda: payments.write_again(DATA, 1),
        "erase": lambda: erase(2),
    }

    def state():
        files = {path: content for path, content in snapshot(PLATFORM).items() if content}
        return files.keys(), lists("*"), command(*PAY, "--already-paid", "none")

    finish(1), finish(2), finish(3, tester=True)
    payments.write_round(DATA, None)
    erase(1)
    if job == "erase":
        payments.mark_paid(DATA, [1])
    (LISTS / "by-hand-1.txt").write_bytes(b"my note\n")
    finish(4, study_id="a"), finish(5, study_id="b"), finish(6, tester=True)
    shutil.copytree(DATA, "start")
    jobs[job]()
    expected = state()
    for write in count():
        shutil.rmtree(DATA)
        shutil.copytree("start", DATA)
        if not was_killed(start(jobs[job], write)):
            break
        jobs[job]()
        assert state() == expected, write
    assert write >= 6


@forking
def test_several_at_once_write_one_round():
    lines = [finish(number) for number in range(30)]
    children = [start(lambda: payments.write_round(DATA, None)) for _ in range(3)]
    assert not any([*map(was_killed, children)]) and lists() == {"round-1.txt": lines}


def test_edited_lists_damage_and_slips_lose_nobody(cli):
    first, second = finish(1), finish(2)
    cli(*PAY)
    (LISTS / "round-1.txt").write_text(f"{second}\nmy note\n", encoding="utf-8")
    assert "has been edited" in cli(*PAY) and "no round 2" in cli(*PAY, "--paid", 2, status=2)
    assert "in round 1 already" in cli(*PAY, "--already-paid", id_of(1), status=2)
    whole = (ticket := PLATFORM / "ticket-w1.json").read_bytes()
    ticket.write_bytes(whole[:40])
    assert "2.20 to 2 people" in cli(*PAY, status=1)
    assert ticket.name in cli(*PAY, "--again", 1, status=2)
    ticket.write_bytes(whole)
    cli(*PAY, "--again", 1)
    assert lists("*") == {
        "round-1.txt": [first, second],
        "round-1.txt.edited-1": [second, "my note"],
    }
    (LISTS / "round-1.txt").write_text(second, encoding="utf-8")
    assert first in cli(*PAY, "--paid", 1)
    assert "marked as paid" in cli(*PAY, "--again", 1, status=2)
    assert "not a server's" in cli("pay", "--data", "nowhere", status=2)
    assert not Path("nowhere").exists()


@pytest.mark.parametrize("fate", ["deleted", "put back from a copy"])
def test_without_its_ledger_it_asks_who_was_paid(fate, cli):
    finish(1), cli(*PAY), cli(*PAY, "--paid", 1)
    earlier = (ledger := PLATFORM / "ledger.json").read_bytes()
    finish(2), cli(*PAY)
    owed = finish(3)
    ledger.unlink() if fate == "deleted" else ledger.write_bytes(earlier)
    assert "Who was already paid?" in cli(*PAY, status=2) and len(lists()) == 2
    cli(*PAY, "--already-paid", LISTS / "round-1.txt", "--already-paid", LISTS / "round-2.txt")
    assert lists()["round-3.txt"] == [owed]


@pytest.mark.parametrize("answer", ["all", "none", "typed", "data/platform/prolific-bonus.txt"])
def test_for_the_first_releases_folder_it_asks_who_was_paid(answer, cli, monkeypatch):
    shutil.unpack_archive(ROOT / "tests" / "stored" / "server-1.zip")
    before, old, new = snapshot(PLATFORM), f"{1:024},0.94", finish(2 * 10**9)
    refusal = cli(*PAY, status=2)
    assert old in refusal and new not in refusal and not LISTS.exists()
    assert before.items() <= snapshot(PLATFORM).items()
    if answer == "typed":
        monkeypatch.setattr("sys.stdin.isatty", lambda: True)
        monkeypatch.setattr("subspace.commands.pay.prompt", lambda question: f"{1:024}")
    printed = cli(*PAY, *([] if answer == "typed" else ["--already-paid", answer]))
    assert "not closed when it stopped: 5" in printed and "Nobody new" in cli(*PAY)
    assert lists() == {"round-1.txt": [old, new] if answer == "none" else [new]}
    assert not (PLATFORM / "prolific-bonus.txt").exists()


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('\ufeffBonuses\r\n\r\nID;Amount\r\n"{ID}";"£1,1";\r\n;\r\n', None),
        ("1.10E+00\t{id}\n{id}", None),
        ("{id},1.10,not yet", "line 1: '1.10,not yet' is no amount"),
        ("{id},0.50", "is 1.10, not 0.50"),
        ("ID\n5.00E+23,1.10", "line 2: 5.00E+23 is nobody's ID"),
        ("ID,Amount", "names nobody"),
    ],
)
def test_a_file_of_who_was_paid_is_understood_or_refused(text, fault, cli):
    finish(1, maybe_paid=True)
    owed = finish(2, maybe_paid=True)
    Path("paid.csv").write_bytes(text.format(id=id_of(1), ID=id_of(1).upper()).encode())
    printed = cli(*PAY, "--already-paid", "paid.csv", status=2 if fault else 0)
    assert (fault or "already paid: 1.10 to 1 person") in printed
    assert lists() == ({} if fault else {"round-1.txt": [owed]})


def test_someone_erased_is_still_paid_and_then_forgotten(cli, in_no_hurry):
    desk = Desk(changes=SMALL | {"points.worth": 0.01})
    bonus = desk.person(PID, on_platform=True).play().answer["end"]["bonus"]
    own, erasing = participant_called(DATA, PID), ("withdraw", PID, "--data", DATA, "--erase")
    (export := DATA / "from-prolific.txt").write_text(f"abc,{PID},34", encoding="utf-16")
    for _ in range(2):
        printed = cli(*erasing)
        assert f"are owed a bonus of {bonus}" in printed and export.name in printed
    assert holding(PID) == {debt := PLATFORM / f"debt-{own}.json"} and str(debt) in printed
    assert PID in cli("status", "--data", DATA, "--approve")
    cli(*PAY)
    assert lists() == {"round-1.txt": [f"{PID},{bonus}"]} and "It is in round 1" in cli(*erasing)
    assert export.name in cli(*PAY, "--paid", 1) and holding(PID) == {debt}
    export.unlink()
    assert "Nobody new" in cli(*PAY) and not holding(PID)
    assert "erased already" in cli(*erasing)
    assert "Check the ID" in cli("withdraw", id_of(1), "--data", DATA, "--erase", status=2)

"""The lab's commands, on sessions that were played online."""

import random
import shutil
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import subspace
from experiment.session.enrolment import NewSession
from experiment.session.launch import run_simulated
from study.records.locks import server_lock
from tests.helpers import rows_of, snapshot, trial_file
from tests.online.desk import DATA, PID, SMALL, Desk, states
from tests.online.scripted import Scripted

pytestmark = pytest.mark.usefixtures("in_no_hurry")


@pytest.mark.slow
def test_platform_ids_stay_apart_until_erasing_reaches_them(cli):
    desk = Desk("curriculum", {"online.completion_code": "C0DE"})
    for id, on_platform in ((PID, True), ("a" * 24, False)):
        desk.person(id, on_platform=on_platform).play()
    subspace.report(DATA, out="out")
    for kind, place in (("bids", "bids"), ("excel", "a.xlsx"), ("bundle", "a.zip")):
        cli("export", kind, "--data", DATA, "--free-text", "--out", f"out/{place}")
        if zipfile.is_zipfile(f"out/{place}"):
            shutil.unpack_archive(f"out/{place}", f"out/{kind}", "zip")
    cli("collect", DATA, "--data", "merged")

    def holding(text):
        files = snapshot(Path()).items()
        return {p for p, content in files if text.encode() in (content or b"") or text in str(p)}

    assert {path.parent for path in holding(PID)} == {DATA / "platform"}
    assert {path.parts[0] for path in holding("C0DE")} == {"data", "merged"}
    shown = cli("status", "--data", DATA, "--platform-ids")
    (own,) = (line.split()[0] for line in shown.splitlines() if PID in line)
    right = sum(row["correct"] == "1" for row in rows_of(trial_file(DATA, own)))
    cli("pay", "--data", DATA)
    bonuses = DATA / "platform" / "payments" / "round-1.txt"
    assert f"{PID},{Decimal(right) / 100:.2f}" in bonuses.read_text(encoding="utf-8").splitlines()
    cli("pay", "--data", DATA, "--paid", 1)
    assert PID not in cli("status", "--data", DATA)
    assert "took part online" in cli("withdraw", own, "--data", "merged", "--erase")
    assert "took part online" not in cli("withdraw", PID.upper(), "--data", DATA, "--erase")
    assert not holding(PID) and bonuses.read_text(encoding="utf-8").startswith("a" * 24)
    desk.restart()
    assert Scripted(desk, PID, on_platform=True).enrol() == "taken"


@pytest.mark.slow
@pytest.mark.usefixtures("no_figures")
def test_the_labs_commands_work_while_people_play(cli):
    desk = Desk()
    for number in range(1, 4):
        desk.person(str(number)).play()
    desk.person("just-begun")
    leaver = desk.person(PID, on_platform=True).to_the_trials()
    first, second, *_ = leaver.coming()
    leaver.report(first)
    cli("fit", "--data", DATA, "--models", "chance", "--out", "out")
    leaver.report(second)
    desk.person("4").play()
    assert "sub-4_trials.csv added" in cli("report", "--data", DATA, "--out", "out", status=2)
    with server_lock(DATA):
        cli("report", "--data", DATA, "--out", "out")
    assert "since the models were fitted: 2 of" in Path("out/report.html").read_text("utf-8")
    listed = [row["participant"] for row in rows_of("out/participants.csv")]
    assert listed == ["1", "2", "3", "just-begun"]
    assert "begun online" in cli("run", "--resume", "--participant", 3, "--data", DATA, status=2)
    cli("withdraw", PID, "--data", DATA, "--erase")
    assert "has ended" in leaver.report(*leaver.coming())[1]["end"]["text"]
    desk.reception.sweep()
    assert states() == {"complete": 4, "running": 1, "withdrawn": 1}
    assert not [path for path, text in snapshot(DATA).items() if text and PID.encode() in text]


@pytest.mark.slow
def test_servers_and_a_booth_are_merged_and_compared(cli):
    study, rng = subspace.load_study("quick", SMALL), random.Random(1)
    for booth in "AB":
        desk = Desk(data=Path(booth), booth=booth)
        for number in "12":
            desk.person(number, pick=lambda ask, order, node: rng.choice("gj")).play()
    for _ in range(3):
        run_simulated(NewSession(Path("lab"), study, "real"), lambda _: rng.choices((1, 2), k=40))
    cli("collect", "A", "B", "lab", "--data", DATA)
    cli("report", "--data", DATA, "--out", "out", "--set", "chance_percentile=0")
    scores = {"online": [], "real": []}
    for rows in map(rows_of, DATA.glob("*/*_trials.csv")):
        scores[rows[0]["origin"]].append(np.mean([int(r["correct"]) for r in rows if r["choice"]]))
    found = {row["id"]: row for row in rows_of("out/statistics.csv")}["online_minus_lab_accuracy"]
    t = stats.ttest_ind(*scores.values(), equal_var=False)[0]
    hsu = min(map(len, scores.values())) - 1  # the degrees of freedom for so few people
    assert float(found["p"]) == pytest.approx(2 * stats.t.sf(abs(t), hsu))
    assert "task ran online with jsPsych" in Path("out/write-up.txt").read_text("utf-8")
    assert "faster than they can be played" in rows_of("out/timing.csv")[-1]["flags"]

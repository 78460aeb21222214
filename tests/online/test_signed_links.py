"""Only the links that Prolific has signed can begin, where a lab asks for that."""

from pathlib import Path

import pytest

from study.records.tickets import tickets_in
from tests.helpers import snapshot
from tests.online.desk import DATA, PID, SMALL, Desk
from tests.online.scripted import Scripted
from tests.online.signer import ADDRESS, STUDY_ID, Signer

STUDY, KEYS = Path("lab/study.toml"), Path("lab/keys.json")


@pytest.fixture
def signer():
    STUDY.parent.mkdir()
    settings = f'keys = "keys.json"\naddress = "{ADDRESS}"\nworkspace = "ours"'
    STUDY.write_text(f'extends = "quick"\n[online.signed_links]\n{settings}', encoding="utf-8")
    (own := Signer()).publish(KEYS)
    return own


def test_a_link_that_is_not_prolifics_own_for_this_person_and_site_is_refused(signer, caplog):
    desk = Desk(STUDY)
    before = snapshot(DATA)
    for signature in (
        *("", "a.b.c", "\ud7ff", signer.sign(PID)[:-4]),
        *(Signer().sign(PID), Signer("unknown").sign(PID), signer.sign(PID, alg="none")),
        *(signer.sign("a" * 24), signer.sign(PID, prolific=[]), signer.sign(PID, exp=None)),
        *(signer.sign(PID, age=86400), signer.sign(PID, workspace="theirs")),
        *(signer.sign(PID, aud=aud) for aud in ("https://study.example.org.example/", "//[")),
    ):
        person = Scripted(desk, PID, on_platform=True, signature=signature)
        assert person.knock() == person.enrol() == "bad_link", signature
    assert Scripted(desk, "handed-out").enrol() == "bad_link"
    assert snapshot(DATA) == before
    assert "Fetch the keys again" in caplog.text and PID not in caplog.text


def test_only_a_signature_earns_someone_who_is_back_their_key(signer):
    STUDY.write_text(STUDY.read_text(encoding="utf-8").replace("quick", "two-days"), "utf-8")
    desk = Desk(STUDY)
    desk.person(PID, on_platform=True, signature=signer.sign(PID))
    link = {"id": PID, "on_platform": True}
    assert desk("/knock", link | {"signature": signer.sign("a" * 24)})[1] == {"reason": "bad_link"}
    answer = desk("/knock", link | {"signature": signer.sign(PID)})[1]
    assert answer == {"key": tickets_in(DATA)[0].key}


def test_a_signature_outlasts_the_consent_form_and_is_not_kept(signer):
    desk = Desk(STUDY)
    assert Scripted(desk, PID, True, signature=signer.sign(PID)).knock() is None
    slow = Scripted(desk, PID, True, signature=signer.sign(PID, age=900), study_id="edited")
    assert (slow.knock(), slow.enrol()) == ("bad_link", None)
    assert [ticket.study_id for ticket in tickets_in(DATA)] == [STUDY_ID]
    kept = b"".join(filter(None, snapshot(DATA).values()))
    assert slow.enrolment["signature"][-40:].encode() not in kept


def test_new_keys_are_used_at_once_and_a_failed_fetch_turns_nobody_away(signer):
    desk, newer = Desk(STUDY), Signer("second")
    newer.publish(KEYS)
    assert Scripted(desk, PID, True, signature=signer.sign(PID)).knock() == "bad_link"
    KEYS.write_text("<html>Bad gateway", encoding="utf-8")
    assert Scripted(desk, PID, True, signature=newer.sign(PID)).knock() is None


def test_signing_can_be_turned_on_while_people_play(signer):
    desk = Desk(changes=SMALL | {"name": STUDY.stem})
    person = desk.person("1").to_the_trials()
    desk.reception = Desk(STUDY).reception
    assert person.play().answer["end"]["name"] == "finished"


def test_the_server_will_not_start_without_keys(signer, cli, serving):
    for content in ("", "[]", '{"keys": [{"kty": "RSA"}]}'):
        KEYS.write_text(content, encoding="utf-8")
        assert "jwks.json" in cli("serve", "--study", STUDY, status=2)
    KEYS.unlink()
    assert "no such file" in cli("serve", "--study", STUDY, status=2) and not DATA.exists()

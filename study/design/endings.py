"""The last page of every visit, with its way back to the platform."""

from typing import Any
from urllib.parse import quote

from study.design.base import Study
from study.design.online import WayBack

Json = dict[str, Any]
# The way back of each ending, by the name of its text. The others can be mended, or may come to
# someone who has finished, so they never ask for the study to be returned.
_WAYS = {
    "finished": "finished",
    "declined": "declined",
    "stopped": "stopped",
    "away": "timed_out",
    **dict.fromkeys(("full", "no_place"), "full"),
    **dict.fromkeys(("phone", "no_storage", "old_browser"), "wrong_device"),
    **dict.fromkeys(("too_small", "too_coarse"), "wrong_device"),
}
_OF_A_SESSION = ("finished", "stopped", "away")
_WITH_NO_WAY_BACK = ("no_id", "bad_link", "taken", "ended", "other_tab")


def contact_line(study: Study) -> str:
    online = study.online
    return online.contact and study.worded(online.text.contact, contact=online.contact)


def ending(study: Study, reason: str, *more: str, id: str = "", name: str = "") -> Json:
    """`more` follows the reason's own text. With no `id`, the browser fills in the address."""
    text, name = study.online.text, name or _WAYS.get(reason, reason)
    ways, is_earned = study.online.ways_back, name == "finished" or name.startswith("session-")
    way = ways.get(name, ways["finished"] if is_earned else WayBack())
    if reason == "taken" and study.n_sessions > 1:
        reason = "taken_in_sessions"
    parts = [study.worded(part) for part in (getattr(text, reason) if reason else "", *more)]
    if reason in _WAYS and not is_earned and not (way.code or way.url):
        parts.append(study.worded(text.return_study))
    return {
        "name": name,
        "text": "\n\n".join(filter(None, [*parts, contact_line(study)])),
        "code": way.code,
        "address": way.url.replace("{id}", quote(id, safe="")) if id else way.url,
    }


def endings_before_a_session(study: Study) -> dict[str, Json]:
    """Anyone can ask for these, so the codes that a session earns are not among them."""
    reasons = [reason for reason in (*_WAYS, *_WITH_NO_WAY_BACK) if reason not in _OF_A_SESSION]
    return {reason: ending(study, reason) for reason in reasons}

"""The settings that apply only when a study is served to browsers."""

import re
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from study.design.online_text import OnlineText
from study.design.settings import Name, Role, Settings, Table

# These claim payment or name a place on the server, so no export has them.
PRIVATE = {
    "completion_code",
    "completion_url",
    "endings",
    "earlier_sessions",
    "signed_links",
    "contact",
}


def _web_address(given: str) -> str:
    if given and not given.startswith(("https://", "http://")):
        raise ValueError("give the whole address, beginning with https://.")
    return given


Code = Annotated[str, Field(max_length=100)]
Address = Annotated[str, AfterValidator(_web_address), Field(max_length=2000)]


class WayBack(Settings):
    """How someone tells their platform what became of them."""

    code: Code = ""
    url: Address = ""  # {id} is the ID that came in their link.


class Endings(Settings):
    """Every ending but finishing, which has `completion_code` and `completion_url`."""

    declined: WayBack = WayBack()
    wrong_device: WayBack = WayBack()
    full: WayBack = WayBack()
    stopped: WayBack = WayBack()
    timed_out: WayBack = WayBack()


class SignedLinks(Settings):
    keys: Annotated[str, Role.FILE] = Field(min_length=1)  # a file of Prolific's public keys
    address: Address  # of the study, as Prolific has it
    workspace: str = ""  # the ID of the lab's own, so that no other lab's links are taken

    @model_validator(mode="after")
    def _names_a_host(self) -> Self:
        if not urlsplit(self.address).hostname:
            raise ValueError("address: give the study's link, as in https://study.example.org/.")
        return self


class Online(Settings):
    completion_code: Code = ""
    completion_url: Address = ""
    endings: Endings = Endings()
    earlier_sessions: list[WayBack] = Field(default_factory=list)  # for each but the last
    contact: str = Field(default="", max_length=200)  # such as an email address
    # The names in a link whose values are a recruiting platform's IDs, and so personal data.
    platform_ids: list[Name] = Field(default_factory=lambda: ["PROLIFIC_PID"])
    signed_links: SignedLinks | None = None
    away_minutes: float = Field(default=30, gt=0, le=60 * 24 * 30)
    # Someone with no trial who is idle for this long gives way, if another needs the place.
    idle_minutes: float = Field(default=3, gt=0, le=60 * 24 * 30)
    most_at_once: int = Field(default=600, ge=1, le=5000)
    # Assumed, from the eyes to the screen. It sets the size of the stimuli.
    distance_cm: Annotated[float, Role.DESIGN] = Field(default=60, ge=20, le=200)
    smallest_window: tuple[int, int] = (800, 500)  # pixels across and down
    text: OnlineText = OnlineText()

    @property
    def ways_back(self) -> dict[str, WayBack]:
        finished = WayBack(code=self.completion_code, url=self.completion_url)
        earlier = {f"session-{n}": way for n, way in enumerate(self.earlier_sessions, 1)}
        return {"finished": finished} | dict(self.endings) | earlier

    def unfilled_addresses(self) -> list[str]:
        """The endings whose address has braces that nobody would fill, as for {survey_code}."""
        ways = self.ways_back.items()
        return [name for name, way in ways if re.search("[{}]", way.url.replace("{id}", ""))]


def anchor_keys(table: Table, folder: Path) -> None:
    """A study file names its file of keys from its own folder."""
    match table:
        case {"online": {"signed_links": {"keys": str(keys)} as signed}} if keys:
            signed["keys"] = str(folder / Path(keys).expanduser())

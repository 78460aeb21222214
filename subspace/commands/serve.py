import logging
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from typer import Option

from study.errors import InputError, message_of
from subspace import options
from subspace.places import data_folder
from subspace.terminal import say, warn

if TYPE_CHECKING:
    from study.design.base import Study


def serve(
    study: options.Study = "menghi2021",
    data: options.NewData = None,
    port: int = Option(8000, min=0, max=65535, help="The port to listen on."),
    host: str = Option(
        "127.0.0.1", help="The address to listen on. Only this computer can reach the default."
    ),
    pilot: bool = Option(False, "--pilot", help="Try the study. Space passes the screen's checks."),
    condition: str | None = Option(
        None, help="One cell for everyone.", show_default="balanced, at random"
    ),
    booth: str = Option("", help="This server's name, if there are several. It begins each ID."),
    seed: options.StudySeed = None,
    changes: options.Changes = None,
) -> None:
    """Run the study in participants' browsers, until Ctrl-C."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "jwt", "cryptography"))):
        raise InputError('Serving needs the extra "online". Install it: pip install ".[online]"')
    from experiment.paradigm import sessions_of
    from experiment.web import server
    from experiment.web.jspsych import jspsych_script
    from experiment.web.places import log
    from experiment.web.reception import Reception
    from experiment.web.signatures import Signatures
    from study.design.loading import seeded_study
    from study.records.locks import server_lock
    from study.records.roster import booth_id, read_roster, study_to_join
    from study.records.schema import Origin
    from study.records.tickets import tickets_in
    from subspace.work.withdrawing.withdrawal import erase_on_request

    design = seeded_study(study, seed, changes)
    if needs := sessions_of(design.kind).needs_hardware(design):
        raise InputError(
            f"{design.name} needs a lab's hardware, so it cannot be served. {needs[0]}"
        )
    origin: Origin = "pilot" if pilot else "online"
    data = data or data_folder(design.name, origin)
    # All that can be refused is checked first, so that a refusal leaves no folder behind.
    try:
        notes = study_to_join(data, read_roster(data), design, origin).notes
    except InputError as error:
        if playing := sum(ticket.state == "open" for ticket in tickets_in(data)):
            waiting = f"People in the middle of a session here, who cannot go on yet: {playing}."
            raise InputError(f"{waiting} {message_of(error)}") from None
        raise
    booth_id("1", booth)
    if signed := design.online.signed_links:
        Signatures(signed, design.online.platform_ids)
    if names := design.online.unfilled_addresses():
        key = "completion_url" if names[0] == "finished" else f"endings.{names[0]}.url"
        key = "earlier_sessions" if names[0].startswith("session-") else key
        raise InputError(f"online.{key}: only {{id}} is filled in. Use it for the person's ID.")
    cells = design.cells if condition is None else [design.cell(condition)]
    jspsych = jspsych_script()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    log.setLevel(logging.INFO)
    with server.listening_on(host, port) as listener, server_lock(data):
        reception = Reception(data, design, origin, erase_on_request, booth, condition)
        app = server.make_app(reception, jspsych)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        say(f"Serving {design.name} into {data}. Stop with Ctrl-C: sessions go on when it is back.")
        say(f"It closes at {design.participants_per_cell * len(cells)} participants.")
        say(*notes)
        if not pilot:
            _warn_of_defaults(design)
        if host not in ("127.0.0.1", "localhost", "::1"):
            warn("this is not HTTPS. For real participants, see docs/how-to/server.md.")
        if signed and not pilot:
            say(f"At {address}, only links that Prolific has signed can begin.")
        else:
            say(f"To try it, open {address}?participant=test1")
        with suppress(KeyboardInterrupt):
            server.serve(app, listener)


def _warn_of_defaults(study: "Study") -> None:
    from study.design.loading import load_study

    if study.consent.pages in [load_study(name).consent.pages for name in ("menghi2021", "klein4")]:
        warn("[consent] is still the example. Put in the wording that was approved.")
    if not (study.online.completion_code or study.online.completion_url):
        warn("[online] has no completion_code or completion_url, so nobody is given one.")
    elif len(study.online.earlier_sessions) < study.n_sessions - 1:
        warn("[online] lacks some earlier_sessions, so those end with the last session's code.")
    if not study.online.contact:
        warn("[online] has no contact, so nobody who stops is told whom to write to.")

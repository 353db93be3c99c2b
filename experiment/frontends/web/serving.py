"""`sortal serve`: the checks before it, the socket, and a new link for someone who lost theirs."""

import hashlib
import logging
import secrets
import socket
import sys
from collections.abc import Callable
from importlib.util import find_spec
from urllib.parse import urlencode

from ....study.design.online import Online
from ....study.errors import SortalError
from ....study.storage.folder import Study
from ....study.storage.locks import holding_server
from ....study.storage.record import Stored, read_stored
from ....study.storage.recruits import ONLINE_FOLDER, Recruits
from ....study.storage.transaction import changing
from ...sitting import check_disk
from .access import landing_of
from .entry_log import Ticket, as_lines, spare_ticket_path
from .launch import launch_warnings
from .service import SessionService, groups_online

logger = logging.getLogger("sortal")


class Identity(Stored):
    """Tells this study from any other at its address, however the design is edited."""

    format: int = 1
    key: str


def serve(study: Study, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. `announce` is given the link, once requests will be answered."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise SortalError(
            "Serving needs Starlette and uvicorn, which are not installed. In sortal's folder, "
            'run: python -m pip install ".[online]"'
        )
    import uvicorn

    from .app import application

    landing = landing_of(study.design, study.folder, "api/door/")
    check_disk(study.data_folder)
    with _listening(host, port) as listener, holding_server(study.root):
        landing.content["names"] = _names_in_a_browser(study)
        for warning in launch_warnings(study):
            logger.warning(warning)
        app = application(SessionService(study, landing))
        # No access log: a link holds the recruiter's ID.
        config = uvicorn.Config(
            app, access_log=False, log_level="error", server_header=False, ws="none"
        )
        sys.setswitchinterval(0.001)  # an answer waits this long for each turn while a plan is made
        where = f"[{host}]" if ":" in host else host
        announce(f"http://{where}:{listener.getsockname()[1]}/{_query(study, None)}")
        uvicorn.Server(config).run([listener])


def _names_in_a_browser(study: Study) -> list[str]:
    """The name that a browser stores its session under, and then those that it may have used."""
    path = study.root / ONLINE_FOLDER / "identity.json"
    if not path.exists():
        with changing(study.folder) as transaction:
            transaction.write(path, Identity(key=secrets.token_hex(8)).as_json(), sync=True)
    # Sessions that began before studies had an identity are stored under the design's name.
    designs = [study.design, *(record.design for record in study.records().values())]
    titles = dict.fromkeys(repr((design.name, study.pilot)) for design in designs)
    digests = (hashlib.sha256(title.encode()).hexdigest()[:12] for title in titles)
    return [read_stored(path, Identity).key, *digests]


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError, UnicodeError) as error:
        raise SortalError(
            f"sortal cannot listen at {host}, port {port} ({error}). Choose another with --host "
            "or --port."
        ) from None
    # Connections inherit it. Without it, each reply on a kept-alive one waits some 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _query(study: Study, recruit: str | None) -> str:
    design, online = study.design, study.design.online or Online()
    if recruit:
        return "?" + urlencode({online.parameter: recruit})
    groups = {
        name: design.factors[name][0] for name in design.given if name not in groups_online(design)
    }
    return f"?{online.parameter}={online.placeholder}" + (f"&{urlencode(groups)}" if groups else "")


def new_link(study: Study, who: str) -> str:
    """The end of a link that lets another browser go on with a session."""
    recruits = Recruits(study)
    participant = recruits.participant_named(who)
    if (recruit := recruits.recruit_of(participant)) is None:
        raise SortalError(f"Nobody online has the ID '{who}'. See {recruits.path}.")
    token = secrets.token_hex(32)
    with changing(study.folder) as transaction:
        study.require(participant)
        ticket = as_lines([Ticket.of(participant, token)])
        transaction.write(spare_ticket_path(study, participant), ticket, sync=True)
    return f"{_query(study, recruit)}#{token}"

"""A study as an archive for JATOS, with a plan for each of its places."""

import hashlib
import io
import itertools
import json
import logging
import uuid
import zipfile
from pathlib import Path

from ....study.design.agenda import most_visits
from ....study.design.online import ID_PATTERN, Online
from ....study.design.values import Condition
from ....study.errors import SortalError
from ....study.files import write_atomically
from ....study.progress import progress
from ....study.storage.folder import Study
from ....study.storage.record import SessionRecord, Slot, Stored
from ....study.storage.recruits import ONLINE_FOLDER
from ....study.storage.transaction import already_there, changing
from ...allocation import free_slots
from .access import PLAYER, PLAYER_FILES, landing_of
from .drawings import Json, Source, picture_file
from .launch import launch_warnings
from .plan import plan_of
from .service import groups_online, online_record

logger = logging.getLogger("sortal")

DEFAULT_PLACES, _MOST_PLACES = 100, 2000
_STATION = "jatos"  # its places are balanced by themselves, since the folder never sees them taken


class Places(Stored):
    """The planned sessions that an archive gives out. Importing its results needs them."""

    format: int = 1
    records: list[SessionRecord]


def places_path(study: Study, digest: str) -> Path:
    return study.root / ONLINE_FOLDER / f"jatos-{digest}.json"


def export_for_jatos(study: Study, target: Path, n_places: int = DEFAULT_PLACES) -> Path:
    design, online = study.design, study.design.online or Online()
    if not 1 <= n_places <= _MOST_PLACES:
        raise SortalError(f"--places cannot be {n_places:,}. Give 1 to {_MOST_PLACES:,}.")
    if target.exists():
        raise already_there(target)
    landing = landing_of(design, study.folder, "")
    study.check_can_hold(list(study.records().values()), adding="human")
    for warning in launch_warnings(study, n_places):
        logger.warning(warning)
    slots = free_slots(design, design.seed, _STATION, [], [], groups_online(design))
    records = [
        online_record(design, "", "human", slot).model_copy(update={"images": landing.images})
        for slot in itertools.islice(slots, n_places)
    ]
    places = Places(records=records).as_json()
    digest = hashlib.sha256(places.encode()).hexdigest()[:16]
    files: dict[str, str | bytes] = {"font": landing.font, "index.html": _page()}
    for path in PLAYER_FILES:
        if path.name not in ("on-server.js", "server.js"):
            files[f"player/{path.name}"] = path.read_bytes()
    with progress("Planning sessions", n_places) as advance:
        for number, record in enumerate(records):
            plan = plan_of(record, study.folder, "")
            files[f"plans/{number}.json"] = _with_pictures(plan.content, plan.pictures, files)
            advance()
    n_visits = most_visits(design)
    listing = {
        "names": [digest],
        "export": digest,
        "places": [_groups_in_the_link(study, record.slot) for record in records],
        "id_pattern": ID_PATTERN,
        "hours_between_visits": design.hours_between_visits,
        "abandon_after_minutes": online.abandon_after_minutes,
        "links": [
            {"earlier": online.link(visit, is_last=False), "last": online.link(visit, is_last=True)}
            for visit in range(1, n_visits + 1)
        ],
        "quiz_link": online.ending_links()["failed_quiz"],
    }
    files["door.json"] = _with_pictures(landing.content | listing, landing.pictures, files)
    with changing(study.folder) as transaction:
        transaction.write(places_path(study, digest), places, sync=True)
    write_atomically(target, _archive(design.name, digest, files))
    return target


def _groups_in_the_link(study: Study, slot: Slot) -> Condition:
    known = groups_online(study.design)
    return {name: slot.condition[name] for name in study.design.given if name not in known}


def _page() -> str:
    page = (PLAYER / "index.html").read_text(encoding="utf-8").replace("on-server", "on-jatos")
    return page.replace("<script", '<script src="jatos.js"></script>\n    <script', 1)


def _with_pictures(content: Json, sources: list[Source], files: dict[str, str | bytes]) -> str:
    """Adds the pictures to the files, each under a digest of its pixels."""
    names = []
    for picture in map(picture_file, sources):
        names.append(f"pictures/{hashlib.sha256(picture).hexdigest()[:16]}")
        files[names[-1]] = picture
    return json.dumps(content | {"pictures": names}, separators=(",", ":"))


def _archive(title: str, digest: str, files: dict[str, str | bytes]) -> bytes:
    """Each archive is a study of its own, so none can replace the plans of one that is running."""
    folder = f"sortal_{digest}"
    component = {"uuid": str(uuid.uuid4()), "title": "Session", "htmlFilePath": "index.html"}
    batch = {"uuid": str(uuid.uuid4()), "title": "Default", "active": True}
    study = {
        "uuid": str(uuid.uuid4()),
        "title": "".join(sign for sign in title if sign not in "<>&"),  # JATOS refuses HTML
        "dirName": folder,
        "componentList": [component | {"reloadable": True, "active": True}],
        "batchList": [batch | {"allowedWorkerTypes": ["Jatos", "GeneralMultiple"]}],
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{folder}.jas", json.dumps({"version": "3", "data": study}, indent=2))
        for name, content in files.items():
            archive.writestr(f"{folder}/{name}", content)
    return buffer.getvalue()

"""What will go wrong once participants arrive, said before they do."""

from collections.abc import Iterator

from ....study.design.agenda import most_visits
from ....study.design.online import Online
from ....study.errors import counted, listed
from ....study.storage.folder import Study
from ....study.storage.recruits import Recruits


def launch_warnings(study: Study, jatos_places: int | None = None) -> Iterator[str]:
    design, online = study.design, study.design.online or Online()
    if design.consent is None:
        yield (
            "Nobody is asked for consent, so anyone who opens the link is enrolled. Add [consent] "
            "to study.toml, unless people give it elsewhere."
        )
    n_visits, links = most_visits(design), online.completion_links
    if links and len(set(links)) < n_visits:
        setting = "completion_code" if online.completion_code else "completion_url"
        yield (
            f"There are {n_visits} visits, but online.{setting} does not have one for each, so "
            "people cannot get credit for every visit. Set up each visit as a study of its own "
            'with your recruiter, and list them in order, as in ["first", "second"].'
        )
    if jatos_places is None:
        yield from _about_the_server(study, online)
    elif jatos_places < len(design.groups):
        yield _too_few(jatos_places, len(design.groups), "--places")


def _about_the_server(study: Study, online: Online) -> Iterator[str]:
    recruits, n_groups = Recruits(study), len(study.design.groups)
    n_left = max(0, online.max_participants - len(recruits))
    if n_left < n_groups:
        yield _too_few(n_left, n_groups, "online.max_participants")
    elif online.recruiter == "prolific" and online.max_participants < Online().max_participants:
        yield (
            f"online.max_participants leaves {counted(n_left, 'place')}, and people who leave use "
            "theirs up. Prolific sends someone new for each of them, who may find the study full. "
            "Remove the setting, and let Prolific limit the number."
        )
    strangers = [
        record.participant
        for record in study.records().values()
        if record.is_online and record.status != "complete"
        if not (recruits.recruit_of(record.participant) or study.has_withdrawn(record.participant))
    ]
    if strangers:
        yield (
            f"{recruits.path} does not list {listed(strangers, 5)}, who have not finished. If they "
            "return, they will be enrolled as new people. Put the file back, if you still have it."
        )


def _too_few(n_places: int, n_groups: int, setting: str) -> str:
    return (
        f"{setting} leaves {counted(n_places, 'place')}, for {counted(n_groups, 'condition')}. "
        "Raise it, or people will be turned away before every condition has one more."
    )

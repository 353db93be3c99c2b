"""The section `[online]`: how participants arrive from a recruiter, and go back to it."""

import re
from typing import Annotated, Literal
from urllib.parse import quote

from pydantic import BeforeValidator, Field

from .values import Count, Positive, Settings, as_list

ONLINE_LEVEL = "online"  # of a given factor
# No brace, bracket or percent sign, and not the name of a placeholder that was left unfilled.
ID_PATTERN = (
    r"^(?!(?:ID|PROLIFIC_PID|SURVEY_CODE|undefined|null|None)$)[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$"
)
_PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc="
_PARAMETERS = {None: "participant", "prolific": "PROLIFIC_PID", "sona": "id"}
_PLACEHOLDERS = {None: "ID", "prolific": "{{%PROLIFIC_PID%}}", "sona": "%SURVEY_CODE%"}
_ADDRESS, _CODE = r"https?://[^\s/{}]+(/\S*)?", r"\w+"

Address = Annotated[str, Field(pattern=f"^{_ADDRESS}$")]
Code = Annotated[str, Field(pattern=f"^{_CODE}$")]


class OnlineTexts(Settings):
    loading: str = "Loading…"
    slow: str = (
        "This is taking longer than it should. Please check your internet connection, and keep "
        "this page open: it will go on by itself. If it does not, open your link again later."
    )
    saving: str = "Your answers are being sent. Please stay online, and keep this page open."
    saved: str = "Your answers have arrived. You may close this page."
    credit: str = "Your answers have arrived. To get your credit, use the button below."
    return_link: str = "Return to {recruiter}"
    code: str = "Your code is {code}."
    earlier_link: str = "If you have no credit for session {visit} yet, use this link"
    no_code: str = "Please go back to Prolific, and return your submission there."
    early: str = "Your next session is not due yet. Please come back in {hours} hours."
    come_back: str = (
        "Your next session opens on **{time}**. To take part, open the study's link again, in this "
        "same browser on this computer."
    )
    full_screen: str = "This study needs the whole screen. Press the space bar to go on."
    progress: str = "Your progress"
    no_keyboard: str = "This study needs a computer with a keyboard. Please open the link on one."
    unsupported: str = (
        "This study cannot run in this browser. Please open its https link in a recent Chrome, "
        "Edge or Firefox, outside private browsing."
    )
    bad_link: str = (
        "This link is incomplete. Please go back, and follow the one that you were given."
    )
    second_tab: str = (
        "This study is open in another tab. Please go on there, or close it and reload."
    )
    in_use: str = (
        "This ID has been used in another browser. Please go on there, or ask the researcher for a "
        "new link."
    )
    full: str = "This study has no places left. Thank you for your interest."
    failed_quiz: str = (
        "The study ends here, because the questions about the instructions were not answered "
        "correctly. Thank you for your time."
    )
    withdrawn: str = "You have withdrawn from this study."
    conflict: str = "This session went on in another browser. Please contact the researcher."
    take_over: str = "If that was you, just go on there, or reload this page to go on here."
    changed: str = "The study's information has just been updated. Please reload the page."
    failed: str = "Something went wrong. Your answers so far are kept: please reload the page."


class Endings(Settings):
    """Where someone goes who does not finish: an address, or a code of Prolific's."""

    declined: str = ""
    failed_quiz: str = ""
    full: str = ""
    unsuitable: str = ""
    withdrawn: str = ""


class Online(Settings):
    recruiter: Literal["prolific", "sona"] | None = None
    id_parameter: Code | None = None
    completion_code: Annotated[tuple[Code, ...], BeforeValidator(as_list)] | None = None
    completion_url: Annotated[tuple[Address, ...], BeforeValidator(as_list)] = ()
    declined_url: Address | None = None
    endings: Endings = Endings()
    quiz_attempts: Count | None = None
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}(-[A-Z][a-z]{3})?(-[A-Z]{2})?$")] = "en"
    abandon_after_minutes: Positive = 60
    max_participants: Annotated[Count, Field(le=50_000)] = 5000
    texts: OnlineTexts = OnlineTexts()

    @property
    def parameter(self) -> str:
        return self.id_parameter or _PARAMETERS[self.recruiter]

    @property
    def placeholder(self) -> str:
        return _PLACEHOLDERS[self.recruiter]

    @property
    def completion_links(self) -> tuple[str, ...]:
        return self.completion_url or tuple(map(_as_address, self.completion_code or ()))

    def link(self, visit: int, *, is_last: bool) -> str:
        """The address to send someone to after a visit, or "". A lone one is for the last visit."""
        links = self.completion_links
        if not links or (len(links) == 1 and not is_last):
            return ""
        return links[min(visit, len(links)) - 1]

    def ending_links(self) -> dict[str, str]:
        """The address for each other ending, or ""."""
        links = {name: _as_address(given) for name, given in self.endings}
        return links | {"declined": self.declined_url or links["declined"]}

    def objection(self) -> tuple[str, str] | None:
        """The first faulty setting and what is wrong with it, or None."""
        if self.completion_code and (self.completion_url or self.recruiter != "prolific"):
            return (
                "completion_code",
                'it is for recruiter = "prolific", in place of completion_url.',
            )
        if self.recruiter == "prolific" and not self.completion_links:
            return "completion_code", "without it Prolific cannot pay people. Add it."
        if self.recruiter == "sona" and not any("{id}" in url for url in self.completion_url):
            return "completion_url", "give SONA's link, with {id} in place of the survey code."
        if self.declined_url and self.endings.declined:
            return "declined_url", "endings.declined says the same. Remove one."
        allowed = f"{_ADDRESS}|{_CODE}" if self.recruiter == "prolific" else _ADDRESS
        for name, given in self.endings:
            if given and not re.fullmatch(allowed, given):
                return (
                    f"endings.{name}",
                    'give an address that begins with https://, or with recruiter = "prolific" a '
                    "code.",
                )
        return None


def _as_address(given: str) -> str:
    return _PROLIFIC_RETURN + given if re.fullmatch(_CODE, given) else given


def addressed_to(recruit: str, link: str) -> str:
    return link.replace("{id}", quote(recruit, safe=""))

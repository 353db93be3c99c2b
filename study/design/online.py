"""The section `[online]`: how participants arrive from a recruiter, and go back to it."""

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

Address = Annotated[str, Field(pattern=r"^https?://[^\s/{}]+(/\S*)?$")]


class OnlineTexts(Settings):
    loading: str = "Loading…"
    saving: str = "Your answers are being sent. Please stay online, and keep this page open."
    saved: str = "Your answers have arrived. You may close this page."
    early: str = "Your next session is not due yet. Please come back in {hours} hours."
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
    withdrawn: str = "You have withdrawn from this study."
    conflict: str = "This session went on in another browser. Please contact the researcher."
    failed: str = "Something went wrong. Your answers so far are kept: please reload the page."


class Online(Settings):
    recruiter: Literal["prolific", "sona"] | None = None
    id_parameter: Annotated[str, Field(pattern=r"^\w+$")] | None = None
    completion_code: Annotated[str, Field(pattern=r"^\w+$")] | None = None
    completion_url: Annotated[tuple[Address, ...], BeforeValidator(as_list)] = ()
    declined_url: Address | None = None
    abandon_after_minutes: Positive = 60
    max_participants: Annotated[Count, Field(le=50_000)] = 5000
    texts: OnlineTexts = OnlineTexts()

    @property
    def parameter(self) -> str:
        return self.id_parameter or _PARAMETERS[self.recruiter]

    @property
    def placeholder(self) -> str:
        return _PLACEHOLDERS[self.recruiter]

    def link(self, visit: int, *, is_last: bool, recruit: str | None = None) -> str:
        """The address to send someone to after a visit, or "". A lone one is for the last visit."""
        links = self.completion_url
        if self.completion_code:
            links = (_PROLIFIC_RETURN + self.completion_code,)
        if not links or (len(links) == 1 and not is_last):
            return ""
        link = links[min(visit, len(links)) - 1]
        return link if recruit is None else link.replace("{id}", quote(recruit, safe=""))

    def objection(self) -> tuple[str, str] | None:
        """The first faulty setting and what is wrong with it, or None."""
        if self.completion_code and (self.completion_url or self.recruiter != "prolific"):
            return (
                "completion_code",
                'it is for recruiter = "prolific", in place of completion_url.',
            )
        if self.recruiter == "prolific" and not (self.completion_code or self.completion_url):
            return "completion_code", "without it Prolific cannot pay people. Add it."
        if self.recruiter == "sona" and not any("{id}" in url for url in self.completion_url):
            return "completion_url", "give SONA's link, with {id} in place of the survey code."
        return None

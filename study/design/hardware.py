"""The sections `[scanner]` and `[event_codes]`, which only a lab computer can honour."""

from typing import Annotated

from pydantic import Field, StrictInt

from .values import Name, Seconds, Settings, SomeNames


class Scanner(Settings):
    trigger: Name = "5"  # the key that the scanner presses
    phases: SomeNames = ()  # by default, all but practice
    lead_in: Seconds = 8.0
    lead_out: Seconds = 12.0
    text: str = "Waiting for the scanner…"


class EventCodes(Settings):
    port: Name
    baud: Annotated[StrictInt, Field(ge=50, le=4_000_000)] = 115_200

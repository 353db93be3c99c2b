"""Event codes for an EEG amplifier or a trigger box, as single bytes on a serial port."""

from contextlib import suppress

from ....study.design.hardware import EventCodes
from ....study.errors import SortalError, listed
from ...screen import SessionStopped


class EventPort:
    def __init__(self, settings: EventCodes) -> None:
        import serial
        from serial.tools.list_ports import comports

        try:
            self._port = serial.Serial(
                settings.port, settings.baud, write_timeout=1, exclusive=True
            )
        except (OSError, ValueError) as error:
            found = listed(port.device for port in comports()) or "none"
            raise SortalError(
                f"study.toml, event_codes.port: {settings.port} cannot be opened ({error}). "
                "Connect the device, and close any program that has it open. This computer's "
                f"ports: {found}."
            ) from None
        self._is_raised = False

    def send(self, code: int) -> None:
        """A trigger box holds each code on its lines, so 0 lowers them before the next."""
        if code or self._is_raised:
            try:
                self._port.write(bytes([0, code] if code and self._is_raised else [code]))
            except OSError as error:
                raise SessionStopped(f"an event code could not be sent ({error})") from None
        self._is_raised = bool(code)

    def close(self) -> None:
        with suppress(SessionStopped):
            self.send(0)
        self._port.close()

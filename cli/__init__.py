"""The `sortal` command: arguments in, one library call, a message out.

Each command imports what it needs when it runs, so that `--help` is quick.
"""

import gc
import io
import logging
import os
import sys

import typer

from . import analysing, exchanging, planning, running

app = typer.Typer(
    help="Run category-learning sessions, fit participants and generate analysis reports.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (running, planning, exchanging, analysing):
    app.add_typer(group.commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sortal {version('sortal')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


class _NoticePrinter(logging.Handler):
    """Prints each distinct log message once, on standard error."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._seen:
            self._seen.add(message)
            print(
                ("Warning: " if record.levelno >= logging.WARNING else "") + message,
                file=sys.stderr,
            )


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(20_000)  # by default, the collector keeps going over every trial in memory
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe is not UTF-8 by default
            stream.reconfigure(encoding="utf-8", errors="replace")
    logger, notices = logging.getLogger("sortal"), _NoticePrinter()
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        app(arguments, prog_name="sortal")
    except Exception as error:
        from ..study.errors import SortalError

        if isinstance(error, BrokenPipeError):  # as in `sortal predict ... | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise SystemExit(1) from None
        if not isinstance(error, SortalError | OSError):
            raise
        print(f"Error: {_error_message(error)}", file=sys.stderr)
        raise SystemExit(2) from None
    finally:
        logger.removeHandler(notices)


def _error_message(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    return (
        f"{error.filename or 'A file'} cannot be used ({error.strerror or error}). Check the path, "
        "close the file in other programs such as Excel, and check the permissions and free space."
    )

"""A user's process runs one command, and a test's runs thousands. Importing this makes two pure
functions of libraries remember their answers, and loads what they would load on first use."""

from functools import cache, lru_cache

import chardet
import typer.main
from sortal.cli import app

typer.main.get_command = cache(typer.main.get_command)
typer.main.get_command(app)
chardet.detect = lru_cache(maxsize=512)(chardet.detect)
chardet.detect(b"It loads its models when it is first used.")

"""The Markdown of pages: headings, lists, emphasis, links and pictures. All else stays text."""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

_RULES = ("heading", "list", "emphasis", "link", "autolink", "image", "newline", "escape")
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)

# A line break is kept, since instructions put each key on a line of its own.
_PARSER = MarkdownIt("zero", {"breaks": True}).enable(_RULES)


def tokens_of(text: str) -> list[Token]:
    """The parsed text. A link that leads to neither a web page nor an email is only its words."""
    tokens = _PARSER.parse(text)
    for parent in tokens:
        is_kept = True
        for token in parent.children or ():
            if token.type == "link_open":
                is_kept = bool(_LINK.match(str(token.attrs["href"])))
            if token.tag == "a":
                token.hidden = not is_kept
    return tokens


def _inline(tokens: Sequence[Token]) -> Iterator[Token]:
    return (token for parent in tokens for token in parent.children or ())


def file_of(picture: Token) -> str:
    return unquote(str(picture.attrs["src"]))


def pictures_in(text: str) -> list[str]:
    """The files that a text shows, by their paths from the study's folder."""
    tokens = _inline(tokens_of(text)) if "![" in text else ()
    return [file_of(token) for token in tokens if token.type == "image"]


def as_picture(file: str) -> str:
    return f"![]({quote(file)})"


def as_plain_text(text: str) -> str:
    """Markdown that shows these very characters, as for a label such as `*`."""
    return re.sub(r"([\\*_#\[\]<])", r"\\\1", text)


def html_of(text: str, attributes_of: Callable[[str], dict[str, str]] = lambda file: {}) -> str:
    """`attributes_of` gives a picture's attributes, in place of the name of its file."""
    tokens = tokens_of(text)
    for token in (*tokens, *_inline(tokens)):
        if token.type == "image":
            token.attrs = {**attributes_of(file_of(token))}
        elif token.type == "link_open":  # following it must not close the study
            token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
        elif token.type.startswith("heading"):  # the first level is the study's title
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
    html: str = _PARSER.renderer.render(tokens, _PARSER.options, {})
    return html

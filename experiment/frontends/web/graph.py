"""A graph of screens and pages, whose edges are answers, so that the player needs no logic."""

from collections.abc import Callable, Sequence

from ....study.design.pages import QuizQuestion
from ....study.design.presentation import Timing
from ....study.trial import Response
from ...pages import AGREES, quiz_pages
from ...screen import Input, Page, Screen, Screens
from ...screen_builder import ScreenBuilder
from .drawings import Drawings, Json, Numbered

END, WRONG, RIGHT = -1, -2, -3
"""The ends of a step. Any other number is the index of a node."""

BACK = "back"  # an edge


class Graph:
    def __init__(self, builder: ScreenBuilder) -> None:
        self._builder, self.drawings, self._nodes = builder, Drawings(builder), Numbered()

    def as_json(self, picture_prefix: str) -> Json:
        pictures = [f"{picture_prefix}{number}" for number in self.drawings.pictures.values()]
        return self.drawings.as_json() | {"nodes": self._nodes.values, "pictures": pictures}

    def tree(
        self,
        screens: Callable[[], Screens[Response]],
        timing: Timing,
        ending: Callable[[Response], int],
    ) -> int:
        """Add every path through a trial, by running it with each possible series of keys.

        No path may loop. `ending` maps the trial's response to an end. Gives the first node.
        """

        def after(keys: list[str]) -> int:
            running = screens()
            try:
                screen = next(running)
                for key in keys:
                    screen = running.send(Input(key, 0.0 if key else None))
            except StopIteration as end:
                return ending(end.value)
            assert isinstance(screen, Screen)
            exits = [*screen.inputs, *([] if screen.seconds is None else [""])]
            on = {key: after([*keys, key]) for key in exits}
            place = self.drawings.screen(screen, timing if keys and keys[-1] else None)
            return self._nodes.place_of({"screen": place, "on": on, "logged": screen.is_logged})

        return after([])

    def pages(self, pages: Sequence[Page], then: int = END) -> list[int]:
        """Add pages that follow each other. Gives their nodes, and lastly `then`."""
        first = len(self._nodes.values)
        places = [*range(first, first + len(pages)), then]
        for number, page in enumerate(pages):
            on = {"" if page.question else page.key: places[number + 1]}
            on |= {BACK: places[number - 1]} if number and page.can_go_back else {}
            node = {"page": self.drawings.page(page), "on": on, "logged": page.is_logged}
            self._nodes.values.append(node)
        return places

    def page(self, page: Page, then: int = END) -> int:
        return self.pages([page], then)[0]

    def consent(self, pages: Sequence[Page]) -> int:
        """It ends in WRONG for someone who declines."""
        places = self.pages([*pages[:-1], pages[-1]._replace(expected=AGREES)])
        self._nodes.values[places[-2]]["on"]["wrong"] = WRONG
        return places[0]

    def instructions(self, pages: Sequence[Page], quiz: Sequence[QuizQuestion]) -> int:
        """A wrong answer leads back to the first page."""
        builder, questions = self._builder, self.pages(quiz_pages(quiz, pages))
        first = self.pages(pages, questions[0])[0]
        for place in questions[:-1]:
            on = self._nodes.values[place]["on"]
            on["wrong"] = self.page(builder.page(builder.design.texts.quiz_wrong), first)
            on |= {BACK: self.pages(pages, place)[-2]} if pages else {}
        return first

"""A graph whose nodes are screens and whose edges are keys, so that the player needs no logic."""

from collections.abc import Callable, Sequence

from ....study.design.pages import QuizQuestion
from ....study.design.presentation import Timing
from ....study.trial import Response
from ...pages import question_screen
from ...screen import BACK_KEY, CONTINUE_KEY, Input, Screen, Screens
from ...screen_builder import ScreenBuilder
from .drawings import Drawings, Json, Numbered

END, WRONG, RIGHT = -1, -2, -3
"""The ends of a step. Any other number is the index of a node."""


class Graph:
    def __init__(self, builder: ScreenBuilder) -> None:
        self._builder, self.drawings, self._nodes = builder, Drawings(builder), Numbered()

    def as_json(self, picture_prefix: str) -> Json:
        pictures = [f"{picture_prefix}{number}" for number in self.drawings.pictures.values()]
        return self.drawings.as_json() | {"nodes": self._nodes.values, "pictures": pictures}

    def node(self, screen: Screen, on: dict[str, int], timing: Timing | None = None) -> int:
        place = self.drawings.screen(screen, timing)
        return self._nodes.place_of({"screen": place, "on": on, "logged": screen.is_logged})

    def page(self, screen: Screen, then: int = END) -> int:
        return self.node(screen, dict.fromkeys(_exits(screen), then))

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
            on = {key: after([*keys, key]) for key in _exits(screen)}
            return self.node(screen, on, timing if keys and keys[-1] else None)

        return after([])

    def _looping(self, screen: Screen) -> tuple[int, dict[str, int]]:
        """Add a node that may lie on a loop. The caller fills in its edges, which are given."""
        on: dict[str, int] = {}
        place = self.drawings.screen(screen)
        self._nodes.values.append({"screen": place, "on": on, "logged": screen.is_logged})
        return len(self._nodes.values) - 1, on

    def pages(self, pages: Sequence[Screen], then: int = END) -> int:
        nodes = [self._looping(screen) for screen in pages]
        places = [*(place for place, _ in nodes), then]
        for number, (_, on) in enumerate(nodes):
            on[CONTINUE_KEY] = places[number + 1]
            if number:
                on[BACK_KEY] = places[number - 1]
        return places[0]

    def instructions(self, pages: Sequence[Screen], quiz: Sequence[QuizQuestion]) -> int:
        """A wrong answer leads back to the first page."""
        builder = self._builder
        screens = (question_screen(asked.as_question(), builder, asked.expected) for asked in quiz)
        questions = [self._looping(screen) for screen in screens]
        places = [*(place for place, _ in questions), END]
        first = self.pages(pages, places[0])
        for (_, on), following in zip(questions, places[1:], strict=True):
            again = self.page(builder.page(builder.design.texts.quiz_wrong), first)
            on |= {"": following, "wrong": again}
        return first


def _exits(screen: Screen) -> list[str]:
    """Its keys, and "" if its time can run out."""
    return [*screen.inputs, *([] if screen.seconds is None else [""])]

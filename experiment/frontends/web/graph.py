"""A graph whose nodes are screens and whose edges are keys, so that the player needs no logic."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ....study.design.pages import QuizQuestion
from ....study.design.schema import Design
from ...pages import question_screen
from ...screen import BACK_KEY, CONTINUE_KEY, Input, Screen, Screens
from ...screen_builder import ScreenBuilder
from .drawings import Drawings, Json, Numbered

END, WRONG, RIGHT = -1, -2, -3
"""The ends of a step. Any other number is the index of a node."""

T = TypeVar("T")


class Graph:
    def __init__(self, design: Design) -> None:
        self.drawings, self._nodes = Drawings(design), Numbered()

    def as_json(self, picture_address: Callable[[int], str]) -> Json:
        pictures = list(map(picture_address, self.drawings.pictures.values()))
        return self.drawings.as_json() | {"nodes": self._nodes.values, "pictures": pictures}

    def node(
        self, screen: Screen, builder: ScreenBuilder, on: dict[str, int], *, pressed: bool = False
    ) -> int:
        place = self.drawings.screen(screen, builder, follows_a_press=pressed)
        return self._nodes.place_of({"screen": place, "on": on, "logged": screen.is_logged})

    def page(self, screen: Screen, builder: ScreenBuilder, then: int = END) -> int:
        return self.node(screen, builder, dict.fromkeys(_exits(screen), then))

    def tree(
        self, screens: Callable[[], Screens[T]], builder: ScreenBuilder, ending: Callable[[T], int]
    ) -> int:
        """Add every path through these screens, by running them with each possible series of keys.

        No path may loop. `ending` maps the generator's result to an end. Gives the first node.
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
            return self.node(screen, builder, on, pressed=bool(keys and keys[-1]))

        return after([])

    def _looping(self, screen: Screen, builder: ScreenBuilder) -> tuple[int, dict[str, int]]:
        """Add a node that may lie on a loop. The caller fills in its edges, which are given."""
        on: dict[str, int] = {}
        place = self.drawings.screen(screen, builder)
        self._nodes.values.append({"screen": place, "on": on, "logged": screen.is_logged})
        return len(self._nodes.values) - 1, on

    def pages(self, pages: Sequence[Screen], builder: ScreenBuilder, then: int = END) -> int:
        nodes = [self._looping(screen, builder) for screen in pages]
        places = [*(place for place, _ in nodes), then]
        for number, (_, on) in enumerate(nodes):
            on |= {CONTINUE_KEY: places[number + 1]} | (
                {BACK_KEY: places[number - 1]} if number else {}
            )
        return places[0]

    def instructions(
        self, pages: Sequence[Screen], quiz: Sequence[QuizQuestion], builder: ScreenBuilder
    ) -> int:
        """A wrong answer leads back to the first page."""
        screens = (question_screen(asked.as_question(), builder, asked.expected) for asked in quiz)
        questions = [self._looping(screen, builder) for screen in screens]
        places = [*(place for place, _ in questions), END]
        first = self.pages(pages, builder, places[0])
        for (_, on), following in zip(questions, places[1:], strict=True):
            again = self.page(builder.page(builder.design.texts.quiz_wrong), builder, first)
            on |= {"": following, "wrong": again}
        return first


def _exits(screen: Screen) -> list[str]:
    """Its keys, and "" if its time can run out."""
    return [*screen.inputs, *([] if screen.seconds is None else [""])]

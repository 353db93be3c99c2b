"""What each key and click does on a page in the window. It draws nothing itself."""

from collections.abc import Sequence

from ....study.design.presentation import Texts
from ...answers import objections_to, read_answer
from ...screen import BACK_KEY, CONTINUE_KEY, ENTER_KEY, MOST_TYPED, Input, Page
from .sheets import Sheets, Target

ERASE = "backspace"
_MOVES = {"up": -1, "down": 1}
_CHARACTERS = {"comma": ",", "period": ".", "slash": "/", "semicolon": ";"}


class PageTurner:
    """`answer` is what has been typed, or the number of the selected option."""

    def __init__(self, page: Page, sheets: Sheets, texts: Texts) -> None:
        self._page, self._sheets, self._texts = page, sheets, texts
        self.sheet, self.answer, self.objection = 0, page.answer, ""
        self._searched = ""

    def take(self, action: Target) -> Input | None:
        """`action` is a character, the name of a key, or an option that was clicked.

        Gives an input once the page is done with.
        """
        page, is_asking = self._page, self._sheets.asks_on(self.sheet)
        shortcuts = [_CHARACTERS.get(key, key) for key in page.shortcuts]
        if isinstance(action, int):
            self._select(action)
        elif is_asking and action.lower() in shortcuts:
            self._select(shortcuts.index(action.lower()))
        elif action == page.key != CONTINUE_KEY:
            return Input(action)
        elif action == BACK_KEY:
            if not self.sheet and page.can_go_back:
                return Input(BACK_KEY)
            self.sheet = max(0, self.sheet - 1)
        elif action == ENTER_KEY or (action in (CONTINUE_KEY, " ") and not is_asking):
            return self._go_on()
        elif is_asking and page.question and page.question.choices:
            self._choose(action, page.question.choices)
        elif is_asking and (action == ERASE or len(action) == 1):
            self._type(action)
        return None

    def _go_on(self) -> Input | None:
        """An option is taken only while it can be seen to be selected."""
        page, question = self._page, self._page.question
        last = len(self._sheets) - 1
        if question and question.choices and self.answer:
            last = self._sheets.sheet_of(int(self.answer) - 1)
        if self.sheet != last:
            self.sheet = (self.sheet + 1) if self.sheet < len(self._sheets) - 1 else last
            return None
        if question is None:
            return Input(page.key) if page.key == CONTINUE_KEY else None
        answer, cause = read_answer(question, self.answer)
        objection = objections_to(question, self._texts).get(cause, "")
        if not cause or (cause == "confirm_skip" and self.objection == objection):
            return Input(ENTER_KEY, text=answer)
        self.objection = objection
        return None

    def _select(self, option: int) -> None:
        self.answer, self.objection = str(option + 1), ""
        self.sheet = self._sheets.sheet_of(option)

    def _choose(self, key: str, choices: Sequence[str]) -> None:
        """The arrows move through the options, and typing the start of one selects it."""
        if key in _MOVES:
            moved = int(self.answer) - 1 + _MOVES[key] if self.answer else 0
            self._select(min(max(moved, 0), len(choices) - 1))
        elif key == "right":
            self.sheet = min(self.sheet + 1, len(self._sheets) - 1)
        elif key == ERASE:
            self.answer = ""
        # Consent is given only by its own keys, since two translations may begin alike.
        elif len(key) == 1 and not self._page.shortcuts:
            for start in (self._searched + key.casefold(), key.casefold()):
                if found := [text for text in choices if text.casefold().startswith(start)]:
                    self._select(choices.index(min(found, key=len)))
                    self._searched = start
                    return
            self.answer = ""  # so that Enter cannot take an option that was not meant
        self._searched = ""

    def _type(self, key: str) -> None:
        assert self._page.question is not None
        typed, self.objection = self.answer[:-1] if key == ERASE else self.answer + key, ""
        if len(typed) > MOST_TYPED:
            self.objection = objections_to(self._page.question, self._texts)["too_long"]
        else:
            self.answer = typed

"""A step's caption as it is said of what is on screen, and whether its words hold for that."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from tdtui.lessons.captions import Caption, Sources, caption, is_right, why_false
from tdtui.lessons.script import Step
from tdtui.runs.run import Run
from tdtui.ui.state.background import Later


class Marked(NamedTuple):
    right: bool
    answer: str


class _Spoken(NamedTuple):
    caption: Caption
    claims_hold: bool
    marked: Marked | None


class Speech:
    def __init__(self, step: Step, notify: Callable[[], None], guess: str = "") -> None:
        self.step, self.guess = step, guess
        self.caption = self._waiting = caption(step.say, None)
        self.standing: Literal["true", "unsure", "false"] = "true"
        self.marked: Marked | None = None
        """How the guess fared, on the page as it was written."""
        self._job: Later[_Spoken] = Later(notify)

    @property
    def has_figures(self) -> bool:
        return self.caption is not self._waiting

    def refresh(self, sources: Sources | None, changed: bool, same_subject: bool, busy: bool) -> None:
        """`sources` is None while they are changing, and `changed` says whether the viewer has had a hand in them."""
        spoken = self._spoken(sources) if sources and same_subject else None
        self.caption = spoken.caption if spoken else self._waiting
        if spoken and not changed:
            self.marked = spoken.marked
        if not same_subject:
            self.standing = "false"
        elif self.step.claims is None:
            self.standing = "unsure" if changed else "true"
        elif spoken:
            self.standing = "true" if spoken.claims_hold else "false"
        elif changed and busy and self.step.claims and self.standing == "true":
            # A single step is judged within a frame or two, so only longer training puts the words in doubt.
            self.standing = "unsure"

    def _spoken(self, sources: Sources) -> _Spoken | None:
        """A figure may need an exact answer or many episodes, so they are worked out from copies, off this thread."""

        def job() -> Callable[[], _Spoken]:
            copies = {name: each.copy() if isinstance(each, Run) else each for name, each in sources.items()}
            return partial(_speak, self.step, copies, self.guess)

        key = [(each, each.revision if isinstance(each, Run) else 0) for each in sources.values()]
        return self._job.value if self._job.ask(key, job) else None


def _speak(step: Step, sources: Sources, guess: str) -> _Spoken:
    marked = None
    if guess.strip("-.") and not step.asks:
        marked = Marked(is_right(float(guess), step.guess, sources), caption(step.guess, sources, strict=False).text)
    claims_hold = not any(why_false(claim, sources) for claim in step.claims or ())
    return _Spoken(caption(step.say, sources, strict=False), claims_hold, marked)

"""Fills a caption's `{name.figure which}` from what is shown, and judges the claims that its words rest on."""

import math
import operator
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tdtui.base.errors import InputError, unknown
from tdtui.base.option import shown
from tdtui.base.text import number, percent, read_number
from tdtui.experiments.results import Comparison, Result
from tdtui.learning.settings import OPTIONS
from tdtui.lessons.figures import RESULT_FIGURES, RUN_FIGURES, Sampled, result_named
from tdtui.runs.run import Run

Sources = Mapping[str, Run | Comparison]
_PLACEHOLDER = re.compile(r"\{([\w-]+)\.(\w+)(%?)(?: ([^{}]*))?\}")
_SETTING = re.compile(r"(?<=\b\w) = (?![^{]*\})")
"""As in α = 0.5, which is kept on one line."""
_RELATION = re.compile(r" (<=|>=|!=|<|>|=) (?![^{]*\})")


class Caption(NamedTuple):
    pieces: list[tuple[str, bool]]
    """Text, and whether it is a figure."""
    figures: dict[str, Any]
    margins: dict[str, float]
    """Half the width of each sampled figure's 95% interval."""
    quoted: tuple[Result, ...]

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)


def check_placeholders(text: str, is_run: Mapping[str, bool]) -> int:
    """Returns how many there are."""
    found = _PLACEHOLDER.findall(text)
    for name, figure, _, _ in found:
        if name not in is_run:
            raise InputError(f"the caption asks about {name}, which this step does not show")
        known = [*(RUN_FIGURES if is_run[name] else RESULT_FIGURES), *OPTIONS]
        if figure not in known:
            raise unknown("figure", figure, known)
    return len(found)


def _figure(match: re.Match[str], sources: Sources) -> tuple[Any, Result | None]:
    """Its value, and the result that it measures, if any."""
    name, figure, _, which = match.groups("")
    source, which = sources[name], which.strip()
    try:
        if isinstance(source, Run):
            return RUN_FIGURES[figure](source, which) if figure in RUN_FIGURES else source.settings[figure], None
        result = result_named(source, which, late=figure in ("late", "final"))
        value = RESULT_FIGURES[figure](result, which) if figure in RESULT_FIGURES else result.settings[figure]
    except InputError as error:
        raise InputError(f"{match[0]}: {error}") from None
    measured = isinstance(value, Sampled) or figure == "sweeps"
    return value.value if source.planned and isinstance(value, Sampled) else value, result if measured else None


def _spoken(value: Any, as_share: bool = False) -> str:
    if isinstance(value, Sampled):
        return _with_margin(value, as_share)
    if isinstance(value, list):
        return ", ".join(_spoken(item, as_share) for item in value) or "none"
    if isinstance(value, float):
        return percent(value) if as_share else number(round(value, 9), 3)
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "n/a" if value is None else shown(value)


def _with_margin(sampled: Sampled, as_share: bool) -> str:
    """With no more digits than the margin leaves any meaning. Its blanks do not break across lines."""
    if sampled.margin == math.inf:
        return f"{_spoken(sampled.value, as_share)} (one sample)"
    if sampled.margin < 1e-9:
        return _spoken(sampled.value, as_share)
    value, margin = (100 * each if as_share else each for each in sampled)
    decimals = 0 if isinstance(value, int) else max(0, -math.floor(math.log10(margin / 2)))
    unit = "%" if as_share else ""
    return f"{value:z,.{decimals}f}{unit}\xa0±\xa0{margin:,.{decimals}f}{unit}"


def caption(text: str, sources: Sources | None, strict: bool = True, waiting: str = "…") -> Caption:
    """With no sources, `waiting` stands for each figure. Unless `strict`, one that does not apply reads n/a."""
    text = _SETTING.sub("\xa0=\xa0", text)
    pieces, figures, margins, quoted, end = [], {}, {}, [], 0
    for match in _PLACEHOLDER.finditer(text):
        name, figure, share, which = match.groups("")
        spoken, key = waiting, f"{name}.{figure} {which}".strip()
        if sources is not None:
            try:
                value, result = _figure(match, sources)
            except InputError:
                if strict:
                    raise
                value, result = None, None
            figures[key], spoken = value, _spoken(value, bool(share))
            if isinstance(value, Sampled):
                figures[key], margins[key] = value
            elif figure == "greedy_steps" and value == math.inf:
                # The step limit is no length of a path. The word "steps" follows in the caption.
                spoken = "an endless loop of" if sources[name].finish_probability == 0 else "at times endless"  # type: ignore[union-attr]
            if result is not None:
                quoted.append(result)
        pieces += [(text[end : match.start()], False), (spoken, True)]
        end = match.end()
    return Caption([*pieces, (text[end:], False)], figures, margins, tuple(dict.fromkeys(quoted)))


def is_right(guess: float, placeholder: str, sources: Sources) -> bool:
    """Whether a guess is within a hundredth of the figure, or within its interval."""
    said = caption(placeholder, sources, strict=False)
    margin = sum(each for each in said.margins.values() if each < math.inf)
    return any(
        isinstance(value, int | float) and math.isclose(guess, value, rel_tol=0.01, abs_tol=1e-9 + margin)
        for value in said.figures.values()
    )


def check_claim(claim: str) -> None:
    terms = _RELATION.split(claim)[::2]
    if len(terms) < 2 or any("{" in term and not _PLACEHOLDER.fullmatch(term.strip()) for term in terms):
        raise InputError(
            f"a claim compares figures, numbers or words, with blanks around <, <=, =, !=, >= or >: "
            f"{claim[:80]!r} is not like '{{a.steps}} < 20'"
        )


def why_false(claim: str, sources: Sources) -> str:
    """Empty if it holds. A sampled figure is less than another only if their intervals do not meet."""
    parts = _RELATION.split(claim)
    try:
        terms = [_term(text.strip(), sources) for text in parts[::2]]
    except InputError as error:
        return str(error)
    for left, relation, right in zip(terms, parts[1::2], terms[1:], strict=False):
        if not _related(left, relation, right):
            return f"the claim {claim} is not so: it compares {_spoken(left)} with {_spoken(right)}"
    return ""


def _term(text: str, sources: Sources) -> Any:
    if match := _PLACEHOLDER.fullmatch(text):
        return _figure(match, sources)[0]
    try:
        return read_number(text)
    except ValueError:
        return text


def _related(left: Any, relation: str, right: Any) -> bool:
    if relation == "!=":
        return not _related(left, "=", right)
    (one, its_margin), (other, margin) = (each if isinstance(each, Sampled) else (each, 0) for each in (left, right))
    if not all(isinstance(each, int | float | list) and not isinstance(each, bool) for each in (one, other)):
        return relation == "=" and _spoken(one) == _spoken(other)
    if np.shape(one) != np.shape(other):
        return False
    same = np.allclose(one, other, rtol=1e-9, atol=1e-9 + its_margin + margin)
    apart = operator.lt if relation.startswith("<") else operator.gt
    if relation == "=":
        return same
    return relation.endswith("=") if same else bool(np.all(apart(np.asarray(one), other)))

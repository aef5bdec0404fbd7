"""A planner's backup of one state, worked out in whole sums however little room there is."""

from collections.abc import Iterator, Sequence

import numpy as np

from tdtui.base.text import counted, number, percent, term
from tdtui.runs.explain import moved
from tdtui.runs.planning_run import PlanningRun
from tdtui.ui.toolkit.canvas import Canvas, Line

MOST_TERMS = 24


def worked_sweep(canvas: Canvas, run: PlanningRun, state: int) -> list[Line]:
    return next((lines for lines in _versions(canvas, run, state) if len(lines) <= canvas.height), None) or [
        [("There is no room for the backup here.", "dim")]
    ]


def _versions(canvas: Canvas, run: PlanningRun, state: int) -> Iterator[list[Line]]:
    """The fullest first."""
    world, sweep, width = run.world, run.sweep, canvas.width - 2
    combine = "max over a of" if sweep.chances is None else "mean over a, by π, of"
    rules = [
        canvas.wrap([(f"V(s) ⇐ {combine} {sums}, for every s", "accent")], width)
        for sums in ("Σ p [r + γ V(s')]", "[Σ p r + γ Σ p V(s')]")
    ]
    if sweep.q is None or sweep.before is None:
        yield [*rules[0], [], *canvas.wrap([("No sweep yet. The cursor picks the state to explain.", "dim")], width)]
        yield rules[0]
        return
    news = f"; policy improved in {counted(sweep.switched, 'state')}" if sweep.switched > 0 else ""
    said = [(f"largest change {number(sweep.change, 3)}", ""), (f"{news}; settled" if run.finished else news, "warn")]
    summary = canvas.wrap(said, width)
    if world.terminal[state]:
        yield [*summary, [(f"Nothing is decided in {world.label(state)}.", "dim")]]
        return
    q, chances = sweep.q[state], None if sweep.chances is None else sweep.chances[state]
    actions = [action for action in world.offered(state) if chances is None or chances[action]]
    actions.sort(key=lambda action: (0 if chances is None else -chances[action], -q[action]))
    change = moved(sweep.before[state], sweep.v[state])
    how = "the largest" if chances is None else "the mean, by π," if len(actions) > 1 else "the value"
    result = canvas.wrap([(f"V[{world.label(state)}] ", "dim"), (change, "key"), (f", {how} of:", "dim")], width)

    def lines(count: int, factored: bool, terms: int) -> list[Line]:
        sums = [_sum(run, state, action, factored, terms) for action in actions[:count]]
        if rest := actions[count:]:
            low, high = (number(end) for end in (q[rest].min(), q[rest].max()))
            worth = low if low == high else f"{low} to {high}"
            more = f"and {counted(len(rest), 'more action')}, worth {worth}"
            sums.append([[(more, "dim"), (": zoom this pane for more" if canvas.height < 12 else "", "faint")]])
        return [*result, *_flowed(canvas, sums, width)]

    if len(actions) <= 3 * canvas.height:
        for factored in (False, True):
            whole = lines(len(actions), factored, MOST_TERMS)
            yield from (
                [*head, *whole] for head in (summary + rules[factored], summary if news else rules[factored], [])
            )
    for count in range(min(len(actions), canvas.height), 0, -1):
        yield from (lines(count, factored, MOST_TERMS) for factored in (False, True))
    yield from (lines(1, True, terms) for terms in (12, 6, 3, 1, 0))


def _sum(run: PlanningRun, state: int, action: int, factored: bool, most: int) -> list[Line]:
    """An action's value and its terms. Beyond the `most` likeliest outcomes, the rest are given as one amount."""
    sweep, tables = run.sweep, run.world.tables
    assert sweep.q is not None and sweep.before is not None
    outcomes = np.array(tables.outcomes(state, action))
    chance, reward, goes_on = tables.probability[outcomes], tables.reward[outcomes], ~tables.terminal[outcomes]
    ahead, gamma = np.where(goes_on, sweep.before[tables.next_state[outcomes]], 0.0), number(sweep.gamma)
    order = np.argsort(-chance, kind="stable")
    order = order[goes_on[order]] if factored else order
    shown, rest = np.sort(order[:most]).tolist(), order[most:]
    if factored:
        terms = [f"{number(chance[at], 3)}×{term(ahead[at])}" for at in shown]
    else:
        onward = [f" + {gamma}×{term(ahead[at])}" if goes_on[at] else "" for at in shown]
        terms = [
            f"{number(chance[at], 3)} [{number(reward[at])}{then}]" for at, then in zip(shown, onward, strict=True)
        ]
    if len(rest):
        amounts = ahead if factored else reward + sweep.gamma * ahead
        terms.append(f"{term(chance[rest] @ amounts[rest])} from {counted(len(rest), 'more outcome')}")
    if factored:
        terms = [number(chance @ reward), *terms]
        if len(terms) > 1:
            terms[1] = f"{gamma}×({terms[1]}"
            terms[-1] += ")"
    elif len(outcomes) == 1:
        terms = [terms[0].removeprefix("1 [").removesuffix("]")]
    name = run.world.action_name(state, action)
    if sweep.chances is not None and sweep.chances[state, action] < 1:
        name += f" ({percent(sweep.chances[state, action])})"
    first: Line = [(f"{name}: ", ""), (number(sweep.q[state, action]), "bold"), (f" = {terms[0]}", "dim")]
    return [first, *([(f" + {each}", "dim")] for each in terms[1:])]


def _flowed(canvas: Canvas, sums: Sequence[list[Line]], width: int) -> list[Line]:
    """A long sum breaks between its terms. Short ones share a line, if they do not all fit otherwise."""
    lines: list[Line] = []
    for first, *terms in sums:
        whole = [*first, *(span for each in terms for span in each)]
        if len(sums) >= canvas.height and lines and canvas.measure(lines[-1] + whole) + 3 <= width:
            lines[-1] += [("   ", ""), *whole]
            continue
        lines += canvas.wrap(first, width)
        for each in terms:
            if canvas.measure(lines[-1] + each) <= width:
                lines[-1] += each
            else:
                lines += canvas.wrap([("   ", ""), *each], width)
    return lines

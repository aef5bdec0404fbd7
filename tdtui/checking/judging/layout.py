"""Works out which entry of a table belongs to which state and action."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, islice, pairwise, product
from typing import NamedTuple

import numpy as np

from tdtui.checking.record import Contents, Key, Step

SAMPLE = 600


class Layout(NamedTuple):
    """An address is a row and a column, after the number of the table where there are two."""

    twins: bool
    width: int
    """How many parts of an address name the action: 0 in a table of V."""
    action_first: bool = False
    rows: dict[Key | None, Key] | None = None
    """Each observation's row, where the program names or groups states in its own way."""
    columns: dict[Key, Key] | None = None

    @property
    def groups(self) -> bool:
        """Whether several observations share a row."""
        return self.rows is not None and len(set(self.rows.values())) < len(self.rows)

    def split(self, address: Key) -> tuple[int, Key, Key]:
        twin, rest = (address[0], address[1:]) if self.twins else (0, address)
        if self.action_first:
            return twin, rest[self.width :], rest[: self.width]
        return twin, rest[: len(rest) - self.width], rest[len(rest) - self.width :]

    def join(self, twin: int, row: Key, column: Key) -> Key:
        rest = column + row if self.action_first else row + column
        return (twin, *rest) if self.twins else rest

    def row(self, state: Key | None) -> Key | None:
        return state if self.rows is None else self.rows.get(state)

    def next_row(self, step: Step) -> Key | None:
        """An observation that is never left has no row to learn, but the update may have read one."""
        return self.row(step.next_state) or (None if self.action_first else step.read_ahead)

    def column(self, action: Key) -> Key | None:
        if not self.width:
            return ()
        return action if self.columns is None else self.columns.get(action)


def find_layout(steps: Sequence[Step], written: list[tuple[Step, Key]], first: Contents, pair: bool) -> Layout | None:
    """`written` pairs each changed address with the latest step. `first` serves where nothing has changed.

    `pair` says that the addresses are those of two tables.
    """
    if not written:
        return _of_unchanged(steps, first) or next(iter(_folded(steps, first)), None)
    widths = dict.fromkeys((len(steps[0].action), 1, 0))
    firsts = [address[0] for _, address in written]
    # Runs that are kept in one array do not take turns.
    two = set(firsts) == {0, 1} and (pair or np.count_nonzero(np.diff(firsts)) > 2)
    shapes = [
        Layout(twins, width, ahead)
        for twins, width, ahead in product([True] if pair else (False, True)[: 1 + two], widths, (False, True))
        if width or not ahead
    ]
    folded = _folded(steps, first) if len(written[0][1]) == getattr(first, "ndim", 0) else []
    sample = written[:: 1 + len(written) // SAMPLE]

    def exact(layout: Layout) -> float:
        return _share(
            layout.split(at)[1:] == (layout.row(step.state), layout.column(step.action)) for step, at in sample
        )

    if exact(best := max(shapes + folded, key=exact)) >= 0.9:
        return best
    for side, layout in product(("state", "next_state"), shapes):
        if _learned(layout, written[: 2 * SAMPLE], side) and (learned := _learned(layout, written, side)):
            return learned
    states = {step.state for step in steps} | {step.next_state for step in steps}
    actions = {step.action for step in steps}

    def known(layout: Layout) -> float:
        parts = [layout.split(address) for _, address in sample]
        rows = set(map(layout.row, states))
        return _share(row in rows and (not layout.width or column in actions) for _, row, column in parts)

    def visited(layout: Layout) -> float:
        """Where a grid is as wide as it has actions, every order of the axes is known."""
        pairs = {(step.episode, layout.row(step.state), layout.column(step.action)) for step in steps}
        return _share((step.episode, *layout.split(at)[1:]) in pairs for step, at in sample)

    possible = [layout for layout in shapes + folded if known(layout) > 0.9]
    best = max(possible or shapes, key=lambda layout: (len(possible) > 1 and visited(layout) > 0.9, exact(layout)))
    if known(best) > 0.9:
        return best
    noted = {step.state: step.noted_as for step in steps if step.noted_as}
    if noted and known(best := max((layout._replace(rows=noted) for layout in shapes), key=known)) > 0.9:
        return best
    paired = (_learned(layout, pairs, "state") for pairs in _by_episode(steps, written) for layout in shapes)
    is_blockwise = len(written) > 3 * len({id(step) for step, _ in written}) and isinstance(first, np.ndarray)
    return next(filter(None, paired), None) or (_of_unchanged(steps, first) if is_blockwise else None)


def _by_episode(steps: Sequence[Step], written: list[tuple[Step, Key]]) -> list[list[tuple[Step, Key]]]:
    """Where an episode has as many changes as steps, they belong to its steps in order, or else backwards."""
    episodes = {episode: list(each) for episode, each in groupby(steps, lambda step: step.episode)}
    changed = {episode: [at for _, at in each] for episode, each in groupby(written, lambda pair: pair[0].episode)}
    whole = [(episodes[each], changed[each]) for each in changed if len(changed[each]) == len(episodes.get(each, ()))]
    return [[pair for taken, made in whole for pair in zip(taken[::way], made, strict=True)] for way in (1, -1)]


def _share(flags: Iterable[bool]) -> float:
    return float(np.mean(list(flags) or [False]))


def _folded(steps: Sequence[Step], first: Contents) -> list[Layout]:
    """An array may split a state's number over several axes, as `divmod` or Taxi's `decode` does."""
    if isinstance(first, np.ndarray) and first.shape[:3] == (10, 10, 2) and len(steps[0].next_state) == 3:
        # The book's Blackjack has rows only for sums from 12, and either order for the ace.
        hands = list(product(range(12, 22), range(1, 11), (0, 1)))
        orders = ({hand: (hand[0] - 12, hand[1] - 1, hand[2] ^ flip) for hand in hands} for flip in (0, 1))
        return [Layout(False, first.ndim - 3, rows=rows) for rows in orders]  # type: ignore[arg-type]
    if isinstance(first, dict) or first.ndim < 3 or [type(part) for part in steps[0].next_state] != [int]:
        return []
    return [Layout(False, 1, rows={(state,): row for state, row in enumerate(np.ndindex(first.shape[:-1]))})]


def _of_unchanged(steps: Sequence[Step], first: Contents) -> Layout | None:
    sizes = {first.ndim} if isinstance(first, np.ndarray) else {len(address) for address in islice(first, 9)}
    state, action = steps[0].next_state, steps[0].action
    if all(isinstance(part, float) for part in state):
        return None
    return next((Layout(False, width) for width in (len(action), 0) if sizes == {len(state) + width}), None)


def _learned(layout: Layout, written: list[tuple[Step, Key]], side: str) -> Layout | None:
    """The layout with the program's own names for states and actions, if its writes keep to one set of names."""
    parts = [(step, *layout.split(address)[1:]) for step, address in written]
    rows = _function([(getattr(step, side), row) for step, row, _ in parts])
    columns = _function([(step.action, column) for step, _, column in parts]) if layout.width else {}
    if columns is None and {column for _, _, column in parts} <= {step.action for step, _, _ in parts}:
        columns = {}  # The actions keep their names, and some updates go to the wrong one.
    if not rows or columns is None or len(set(columns.values())) < len(columns):
        return None
    moves = _share(one[1] != other[1] for one, other in pairwise(parts) if one[0].episode == other[0].episode)
    follows_next = _share(row == step.next_state for step, row, _ in parts) > 0.9
    in_bins = len(columns) > 1 and parts[0][1] and any(isinstance(part, float) for part in parts[0][0].next_state)
    if (moves < 0.03 and not in_bins) or follows_next or len(parts) < 20:
        return None
    # One state alone by another name is a mistake, such as a start that is stale.
    renamed = sum(state != row for state, row in rows.items() if state is not None) > (len(rows) > 3)
    return layout._replace(rows=rows if renamed else None, columns=columns or None)  # type: ignore[arg-type]


def _function(pairs: list[tuple[Key | None, Key]]) -> dict[Key | None, Key] | None:
    """What each input gives, if it nearly always gives the same."""
    seen: dict[Key | None, Counter[Key]] = defaultdict(Counter)
    for given, result in pairs:
        if given is not None:
            seen[given][result] += 1
    usual = {given: results.most_common(1)[0][0] for given, results in seen.items()}
    strays = sum(usual.get(given, result) != result for given, result in pairs)
    return usual if strays <= 0.02 * (len(pairs) - len(usual)) else None

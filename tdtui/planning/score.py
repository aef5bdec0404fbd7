"""A policy's score within the step limit, the words for it, and how it is worked out from the dynamics."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tdtui.base.text import number, percent
from tdtui.planning.graph import Graph
from tdtui.planning.horizon import spread
from tdtui.planning.model import model_of
from tdtui.worlds.dynamics import Dynamics, Flags, Floats, Ints
from tdtui.worlds.world import World

ENDS = ("goal", "hole", "end")
TIME_LIMIT, LOOP, STOPPED = "time limit", "loop", "stopped"
Z = 1.959964


def ending_names(has_others: bool) -> dict[str, str]:
    """The endings that are shown by another word. `has_others` is whether there is a goal or a hole."""
    return {"end": "other end" if has_others else "finished", LOOP: "loops"}


@dataclass(frozen=True)
class Score:
    greedy_return: float
    finish_probability: float
    greedy_steps: float
    """The expected length of an episode, in which one that never finishes counts as the step limit."""
    failing_starts: tuple[int, ...] = ()
    """The start states from which an episode is more likely to reach the step limit than to finish."""
    sampled: int = 0
    """How many episodes the figures were sampled from, or 0 where they are exact."""
    endings: dict[str, float] = field(default_factory=dict)
    """The share of episodes for each way of ending that happens. At the step limit, those that could still have
    finished are "time limit" and the rest "loop". A sampled episode that there was no time to play out is "stopped"."""
    finished_steps: float | None = None
    """The expected length of the episodes that finish."""
    margin: float = 0.0
    """Half the width of the 95% interval of a sampled return."""
    loops_by_tie: bool = False
    """Whether it loops only because the lowest of equally good actions is taken."""
    has_goal: bool = False
    endless: bool = False
    """Whether the world has no end, so that every episode runs to the step limit."""

    def share(self, ending: str) -> float:
        return self.endings.get(ending, 0.0)

    def share_interval(self, share: float) -> tuple[float, float]:
        """Wilson's 95% interval, which stays honest at 0% and 100%."""
        if not self.sampled:
            return share, share
        pull = Z * Z / self.sampled
        reach = math.sqrt(pull * share * (1 - share) + pull * pull / 4)
        return max(0.0, (share + pull / 2 - reach) / (1 + pull)), min(1.0, (share + pull / 2 + reach) / (1 + pull))

    def return_text(self, digits: int = 4) -> str:
        """A sampled return has its margin, and no digits beyond that margin's."""
        if not self.sampled:
            return number(self.greedy_return, digits)
        if not 0 < self.margin < math.inf:
            return f"{number(self.greedy_return, digits)} ± {'?' if self.margin else '0'}"
        decimals = min(max(0, 1 - math.floor(math.log10(self.margin))), 8)
        return f"{round(self.greedy_return, decimals) + 0.0:,.{decimals}f} ± {self.margin:,.{decimals}f}"

    def endings_text(self, short: bool = False) -> str:
        """The commonest first; if `short`, that one alone."""
        if self.share(LOOP) == 1:
            return "loops"
        if self.endless:
            return "no end to reach"
        names = ending_names(self.has_goal or bool(self.share("hole")))
        commonest = sorted(self.endings, key=self.share, reverse=True)[: 1 if short else None]
        return ", ".join(f"{names.get(ending, ending)} {self._share_text(self.share(ending))}" for ending in commonest)

    def steps_text(self) -> str:
        """The length of the episodes that finish. One that does not has no length but the step limit's."""
        if self.finished_steps is None:
            return "loops" if self.share(LOOP) > 0.5 else "does not finish"
        length = "1 step" if self.finished_steps == 1 else f"{number(self.finished_steps, 3)} steps"
        about = "about " if self.sampled else ""
        return f"{about}{length}" if self.finish_probability > 0.999 else f"{about}{length} when it finishes"

    def as_dict(self) -> dict[str, Any]:
        """For JSON."""
        keys = {key: value for key, value in vars(self).items() if key not in ("margin", "has_goal", "endless")}
        around = (self.greedy_return - self.margin, self.greedy_return + self.margin)
        return keys | {
            "sampled": bool(self.sampled),
            "sampled_episodes": self.sampled,
            "greedy_return_interval": around if self.sampled else None,
            "finish_probability_interval": self.share_interval(self.finish_probability) if self.sampled else None,
        }

    def _share_text(self, share: float) -> str:
        if not self.sampled:
            return percent(share)
        low, high = self.share_interval(share)
        return f"{percent(share)} ({math.floor(100 * low + 1e-9)}-{math.ceil(100 * high - 1e-9)}%)"


def score_policy(world: World, policy: Ints, limit: int, tied: Flags | None = None) -> Score:
    """`tied` flags the actions that the policy's table holds to be as good as its own."""
    dynamics, model = world.tables, model_of(world.tables)
    pairs, visits, left = _follow(dynamics, policy, limit)
    taken: Floats = np.zeros(model.allowed.size)
    taken[pairs] = visits
    flows = taken[model.end_pairs] * dynamics.probability[model.ends]
    ways = world.endings[dynamics.next_state[model.ends]]
    endings = {way: flows[ways == way].sum() for way in ENDS}
    finished, unfinished, steps = float(flows.sum()), float(left.sum()), float(visits.sum())
    trapped = np.zeros(world.n_states, np.bool_)
    # In a world without an end, going on to the limit is no failure.
    can_end = unfinished > 0 and not model.endless
    if can_end:
        trapped = (left > 0) & ~model.can_finish(model.soft(policy))
    endings |= {TIME_LIMIT: left[~trapped].sum(), LOOP: left[trapped].sum()}
    failing: tuple[int, ...] = ()
    if can_end and unfinished > 0.5 * dynamics.start[dynamics.starts].min():
        failing = _failing_starts(dynamics, pairs[visits > 0], limit)
    return Score(
        round(float(visits @ dynamics.expected_reward[pairs]), 12) + 0.0,
        round(min(max(1 - unfinished, 0.0), 1.0), 12),
        round(steps, 10),
        failing,
        endings={way: share for way, exact in endings.items() if (share := round(float(exact), 9))},
        # Below this chance of finishing, the difference is mostly rounding.
        finished_steps=round((steps - limit * unfinished) / finished, 6) if finished > 1e-9 * limit else None,
        loops_by_tie=bool(tied is not None and endings[LOOP] > 1e-9 and model.can_finish(tied)[trapped].all()),
        has_goal=bool((world.endings == "goal").any()),
        endless=model.endless,
    )


def expected_returns(dynamics: Dynamics, policies: Ints, limit: int) -> Floats:
    """The greedy return of each in a stack of policies. A change where the last never went needs no new score."""
    returns: list[float] = []
    visited: Any = slice(None)
    acts = None
    for policy in policies.reshape(-1, dynamics.n_states):
        if policy[visited].tobytes() != acts:
            pairs, visits, _ = _follow(dynamics, policy, limit)
            visited, value = np.flatnonzero(visits), float(visits @ dynamics.expected_reward[pairs])
            acts = policy[visited].tobytes()
        returns.append(value)
    return np.reshape(returns, policies.shape[:-1])


def expected_visits(dynamics: Dynamics, policy: Ints, limit: int) -> Floats:
    """How many times an episode acts in each state, on average."""
    return _follow(dynamics, policy, limit)[1]


def _follow(dynamics: Dynamics, policy: Ints, limit: int) -> tuple[Ints, Floats, Floats]:
    """By state: the pair that the policy takes, the expected visits, and the chance of being there at the limit."""
    pairs = np.arange(dynamics.n_states) * dynamics.n_actions + policy
    return pairs, *spread(Graph.of(dynamics, pairs), dynamics.start, limit)


def _failing_starts(dynamics: Dynamics, pairs: Ints, limit: int) -> tuple[int, ...]:
    if len(dynamics.starts) == 1:
        return (int(dynamics.starts[0]),)
    _, unfinished = spread(Graph.of(dynamics, pairs, backward=True), np.ones(dynamics.n_states), limit)
    return tuple(dynamics.starts[unfinished[dynamics.starts] > 0.5].tolist())

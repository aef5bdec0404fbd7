"""How alpha and epsilon fall from one episode to the next. Under `visits` they are worked out where they are used."""

import math
from typing import Any

SMALLEST_RATE = 1e-30
"""A rate stops falling here, short of the subnormal numbers that processors are slow at."""


def next_rate(now: Any, rate: float, first: float, least: float, decay: float, linear: int, exp: int) -> float:
    least = min(rate, max(least, SMALLEST_RATE))
    if linear:
        rate = first + (least - first) * max(now.episodes / now.last_episode, now.steps / now.last_step)
    elif exp:
        rate = least + (first - least) * math.exp(-decay * now.episodes)
    else:
        rate *= decay
    return max(rate, least)


def lower_rates(now: Any) -> None:
    linear, exp = now.alpha_schedule_linear, now.alpha_schedule_exp
    now.alpha = next_rate(now, now.alpha, now.first_alpha, now.alpha_min, now.alpha_decay, linear, exp)
    linear, exp = now.epsilon_schedule_linear, now.epsilon_schedule_exp
    now.epsilon = next_rate(now, now.epsilon, now.first_epsilon, now.epsilon_min, now.epsilon_decay, linear, exp)

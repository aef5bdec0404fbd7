"""Follows a policy's probabilities to the step limit, compiled."""

from tdtui.base.compiled import kernel
from tdtui.worlds.dynamics import Flags, Floats, Ints


@kernel
def follow(
    first: Ints,
    next_state: Ints,
    probability: Floats,
    terminal: Flags,
    reward: Floats,
    starts: Ints,
    pairs: Ints,
    limit: int,
    index: Ints,
    work: Floats,
) -> None:
    """Rows 0, 1 and 4 of `work` become each start's expected return, expected length and chance of not finishing.

    Rows 3 and 4 hold, from each state, the reward expected t steps on and the chance of still going then.
    Once they repeat, they will for ever, and the remaining whole cycles are added in one go.
    """
    # Only the states that the policy can reach take part. Row 0 lists them; row 1 is each one's place, plus one.
    count = 0
    for state in starts:
        index[0, count], index[1, state] = state, count + 1
        count += 1
    place = 0
    while place < count:
        pair = pairs[index[0, place]]
        work[3, place], work[4, place] = reward[pair], 1.0
        for outcome in range(first[pair], first[pair + 1]):
            if not terminal[outcome] and index[1, next_state[outcome]] == 0:
                index[0, count], index[1, next_state[outcome]] = next_state[outcome], count + 1
                count += 1
        place += 1

    time, compared_at, period, weight = 0, 0, 0, 1
    while time < limit:
        for place in range(count):
            work[0, place] += weight * work[3, place]
            work[1, place] += weight * work[4, place]
            pair, ahead, going = pairs[index[0, place]], 0.0, 0.0
            for outcome in range(first[pair], first[pair + 1]):
                if not terminal[outcome]:
                    ahead += probability[outcome] * work[3, index[1, next_state[outcome]] - 1]
                    going += probability[outcome] * work[4, index[1, next_state[outcome]] - 1]
            work[2, place], work[5, place] = ahead, going
        time += 1
        repeats, over = compared_at > 0 and period == 0, True
        for place in range(count):
            work[3, place], work[4, place] = work[2, place], work[5, place]
            over &= work[4, place] < 1e-18
            repeats &= abs(work[3, place] - work[6, place]) <= 1e-15 * abs(work[3, place]) + 1e-20
            repeats &= abs(work[4, place] - work[7, place]) <= 1e-15 * work[4, place] + 1e-20
        if over:
            break
        if weight > 1 and time == compared_at + period:
            time, weight = time + (weight - 1) * period, 1
        elif repeats:
            period = time - compared_at
            compared_at, weight = time, max(1, (limit - time) // period)
        elif period == 0 and time >= 2 * compared_at:
            compared_at = time
            for place in range(count):
                work[6, place], work[7, place] = work[3, place], work[4, place]

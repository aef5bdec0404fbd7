"""Programs for the methods that are not one plain update a step. Each is right as it stands."""

from tests.checking.programs import YARD

HEAD = f"""import random
from collections import defaultdict
import gymnasium
import numpy as np
{YARD}
env = Yard()
alpha, gamma, epsilon = 0.2, 0.9, 0.2

def choose(row):
    return random.randrange(len(row)) if random.random() < epsilon else int(np.argmax(row))
"""

DOUBLE = """
Q1, Q2 = np.zeros((16, 4)), np.zeros((16, 4))
for episode in range(60):
    s, done = env.reset(), False
    while not done:
        a = choose(Q1[s] + Q2[s])
        s2, r, done = env.step(a)
        one, other = (Q1, Q2) if random.random() < 0.5 else (Q2, Q1)
        one[s, a] += alpha * (r + gamma * other[s2, np.argmax(one[s2])] - one[s, a])
        s = s2
"""

PREDICTION = """
V = [0.0] * 16
N = [0] * 16
for episode in range(12):
    s, done = env.reset(), False
    while not done:
        s2, r, done = env.step(random.randrange(4))
        N[s] += 1
        V[s] += alpha * (r + gamma * V[s2] - V[s])
        s = s2
"""

N_STEP = """
Q, n = np.zeros((16, 4)), 3
for episode in range(12):
    states, rewards = [env.reset()], [0]
    actions, T, t = [choose(Q[states[0]])], float("inf"), 0
    while True:
        if t < T:
            s2, r, done = env.step(actions[t])
            states.append(s2)
            rewards.append(r)
            if done:
                T = t + 1
            else:
                actions.append(choose(Q[s2]))
        tau = t - n + 1
        if tau >= 0:
            G = sum(gamma ** (i - tau - 1) * rewards[i] for i in range(tau + 1, min(tau + n, T) + 1))
            if tau + n < T:
                G += gamma ** n * Q[states[tau + n], actions[tau + n]]
            Q[states[tau], actions[tau]] += alpha * (G - Q[states[tau], actions[tau]])
        if tau == T - 1:
            break
        t += 1
"""

MONTE_CARLO = """
Q, returns = defaultdict(lambda: np.zeros(4)), defaultdict(list)
for episode in range(15):
    s, done, steps = env.reset(), False, []
    while not done and len(steps) < 40:
        a = choose(Q[s])
        s2, r, done = env.step(a)
        steps.append((s, a, r))
        s = s2
    G = 0
    for t in reversed(range(len(steps))):
        s, a, r = steps[t]
        G = gamma * G + r
        if (s, a) not in [step[:2] for step in steps[:t]]:
            returns[s, a].append(G)
            Q[s][a] = np.mean(returns[s, a])
"""

BLACKJACK = """
env, Q = gymnasium.make("Blackjack-v1"), {}
for episode in range(500):
    s, done = env.reset()[0], False
    while not done:
        a = choose([Q.get((s, each), 0.0) for each in (0, 1)])
        s2, r, done, _, _ = env.step(a)
        ahead = 0 if done else max(Q.get((s2, each), 0.0) for each in (0, 1))
        Q[s, a] = (1 - alpha) * Q.get((s, a), 0.0) + alpha * (r + gamma * ahead)
        s = s2
"""

MASKED = """
env, Q = gymnasium.make("Taxi-v4"), np.zeros((500, 6))
for episode in range(12):
    (s, info), done = env.reset(), False
    while not done:
        offered = np.flatnonzero(info["action_mask"])
        a = offered[choose(Q[s, offered])]
        s2, r, ended, cut, info = env.step(a)
        Q[s, a] += alpha * (r + gamma * Q[s2, info["action_mask"] == 1].max() - Q[s, a])
        s, done = s2, ended or cut
"""

OWN_MASK = """
def moves(s):
    return [a for a, ok in enumerate((s > 3, s % 4 < 3, s < 12, s % 4 > 0)) if ok]

Q = np.zeros((16, 4))
for episode in range(150):
    s, done = env.reset(), False
    while not done:
        a = moves(s)[choose(Q[s, moves(s)])]
        s2, r, done = env.step(a)
        Q[s, a] += alpha * (r + gamma * Q[s2, moves(s2)].max() - Q[s, a])
        s = s2
"""

BINNED = """
env, Q = gymnasium.make("CartPole-v1"), np.zeros((8, 8, 2))

def binned(observation):
    return tuple(np.digitize(observation[2:] * [5, 0.5], np.linspace(-1, 1, 7)))

for episode in range(40):
    s, done = binned(env.reset()[0]), False
    while not done:
        a = choose(Q[s])
        observation, r, ended, cut, _ = env.step(a)
        s2, done = binned(observation), ended or cut
        Q[s][a] += alpha * (r + gamma * Q[s2].max() * (not ended) - Q[s][a])
        s = s2
"""

PLAIN = """
Q, N = np.zeros((16, 4)), np.zeros((16, 4))
for episode in range(60):
    s, done = env.reset(), False
    while not done:
        a = choose(Q[s])
        s2, r, done = env.step(a)
        N[s, a] += 1
        Q[s][a] += alpha * (r + gamma * max(Q[s2]) * (not done) - Q[s][a])
        s = s2
"""

OWN_FUNCTION = """
def corner(s, a):
    return min(3, s[0] + (a == 0)), min(3, s[1] + (a == 1))

def play(state, action):
    state = corner(state, action)
    return state, -1, state == (3, 3)

Q = np.zeros((4, 4, 3))
for episode in range(100):
    s, done = corner((0, 0), 2), False
    while not done:
        a = choose(Q[s])
        s2, r, done = play(s, a)
        Q[s][a] += alpha * (r + gamma * max(Q[s2]) - Q[s][a])
        s = s2
"""

OUTRIGHT = """
env, Q = gymnasium.make("FrozenLake-v1", is_slippery=False), np.zeros((16, 4))
del alpha, epsilon
for episode in range(400):
    s, done = env.reset()[0], False
    while not done:
        a = np.argmax(Q[s] + np.random.rand(4) / (episode + 1))
        s2, r, done, _, _ = env.step(a)
        Q[s, a] = r + gamma * max(Q[s2])
        s = s2
"""
START, FIRST_VISIT = "Q, N = np.zeros((16, 4)),", "if (s, a) not in [step[:2] for step in steps[:t]]:"
BRIEF = ("while not done:", "for t in range(50):")
MEAN = "Q[s][a] = np.mean(returns[s, a])"

# name: the method, the program, the changes
RIGHT = {
    "double": ("double-q", DOUBLE, []),
    "double in one array": (
        "double-q",
        DOUBLE,
        [("Q1, Q2 = np.zeros((16, 4)), np.zeros((16, 4))", "Q = np.zeros((2, 16, 4))"), ("Q1", "Q[0]"), ("Q2", "Q[1]")],
    ),
    "double by episodes": ("double-q", DOUBLE, [("random.random() < 0.5", "episode % 2")]),
    "td0": ("td0", PREDICTION, []),
    "td0 by 1/N": ("td0", PREDICTION, [("+= alpha *", "+= 1 / N[s] *")]),
    "n-step": ("n-step-sarsa", N_STEP, []),
    "first visits": ("monte-carlo", MONTE_CARLO, []),
    "every visit": (
        "monte-carlo",
        MONTE_CARLO,
        [(FIRST_VISIT, "if True:"), (MEAN, "Q[s][a] += alpha * (G - Q[s][a])")],
    ),
    "dict.get": ("q-learning", BLACKJACK, []),
    "optimistic dict.get": ("q-learning", BLACKJACK, [("0.0)", "1.0)")]),
    "mask": ("q-learning", MASKED, []),
    "own mask": ("q-learning", OWN_MASK, []),
    "a world that is not called step": ("q-learning", OWN_FUNCTION, []),
    "a step size of 1": ("q-learning", OUTRIGHT, []),
    "bins": ("q-learning", BINNED, []),
    "optimistic": ("q-learning", PLAIN, [(START, "Q, N = np.full((16, 4), 9.0),")]),
    "optimistic and greedy": ("q-learning", PLAIN, [(START, "Q, N = np.full((16, 4), 9.0),"), ("0.9, 0.2", "0.9, 0")]),
    "random start": ("q-learning", PLAIN, [(START, "Q, N = np.random.randn(16, 4),")]),
    "random defaults": ("q-learning", PLAIN, [(START, "Q, N = defaultdict(lambda: np.random.rand(4)),")]),
    "power of visits": ("q-learning", PLAIN, [("+= alpha *", "+= N[s, a] ** -0.6 *")]),
    "falling in place": ("q-learning", PLAIN, [("+= alpha *", "+= alpha / (1 + episode / 9) *")]),
    "no names": (
        "q-learning",
        PLAIN,
        [
            ("+= alpha *", "+= 0.25 *"),
            ("gamma *", "0.97 *"),
            ("alpha, gamma, epsilon = 0.2, 0.9, 0.2", ""),
            ("epsilon", "0.15"),
            ("Q", "brain"),
        ],
    ),
    "one-element action": (
        "q-learning",
        PLAIN,
        [
            ("env.step(a)", "env.step(np.array([a]))"),
            ("if random.random() < 0.1", "action = action[0]\n        if random.random() < 0.1"),
        ],
    ),
    "a bonus": ("q-learning", PLAIN, [("N[s, a] += 1", "extra = random.random()"), ("(r + g", "(r + extra + g")]),
    "noise beside an old epsilon": (
        "q-learning",
        PLAIN,
        [("choose(Q[s])", "np.argmax(Q[s] + np.random.normal(0, 9, 4))")],
    ),
    "greedy from zero, with costs": (
        "q-learning",
        PLAIN,
        [("choose(Q[s])", "np.argmax(Q[s])"), (", epsilon = 0.2, 0.9, 0.2", " = 0.2, 0.9")],
    ),
    "ucb": (
        "q-learning",
        PLAIN,
        [("choose(Q[s])", "np.argmax(Q[s] + 2 * np.sqrt(np.log(N[s].sum() + 2) / (N[s] + 0.01)))")],
    ),
    "warm-up": ("q-learning", PLAIN, [("choose(Q[s])", "choose(Q[s]) if episode > 8 else random.randrange(4)")]),
}
# name: the kind of finding, the program, the changes
WRONG = {
    "double by one table": ("one table picks and judges", DOUBLE, [("other[s2,", "one[s2,")]),
    "double without gamma": ("gamma never used", DOUBLE, [("gamma * other", "other")]),
    "td0 by =": ("= for +=", PREDICTION, [("V[s] +=", "V[s] =")]),
    "n-step power": ("wrong power of gamma", N_STEP, [("gamma ** n *", "gamma *")]),
    "n-step tail": ("steps never learned from", N_STEP, [("tau == T - 1", "t == T - 1")]),
    "n-step by =": ("= for +=", N_STEP, [("]] += alpha", "]] = alpha")]),
    "last visits": ("last visit for first", MONTE_CARLO, [("steps[:t]", "steps[t + 1 :]")]),
    "returns without gamma": ("gamma never used", MONTE_CARLO, [("gamma * G", "G")]),
    "past the end": ("bootstrap past the end", BLACKJACK, [("0 if done else ", "")]),
    "past the end in bins": ("bootstrap past the end", BINNED, [(" * (not ended)", "")]),
    "past a random end": (
        "bootstrap past the end",
        PLAIN,
        [(START, "Q, N = np.random.randn(16, 4),"), (" * (not done)", "")],
    ),
    "integers": (
        "an integer table",
        PLAIN,
        [(START, "Q, N = np.full((16, 4), 0),"), BRIEF],
    ),
    "one list": ("rows that are one list", PLAIN, [(START, "Q, N = [[0] * 4] * 16,")]),
    "whole row": ("the wrong entry", PLAIN, [("Q[s][a] +=", "Q[s] +="), BRIEF]),
    "only some steps": (
        "steps never learned from",
        PLAIN,
        [("        Q[s][a] +=", "        if s % 2: Q[s][a] +="), ("range(60)", "range(30)")],
    ),
    "total": (
        "total for reward",
        PLAIN,
        [
            ("    while", "    total_reward = 0\n    while"),
            ("N[s, a] += 1", "total_reward += r"),
            ("(r + g", "(total_reward + g"),
        ],
    ),
    "after the loop": (
        "steps never learned from",
        PLAIN,
        [
            ("        Q[s][a] +=", "        old, s = s, s2\n    s = old\n    Q[s][a] +="),
            ("        s = s2\n", ""),
            BRIEF,
        ],
    ),
    "never stored": (
        "steps never learned from",
        PLAIN,
        [("Q[s][a] +=", "Q[s][a] == Q[s][a] +"), ("N[s, a] += 1", "pass"), BRIEF],
    ),
    "made anew": ("table made anew", MASKED, [("    while", "    Q = np.zeros((500, 6))\n    while")]),
    "weights reversed": ("alpha and 1 - alpha swapped", PLAIN, [("+= alpha *", "+= (1 - alpha) *")]),
}
# Right, but beyond what is checked.
UNSURE = {
    "traces": (
        "several entries a step",
        PLAIN,
        [
            ("N[s, a] += 1", "N *= 0.5 * gamma\n        N[s, a] = 1"),
            ("Q[s][a] += alpha", "Q += N * alpha"),
            ("range(60)", "range(9)"),
        ],
    ),
    "clipped": ("fits no rule", PLAIN, [("alpha * (r", "alpha * np.clip(r"), ("- Q[s][a])", "- Q[s][a], -0.5, 0.5)")]),
    "rounded": (
        "fits no rule",
        PLAIN,
        [("Q[s][a] += alpha *", "Q[s][a] = round(Q[s][a] + alpha *"), ("- Q[s][a])", "- Q[s][a]), 2)")],
    ),
    "soft average": ("fits no rule", PLAIN, [("max(Q[s2])", "np.average(Q[s2], weights=np.exp(Q[s2]))")]),
}


def variant(text, changes):
    text = HEAD + text
    for old, new in changes:
        assert old in text, old
        text = text.replace(old, new)
    return text

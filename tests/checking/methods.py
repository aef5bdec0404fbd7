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

NO_ENVIRONMENT = """
Q, MOVES, prize = np.zeros((4, 4, 4)), [(-1, 0), (0, 1), (1, 0), (0, -1)], np.full((4, 4), -1.0)
prize[3, 3] = 5
for episode in range(60):
    r, c = 0, 0
    while (r, c) != (3, 3):
        a = choose(Q[r, c])
        down, across = np.clip(np.add((r, c), MOVES[a]), 0, 3)
        best = np.max(Q[down, across])
        Q[r, c, a] += alpha * (
            prize[down, across] + gamma * best - Q[r, c, a]
        )
        r, c = down, across
"""

ROOMS = """
del alpha, epsilon
R = np.array([[-1, 0, -1, -1], [0, -1, 0, 0], [-1, 0, -1, 100], [-1, 0, 0, 100]])
Q = np.zeros((4, 4))
for t in range(300):
    room = random.randrange(4)
    door = int(np.random.choice(np.where(R[room] >= 0)[0], 1))
    Q[room, door] = R[room, door] + gamma * Q[door].max()
"""

WALK = """
V = {cell: 0.5 for cell in range(7)} | {0: 0.0, 6: 0.0}
for episode in range(60):
    here = 3
    while 0 < here < 6:
        there = here + random.choice((-1, 1))
        V[here] += alpha * ((there == 6) + gamma * V[there] - V[here])
        here = there
"""

CELLS = """
class Cell:
    def __init__(self, at):
        self.at = at
    def __eq__(self, other):
        return self.at == other.at
    def __hash__(self):
        return self.at

class Agent:
    def __init__(self):
        self.memory = {Cell(at): [0.0, 0.0] for at in range(6)}
    def best(self, cell):
        return max(self.memory[cell])
    def learn(self, state, action, reward, next_state, done):
        target = reward if done else reward + gamma * self.best(next_state)
        self.memory[state][action] += alpha * (target - self.memory[state][action])

agent = Agent()
for episode in range(80):
    cell = Cell(2)
    for t in range(50):
        a = choose(agent.memory[cell])
        reached = Cell(cell.at + 2 * a - 1)
        fell = reached.at == 0
        agent.learn(cell, a, -9 if fell else -1, Cell(2) if fell else reached, fell or reached.at == 5)
        cell = reached
        if cell.at in (0, 5):
            break
"""

CUT_SHORT = """
Q = np.zeros((5, 2))
for episode in range(200):
    state = 0
    action = choose(Q[state])
    for t in range(6):
        next_state = max(0, state + 2 * action - 1)
        next_action = choose(Q[next_state])
        Q[state, action] += alpha * (-1 + gamma * Q[next_state, next_action] - Q[state, action])
        state, action = next_state, next_action
        if state == 4:
            break
"""

NOTED = """
Q, returns = np.zeros((6, 2)), defaultdict(list)
for run in range(60):
    state, episode = random.randrange(1, 5), []
    while 0 < state < 5 and len(episode) < 30:
        action = choose(Q[state])
        reward = -1 - action
        episode.append((state, action, reward))
        state += random.choice((2 * action - 1, 2 * action - 1, 1))
    G = 0
    for state, action, reward in reversed(episode):
        G = reward + gamma * G
        Q[state, action] += alpha * (G - Q[state, action])
"""

WINDOW = """
Q, n = np.zeros((16, 4)), 3
for episode in range(40):
    s, done, window = env.reset(), False, []
    a = choose(Q[s])
    while not done:
        s2, r, done = env.step(a)
        a2 = choose(Q[s2])
        window.append((s, a, r))
        if done or len(window) == n:
            G = Q[s2, a2]
            for at, (state, action, reward) in reversed(list(enumerate(window))):
                G = reward + gamma * G
                if done or at == 0:
                    Q[state, action] += alpha * (G - Q[state, action])
            window.pop(0)
        s, a = s2, a2
"""

FRAME = """
import pandas
names = ["up", "right", "down", "left"]
Q = pandas.DataFrame(np.zeros((16, 4)), columns=names)
for episode in range(25):
    s, done = env.reset(), False
    while not done:
        a = choose(Q.loc[s].to_numpy())
        s2, r, done = env.step(a)
        Q.loc[s, names[a]] += alpha * (r + gamma * Q.loc[s2].max() - Q.loc[s, names[a]])
        s = s2
"""

TWO_TABLES = """one, other = (Q1, Q2) if random.random() < 0.5 else (Q2, Q1)
        one[s][a] += alpha * (r + gamma * other[s2][np.argmax(one[s2])] * (not ended) - one[s][a])"""
IN_BINS = "Q[s][a] += alpha * (r + gamma * Q[s2].max() * (not ended) - Q[s][a])"
RENAMED = [("steps.append((s, a, r))", "steps.append((f'cell {s}', a, r))"), ("choose(Q[s])", "choose(Q[f'cell {s}'])")]
MINIMISED = [("np.argmax", "np.argmin"), ("max(Q[s2])", "min(Q[s2])")]
START, FIRST_VISIT = "Q, N = np.zeros((16, 4)),", "if (s, a) not in [step[:2] for step in steps[:t]]:"
NEAR_START = ("0, 0\n        return 0", "3, random.randrange(3)\n        return 12 + self.column")
CORRIDOR = "s2 = max(0, states[t] + (-1, 0, 0, 1)[actions[t]]); r, done = -1 - s2 % 2, s2 == 5"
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
    "n-step, the last backwards": ("n-step-sarsa", WINDOW, [NEAR_START]),
    "first visits": ("monte-carlo", MONTE_CARLO, []),
    "every visit": (
        "monte-carlo",
        MONTE_CARLO,
        [(FIRST_VISIT, "if True:"), (MEAN, "Q[s][a] += alpha * (G - Q[s][a])")],
    ),
    "no return for the opening step": (
        "mc-prediction",
        MONTE_CARLO,
        [
            ("lambda: np.zeros(4)", "float"),
            ("choose(Q[s])", "random.randrange(4)"),
            ("range(len(steps))", "range(1, len(steps))"),
            (FIRST_VISIT, "if True:"),
            (MEAN, "Q[s] += alpha * (G - Q[s])"),
        ],
    ),
    "a reset that returns as a step does": (
        "q-learning",
        PLAIN,
        [("return 0\n", "return 0, 0, False\n"), ("s, done = env.reset(), False", "s, r, done = env.reset()")],
    ),
    "an end in a function of its own": (
        "sarsa",
        CUT_SHORT,
        [
            ("for episode", "def finish(s, a, reward):\n    Q[s, a] += alpha * (reward - Q[s, a])\nfor episode"),
            (
                "        next_action =",
                "        if next_state == 4: finish(state, action, 3); break\n        next_action =",
            ),
        ],
    ),
    "walls that are NaN": (
        "q-learning",
        OWN_MASK,
        [("for episode", "Q[:4, 0] = np.nan\nfor episode"), ("Q[s2, moves(s2)].max()", "np.nanmax(Q[s2, moves(s2)])")],
    ),
    "a greedy chance that rises": (
        "q-learning",
        PLAIN,
        [
            ("random.random() < eps", "random.random() > eps"),
            ("    while", "    epsilon = min(0.9, episode / 40)\n    while"),
        ],
    ),
    "a table three objects deep": (
        "q-learning",
        PLAIN,
        [
            ("Q[", "lab.agent.brain.Q["),
            (
                START,
                "lab = Yard()\nlab.agent = Yard()\nlab.agent.brain = Yard()\nlab.agent.brain.Q, N = np.zeros((16, 4)),",
            ),
        ],
    ),
    "sums of returns, divided at the end": (
        "mc-prediction",
        MONTE_CARLO,
        [
            ("Q, returns = defaultdict(lambda: np.zeros(4)),", "total_return, returns = defaultdict(float),"),
            ("choose(Q[s])", "random.randrange(4)"),
            (FIRST_VISIT, "if True:"),
            (MEAN, "total_return[s] += G"),
            ("alpha, gamma, epsilon = 0.2,", "gamma, epsilon ="),
        ],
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
    "no environment": ("q-learning", NO_ENVIRONMENT, []),
    "a matrix of rewards": ("q-learning", ROOMS, []),
    "actions that are pairs": (
        "q-learning",
        NO_ENVIRONMENT,
        [
            ("for episode", "Q = {at: dict.fromkeys(MOVES, 0.0) for at in np.ndindex(4, 4)}  # step(a)\nfor episode"),
            ("choose(Q[r, c])", "MOVES[choose(list(Q[r, c].values()))]"),
            ("np.clip(np.add((r, c), MOVES[a]), 0, 3)", "np.clip(np.add((r, c), a), 0, 3).tolist()"),
            ("np.max(Q[down, across])", "max(Q[down, across].values())"),
            ("Q[r, c, a]", "Q[r, c][a]"),
        ],
    ),
    "all names from a stand-in": (
        "q-learning",
        PLAIN,
        [
            ("Q, N = np.zeros(", "from pylab import *\nfrom tqdm import *\nfigure()\nQ, N = zeros("),
            ("range(60)", "trange(60)"),
        ],
    ),
    "a walk in the loop": ("td0", WALK, []),
    "a prize held by the final state": ("td0", WALK, [("6: 0.0", "6: 1.0"), ("(there == 6) +", "0 +")]),
    "states that are objects": ("q-learning", CELLS, []),
    "states 1 and 2": (
        "q-learning",
        CELLS,
        [("next_state", "state2"), ("self, state, action", "self, state1, action"), ("[state]", "[state1]")],
    ),
    "a fixed reward, noted": ("monte-carlo", NOTED, [("action, reward))", "action, -1))")]),
    "n steps noted in three lists": (
        "n-step-sarsa",
        N_STEP,
        [("env.reset()", "0"), ("s2, r, done = env.step(actions[t])", CORRIDOR)],
    ),
    "optimistic dict.get and greedy": (
        "q-learning",
        BLACKJACK,
        [("0.0)", "5.0)"), ("= choose(", "= np.argmax("), (", epsilon = 0.2, 0.9, 0.2", " = 0.2, 0.9")],
    ),
    "a setter with no environment": (
        "sarsa",
        CUT_SHORT,
        [
            ("for episode", "def put(state, action, value):\n    Q[state, action] = value\nfor episode"),
            (
                "Q[state, action] += alpha * (-1",
                "reward = -1\n        put(state, action, Q[state, action] + alpha * (reward",
            ),
            ("- Q[state, action])", "- Q[state, action]))"),
        ],
    ),
    "n steps until nothing changes": (
        "n-step-sarsa",
        N_STEP,
        [("random.random() < 0.1", "False"), ("0.2, 0.9, 0.2", "0.5, 0.9, 0.02"), ("range(12)", "range(300)")],
    ),
    "a tolerance called epsilon": (
        "q-learning",
        PLAIN,
        [("choose(Q[s])", "random.randrange(4)"), ("0.9, 0.2", "0.9, 1e-6"), ("range(60)", "range(25)")],
    ),
    "rows made with only some actions": (
        "q-learning",
        OWN_MASK,
        [
            ("Q = np.zeros((16, 4))", "Q = {}\ndef row(s):\n    return Q.setdefault(s, dict.fromkeys(moves(s), 0.0))"),
            ("Q[s, moves(s)]", "list(row(s).values())"),
            ("Q[s2, moves(s2)].max()", "max(row(s2).values())"),
            ("Q[s, a]", "Q[s][a]"),
        ],
    ),
    "action first with no environment": (
        "sarsa",
        CUT_SHORT,
        [
            ("(5, 2)", "(2, 5)"),
            ("[state, action]", "[action, state]"),
            ("[next_state, next_action]", "[next_action, next_state]"),
            ("Q[state]", "Q[:, state]"),
            ("Q[next_state]", "Q[:, next_state]"),
        ],
    ),
    "a trap with no next value": (
        "q-learning",
        PLAIN,
        [("(not done)", "(not done and s2 != 5)")],
    ),
    "episodes noted in a list": ("monte-carlo", NOTED, []),
    "steps also noted in a list": (
        "q-learning",
        NO_ENVIRONMENT,
        [
            ("prize[3, 3] = 5", "prize[3, 3], log = 5, []"),
            ("        best =", "        reward = 7\n        log.append(((r, c), a, reward))\n        best ="),
        ],
    ),
    "episodes cut short where the next begins": ("sarsa", CUT_SHORT, []),
    "rare rewards over n steps": (
        "n-step-sarsa",
        N_STEP,
        [("else -1.0", "else 0.0"), ("0.9, 0.2", "0.9, 0.7"), ("range(12)", "range(20)")],
    ),
    "rounded": (
        "q-learning",
        PLAIN,
        [("Q[s][a] += alpha *", "Q[s][a] = round(Q[s][a] + alpha *"), ("- Q[s][a])", "- Q[s][a]), 2)")],
    ),
    "shaped returns": ("monte-carlo", MONTE_CARLO, [("steps.append(", "r = r - s2 % 2\n        steps.append(")]),
    "costs": ("q-learning", PLAIN, [*MINIMISED, ("N[s, a] += 1", "cost = -r"), ("(r + g", "(cost + g")]),
    "pandas": ("q-learning", FRAME, []),
    "off-policy from random actions": (
        "q-learning",
        PLAIN,
        [
            ("choose(Q[s])", "random.randrange(4)"),
            ("range(60)", "range(25)"),
            (", epsilon = 0.2, 0.9, 0.2", " = 0.2, 0.9"),
        ],
    ),
    "a large array": ("q-learning", BINNED, [("(8, 8, 2)", "(300, 300, 2)")]),
    "a large dict": (
        "q-learning",
        BINNED,
        [("np.zeros((8, 8, 2))", "{at: [0.0, 0.0] for at in np.ndindex(40, 40)}"), ("Q[s2].max()", "max(Q[s2])")],
    ),
    "double in bins": (
        "double-q",
        BINNED,
        [
            (
                'env, Q = gymnasium.make("CartPole-v1"),',
                "env, Q1, Q2 = gymnasium.make('CartPole-v1'), np.zeros((8, 8, 2)),",
            ),
            ("choose(Q[s])", "choose(Q1[s] + Q2[s])"),
            (IN_BINS, TWO_TABLES),
        ],
    ),
    "returns for renamed states": (
        "monte-carlo",
        MONTE_CARLO,
        [*RENAMED, (FIRST_VISIT, "if True:"), (MEAN, "Q[s][a] += alpha * (G - Q[s][a])")],
    ),
}
# name: the kind of finding, the program, the changes
WRONG = {
    "double by one table": ("one table picks and judges", DOUBLE, [("other[s2,", "one[s2,")]),
    "double without gamma": ("gamma never used", DOUBLE, [("gamma * other", "other")]),
    "td0 by =": ("= for +=", PREDICTION, [("V[s] +=", "V[s] =")]),
    "n-step power": ("wrong power of gamma", N_STEP, [("gamma ** n *", "gamma *")]),
    "n-step tail": ("steps never learned from", N_STEP, [("tau == T - 1", "t == T - 1")]),
    "n-step, short episodes": ("steps never learned from", WINDOW, [NEAR_START, ("done or len", "len")]),
    "n-step, a reward short": ("the wrong return", N_STEP, [("min(tau + n, T) + 1))", "min(tau + n, T)))")]),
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
    "a start that reset did not give": (
        "state stale after reset",
        MASKED,
        [("    while", "    s = random.randrange(500)\n    while")],
    ),
    "a normal draw, kept": (
        "epsilon against the wrong draw",
        PLAIN,
        [("def choose(row):", "def choose(row):\n    u = np.random.randn()"), ("random.random() < eps", "u < eps")],
    ),
    "chances that fall short of 1": (
        "the wrong expectation",
        PLAIN,
        [("max(Q[s2])", "(epsilon / 4 * (Q[s2].sum() - max(Q[s2])) + (1 - epsilon) * max(Q[s2]))")],
    ),
    "ties that each get the greedy chance": (
        "the wrong expectation",
        PLAIN,
        [
            ("max(Q[s2])", "Q[s2] @ (epsilon / 4 + (1 - epsilon) * (Q[s2] == max(Q[s2])))"),
            (START, "Q, N = np.ones((16, 4)),"),
            BRIEF,
        ],
    ),
    "advanced too soon": (
        "next value from the wrong state",
        CUT_SHORT,
        [
            ("Q[next_state, next_action] - ", "max(Q[next_state]) - "),
            ("        next_action =", "        state = next_state\n        next_action ="),
        ],
    ),
    "a table under a key with a bracket": (
        "fits no rule",
        PLAIN,
        [
            ("max(Q[s2])", "np.sin(3 * max(Q[s2]))"),
            ("Q[", "runs['Q (tuned']["),
            (START, "runs, N = {'Q (tuned': np.zeros((16, 4))},"),
            BRIEF,
        ],
    ),
    "a step thrown away": ("the wrong entry", PLAIN, [("    while", "    env.step(1)\n    while")]),
    "made anew": ("table made anew", MASKED, [("    while", "    Q = np.zeros((500, 6))\n    while")]),
    "weights reversed": ("alpha and 1 - alpha swapped", PLAIN, [("+= alpha *", "+= (1 - alpha) *")]),
    "argmax with no environment": (
        "argmax for max",
        NO_ENVIRONMENT,
        [("np.max", "np.argmax"), ("range(60)", "range(3)")],
    ),
    "own row with no environment": (
        "next value from the wrong state",
        NO_ENVIRONMENT,
        [("np.max(Q[down, across])", "np.max(Q[r, c])")],
    ),
    "own row with no next state": (
        "next value from the wrong state",
        ROOMS,
        [("Q[door].max()", "Q[room].max()"), ("door", "action")],
    ),
    "a sign among scattered steps": ("a wrong sign", ROOMS, [("+ gamma", "- gamma")]),
    "never advanced with no environment": (
        "state never advanced",
        WALK,
        [("        here = there\n", ""), ("there", "next_state"), ("here", "state")],
    ),
    "noted returns forwards": ("the wrong return", NOTED, [("reversed(episode)", "episode")]),
    "past the end of a walk": ("bootstrap past the end", WALK, [(" | {0: 0.0, 6: 0.0}", "")]),
    "a sign in pandas": ("a wrong sign", FRAME, [("r + gamma", "r - gamma"), ("range(25)", "range(5)"), BRIEF]),
    "past the end with a small step": (
        "bootstrap past the end",
        BLACKJACK,
        [("0 if done else ", ""), ("= 0.2, 0.9, 0.2", "= 0.001, 0.9, 1")],
    ),
    "past the end in random bins": (
        "bootstrap past the end",
        BINNED,
        [(" * (not ended)", ""), ("np.zeros((8, 8, 2))", "np.random.rand(8, 8, 2)")],
    ),
    "stale in bins": (
        "state stale after reset",
        BINNED,
        [
            ("for episode", "s, epsilon = (3, 3), 0.8\nfor episode"),
            ("s, done = binned(env.reset()[0]), False", "env.reset(); done = False"),
        ],
    ),
    "a step out of the goal": (
        "bootstrap past the end",
        NO_ENVIRONMENT,
        [
            ("while (r, c) != (3, 3):", "while True:"),
            ("        r, c = down", "        if (r, c) == (3, 3): break\n        r, c = down"),
        ],
    ),
    "a prize both paid and held": ("bootstrap past the end", WALK, [("6: 0.0", "6: 1.0")]),
    "integers with no names": (
        "an integer table",
        PLAIN,
        [(START, "Q, N = np.full((16, 4), 0),"), BRIEF, ("alpha", "k"), ("gamma", "g")],
    ),
    "never advanced in bins": ("state never advanced", BINNED, [("        s = s2\n", ""), ("range(40)", "range(90)")]),
    "gamma's bracket with rare rewards": (
        "a misplaced bracket",
        OUTRIGHT,
        [("del alpha, epsilon", ""), ("= r + gamma * max(Q[s2])", "+= alpha * (r + gamma * max(Q[s2] - Q[s, a]))")],
    ),
    "returns forwards": ("the wrong return", MONTE_CARLO, [("reversed(range(len(steps)))", "range(len(steps))")]),
    "own reward discounted": ("the wrong return", MONTE_CARLO, [("gamma * G + r", "gamma * (G + r)")]),
    "each reward a step early": (
        "the wrong return",
        MONTE_CARLO,
        [("G = gamma * G + r", "G = gamma * G + steps[min(t + 1, len(steps) - 1)][2]")],
    ),
    "one return for all": (
        "the wrong return",
        MONTE_CARLO,
        [("G = gamma * G + r", "G = sum(gamma**k * step[2] for k, step in enumerate(steps))")],
    ),
}
# Right, but beyond what is checked.
UNSURE = {
    "a return that is now and then too short": (
        "fits no rule",
        N_STEP,
        [("min(tau + n, T) + 1))", "min(tau + n + 1, T)))")],
    ),
    "traces": (
        "several entries a step",
        PLAIN,
        [
            ("N[s, a] += 1", "N *= 0.5 * gamma\n        N[s, a] = 1"),
            ("Q[s][a] += alpha", "Q += N * alpha"),
            ("range(60)", "range(9)"),
        ],
    ),
    "a misreading among scattered steps": ("min for max", ROOMS, [(".max()", ".min()"), ("zeros", "ones")]),
    "smallest throughout": ("costs or rewards", PLAIN, [*MINIMISED, BRIEF]),
    "a frozen copy": (
        "fits no rule",
        PLAIN,
        [("    while", "    frozen = Q.copy()\n    while"), ("max(Q[s2])", "max(frozen[s2])")],
    ),
    "sums of returns": (
        "sums of returns",
        MONTE_CARLO,
        [(MEAN, "Q[s][a] += G"), ("alpha, gamma, epsilon = 0.2,", "gamma, epsilon =")],
    ),
    "clipped": ("fits no rule", PLAIN, [("alpha * (r", "alpha * np.clip(r"), ("- Q[s][a])", "- Q[s][a], -0.5, 0.5)")]),
    "soft average": ("fits no rule", PLAIN, [("max(Q[s2])", "np.average(Q[s2], weights=np.exp(Q[s2]))")]),
}


def variant(text, changes):
    text = HEAD + text
    for old, new in changes:
        assert old in text, old
        text = text.replace(old, new)
    return text

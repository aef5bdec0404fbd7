"""Programs with habits that look like a mistake and are none, and with mistakes that look like a habit."""

from tests.checking.methods import (
    BINNED,
    BLACKJACK,
    DOUBLE,
    FIRST_VISIT,
    MEAN,
    MONTE_CARLO,
    N_STEP,
    NO_ENVIRONMENT,
    NOTED,
    OWN_FUNCTION,
    OWN_MASK,
    PLAIN,
)

STEP = "s2, r, done = env.step(a)"
BOOTSTRAPS = (" * (not done)", "")
LIMITED = """
class Limited(Yard):
    def reset(self):
        self.steps = 0
        return super().reset()

    def step(self, action):
        self.steps += 1
        s, r, done = super().step(action)
        return s, r, done or self.steps == 8, False, {}

env = Limited()
""" + PLAIN.replace(STEP, "s2, r, done, _, _ = env.step(a)").replace("range(60)", "range(150)")
AFTERWARDS = """
Q, n = np.zeros((16, 4)), 3
for episode in range(40):
    states, actions, rewards, done = [env.reset()], [], [], False
    while not done:
        actions.append(choose(Q[states[-1]]))
        s2, r, done = env.step(actions[-1])
        states.append(s2)
        rewards.append(r)
        if len(rewards) > 60:
            break
    for t in range(len(rewards)):
        G = sum(gamma**k * r for k, r in enumerate(rewards[t : t + n]))
        if t + n < len(rewards):
            G += gamma**n * Q[states[t + n], actions[t + n]]
        Q[states[t], actions[t]] += alpha * (G - Q[states[t], actions[t]])
"""
SHARED = """
def q_learning(row):
    return max(row)

def sarsa(row):
    return row[choose(row)]

for ahead in (q_learning, sarsa):
    Q = np.zeros((16, 4))
    for episode in range(400):
        s, done = env.reset(), False
        while not done:
            a = choose(Q[s])
            s2, r, done = env.step(a)
            Q[s, a] += alpha * (r + gamma * ahead(Q[s2]) - Q[s, a])
            s = s2
"""
CAR = (
    BINNED.replace('"CartPole-v1"), np.zeros((8, 8, 2))', '"MountainCar-v0"), np.zeros((12, 12, 3))')
    .replace(
        "tuple(np.digitize(observation[2:] * [5, 0.5], np.linspace(-1, 1, 7)))",
        "np.digitize(observation[0], np.linspace(-1.1, 0.45, 11)), int(observation[1] * 80 + 6)",
    )
    .replace("range(40)", "range(999)")
)
LAKE = """
env, Q = gymnasium.make("FrozenLake-v1", is_slippery=False), np.zeros((16, 4))
del epsilon
for episode in range(9999):
    s, done = env.reset()[0], False
    while not done:
        a = random.randrange(4) if random.random() < 0.2 else np.argmax(Q[s])
        s2, r, ended, cut, _ = env.step(a)
        Q[s, a] += alpha * (r + gamma * max(Q[s2]) - Q[s, a])
        s, done = s2, ended or cut
"""
ROOMS = """
del alpha, epsilon
R, Q = np.array([[-1, 0, -1], [0, -1, 100], [-1, 0, 100]]), np.zeros((3, 3))
for episode in range(200):
    room = random.randrange(3)
    while True:
        door = random.choice(np.flatnonzero(R[room] >= 0))
        Q[room, door] = R[room, door] + gamma * Q[door].max()
        room = door
        if room == 2:
            break
"""
SHIFTS = """
def play(wear, action):
    return (0, -3) if action else (min(3, wear + (random.random() < 0.4)), 4 - 2 * wear)

def shift(Q):
    s = 0
    a = choose(Q[s])
    for hour in range(24):
        s2, r = play(s, a)
        a2 = choose(Q[s2])
        Q[s, a] += alpha * (r + gamma * Q[s2, a2] - Q[s, a])
        s, a = s2, a2

Q = np.zeros((4, 2))
profits = [shift(Q) for day in range(100)]
"""
WALKS = """
del gamma, epsilon
by_td, by_mc = np.array([0, 0.5, 0.5, 0.5, 0]), np.array([0, 0.5, 0.5, 0.5, 0])
for episode in range(300):
    walk, reward = [2], []
    while 0 < walk[-1] < 4:
        here, there = walk[-1], walk[-1] + random.choice((-1, 1))
        walk.append(there)
        reward.append(there // 4)
        by_td[here] += alpha * (reward[-1] + by_td[there] - by_td[here])
    G = 0
    for t in reversed(range(len(reward))):
        G = reward[t] + G
        by_mc[walk[t]] += alpha * (G - by_mc[walk[t]])
"""
HANDS = """
env, V, N = gymnasium.make("Blackjack-v1"), np.zeros((10, 10, 2)), np.zeros((10, 10, 2))
del alpha, gamma, epsilon
for episode in range(2000):
    s, done, hands = env.reset()[0], False, []
    while not done:
        hands.append(s)
        s, r, done, _, _ = env.step(int(s[0] < 20))
    for total, card, ace in hands:
        if total >= 12:
            at = total - 12, card - 1, 1 - ace
            N[at] += 1
            V[at] += (r - V[at]) / N[at]
"""
SWEEPS = """V = np.zeros((4, 4))
for sweep in range(99):
    V, before = V.copy(), V
    for cell in np.ndindex(4, 4):
        total = 0
        for action in range(3):
            there, pay, _ = play(cell, action)
            total += (pay + gamma * before[there]) / 3
        V[cell] = total
"""
GAME = """
del gamma
Q = np.zeros((21, 2))
for game in range(600):
    total, action, visited = 0, 1, []
    while action and total < 21:
        action = choose(Q[total])
        visited.append((total, action))
        total += action * random.randint(1, 10)
    outcome = 1 if 16 < total <= 21 else -1
    for state, action in visited:
        Q[state, action] += alpha * (outcome - Q[state, action])
"""
TURNS = """
def first(Q):
    s, done = env.reset(), False
    while not done:
        a = choose(Q[s])
        s2, r, done = env.step(a)
        Q[s, a] += alpha * (r + gamma * max(Q[s2]) - Q[s, a])
        s = s2
"""
TURNS += TURNS.replace("first", "second").replace("max(Q[s2])", "Q[s2].max()")
TURNS += """
Q_one, Q_other = np.zeros((16, 4)), np.zeros((16, 4))
for episode in range(300):
    first(Q_one)
    second(Q_other)
"""
AT_RANDOM = ("choose(Q[s])", "random.randrange(4)")
UNREAD = [AT_RANDOM, ("random.random() < epsilon", "False")]
FIELDS = [("append((s, a, r))", "append((0, s, a, r))"), ("s, a, r = steps", "_, s, a, r = steps"), ("[:2]", "[1:3]")]
SPARSE = ("5.0 if state == 15 else -1.0", "float(state == 15)")
ENOUGH = ("range(60)", "range(400)")
NO_EPSILON = ("gamma, epsilon = 0.2, 0.9, 0.2", "gamma = 0.2, 0.9")
HELD_COIN = (
    "        a = choose(Q[s])",
    "        luck = random.random()\n        a = random.randrange(4) if luck < epsilon else np.argmax(Q[s])",
)
INLINE_UPDATE = """Q[r, c, a] += alpha * (
            prize[down, across] + gamma * best - Q[r, c, a]
        )"""
BY_CELLS = [("return 0\n", "return 0, 0\n"), ("return state,", "return divmod(state, 4),")]
SUMS = [(MEAN, "Q[s][a] += G"), ("alpha, gamma, epsilon = 0.2,", "gamma, epsilon =")]
CHOSEN_HERE = ("choose(Q[s])", "random.randrange(4) if random.random() < epsilon else np.argmax(Q[s])")

ENDLESS = """
class Endless(Yard):
    def step(self, action):
        s, r, done = super().step(action)
        return self.reset() if done else s, r, done

env, Q = Endless(), np.zeros((16, 4))
s = env.reset()
for step in range(3000):
    a = choose(Q[s])
    s2, r, done = env.step(a)
    Q[s, a] += alpha * (r + gamma * max(Q[s2]) - Q[s, a])
    s = s2
"""
TRAINS = "def train(rate):" + PLAIN.replace("\n", "\n    ").replace("alpha", "rate()") + "\ntrain(lambda: 1)\n"
RIGHT = {
    "an endless task that starts again at its goal": ("q-learning", ENDLESS, []),
    "an endless task that is reset there too": ("q-learning", ENDLESS, [("s = s2", "s = env.reset() if done else s2")]),
    "an alpha that a later run is given": ("q-learning", TRAINS + "train(lambda: alpha)", []),
    "an alpha that the update may choose": ("q-learning", TRAINS, [("rate()", "(1 if rate() else alpha)")]),
    "an environment that is pickled with the table": (
        "q-learning",
        LAKE,
        [("    s, done = env.reset()[0]", "    __import__('pickle').dumps((env, Q))\n    s, done = env.reset()[0]")],
    ),
    "a discount that is a default": (
        "monte-carlo",
        MONTE_CARLO,
        [
            ("Q, returns =", "del gamma\ndef ahead(G, r, by=0.8):\n    return by * G + r\nQ, returns ="),
            ("gamma * G + r", "ahead(G, r)"),
        ],
    ),
    "a table of zeros too large to list": (
        "q-learning",
        BLACKJACK,
        [('"), {}', '"), {(s, a): 0 for s in np.ndindex(99, 99, 3) for a in (0, 1)}')],
    ),
    "a reward that is the first of some values": (
        "q-learning",
        NO_ENVIRONMENT,
        [
            ("        best =", "        values = [[prize[down, across]]]\n        best ="),
            ("prize[down, across] + gamma", "values[0][0] + gamma"),
        ],
    ),
    "rows of several lengths": (
        "q-learning",
        PLAIN,
        [
            ("Q, N = np.zeros((16, 4)),", "Q, N = {s: np.zeros(4 if s else 1) for s in range(16)},"),
            ("[action]))\n        state", "[action or not self.column]))\n        state"),
            ENOUGH,
        ],
    ),
    "pairs that are noted beside a list of rewards": (
        "monte-carlo",
        NOTED,
        [
            ("episode = random.randrange(1, 5), []", "episode, rewards = random.randrange(1, 5), [], []"),
            ("append((state, action, reward))", "append((state, action))\n        rewards.append(reward)"),
            (
                "state, action, reward in reversed(episode)",
                "(state, action), reward in zip(episode[::-1], rewards[::-1])",
            ),
        ],
    ),
    "sums of returns under a fixed policy": (
        "monte-carlo",
        MONTE_CARLO,
        [SUMS[0], AT_RANDOM, ("alpha, gamma, epsilon = 0.2, 0.9, 0.2", "gamma = 0.9")],
    ),
    "a game that pays only at its end": ("monte-carlo", GAME, []),
    "a game's outcome, noted beside each visit as its reward": (
        "monte-carlo",
        GAME,
        [
            ("outcome =", "noted, reward = [],"),
            (
                "in visited:",
                "in visited:\n        noted.append((state, action, reward))\n    for state, action, G in noted:",
            ),
            ("(outcome -", "(G -"),
        ],
    ),
    "a game with no values for some states": (
        "monte-carlo",
        GAME,
        [("        Q[state, action] +=", "        if state not in (3, 4):\n            Q[state, action] +=")],
    ),
    "a log that starts with the run": ("monte-carlo", MONTE_CARLO, FIELDS),
    "an unread tolerance": ("q-learning", PLAIN, [*UNREAD, ("0.9, 0.2", "0.9, 1e-6")]),
    "a coin for evaluations alone": (
        "q-learning",
        PLAIN + "    s = env.reset()\n    for t in range(9):\n        s = env.step(choose(Q[s, :]))[0]",
        [AT_RANDOM],
    ),
    "a table named like a tally": ("q-learning", PLAIN, [("Q", "Q_reward")]),
    "a time limit that is called the end": ("q-learning", LIMITED, [BOOTSTRAPS]),
    "a scaled reward": ("q-learning", PLAIN, [("5.0 if", "random.random() if"), ("(r +", "(r / 10 +")]),
    "a cost": ("q-learning", PLAIN, [("s2, r,", "s2, cost,"), ("(r +", "(-cost +"), ("range(60)", "range(1)")]),
    "final values in place of a prize": (
        "q-learning",
        PLAIN,
        [BOOTSTRAPS, ("5.0 if", "-1.0 if"), ("for episode", "Q[15] = 9\nfor episode")],
    ),
    "a forced opening": (
        "q-learning",
        BLACKJACK,
        [("    while not", "    while s[0] < 12:\n        s = env.step(1)[0]\n    while not")],
    ),
    "a mask, and an end that is set": (
        "q-learning",
        OWN_MASK,
        [
            ("random.random() < 0.1", "False"),
            ("        Q[s, a] +=", "        if done: Q[s, a] = r\n        else: Q[s, a] +="),
        ],
    ),
    "a discount by another name": (
        "q-learning",
        PLAIN,
        [("gamma * max", "g * max"), ("for episode", "g = 1.0\nfor episode")],
    ),
    "errors too small to matter": (
        "q-learning",
        PLAIN,
        [
            ("        Q[s][a] += alpha * ", "        error = "),
            ("        s = s2", "        if abs(error) > 0.01:\n            Q[s][a] += alpha * error\n        s = s2"),
        ],
    ),
    "a move drawn again": (
        "q-learning",
        NO_ENVIRONMENT,
        [
            ("        best =", "        if (down, across) == (r, c):\n            continue\n        best ="),
            ("prize[3, 3] = 5", "prize[:] = 0\nprize[3, 3], prize[0, 1] = 5, -1"),
        ],
    ),
    "a row held in a variable": (
        "q-learning",
        NO_ENVIRONMENT,
        [(INLINE_UPDATE, "row = Q[r, c]\n        row[a] += alpha * (prize[down, across] + gamma * best - row[a])")],
    ),
    "a branch of its own for the end": (
        "q-learning",
        NO_ENVIRONMENT,
        [
            (
                INLINE_UPDATE,
                f"if down == across == 3: Q[r, c, a] += alpha * (5 - Q[r, c, a])\n        else: {INLINE_UPDATE}",
            )
        ],
    ),
    "two tables in one array, with no environment": (
        "double-q",
        NO_ENVIRONMENT,
        [
            ("np.zeros((4, 4, 4))", "np.zeros((2, 4, 4, 4))"),
            ("choose(Q[r, c])", "choose(Q[:, r, c].sum(0))"),
            (
                "best = np.max(Q[down, across])",
                "i = random.randrange(2)\n        best = Q[1 - i, down, across, Q[i, down, across].argmax()]",
            ),
            ("Q[r, c, a]", "Q[i, r, c, a]"),
        ],
    ),
    "a goal that pays for staying": ("q-learning", ROOMS, []),
    "a flag that is no end": (
        "q-learning",
        OWN_FUNCTION,
        [
            ("-1, state == (3, 3)", "-1, state == (1, 1)"),
            ("s2, r, done = play(s, a)", "s2, r, muddy = play(s, a)\n        done = s2 == (3, 3)"),
        ],
    ),
    "episodes of one step": ("q-learning", PLAIN, [("state == 15\n", "True\n"), ("range(60)", "range(200)")]),
    "n steps, after the episode": ("n-step-sarsa", AFTERWARDS, []),
    "n steps, after an episode that is cut": ("n-step-sarsa", AFTERWARDS, [("> 60", "> 4")]),
    "one step, after the episode": ("sarsa", AFTERWARDS, [(")), 3\n", ")), 1\n")]),
    "two steps of V": (
        "n-step-td",
        N_STEP,
        [
            ("np.zeros((16, 4)), 3", "np.zeros(16), 2"),
            (", actions[tau + n]]", "]"),
            (", actions[tau]]", "]"),
            ("choose(Q[states[0]])", "1"),
            ("choose(Q[s2])", "random.randrange(4)"),
        ],
    ),
    "returns that are averaged at the end": (
        "mc-prediction",
        MONTE_CARLO,
        [
            ("Q, returns = defaultdict(lambda: np.zeros(4)),", "returns ="),
            ("choose(Q[s])", "random.randrange(4)"),
            (FIRST_VISIT, "if True:"),
            ("returns[s, a]", "returns[s]"),
            ("Q[s][a] = np.mean(returns[s])", ""),
        ],
    ),
    "means that are taken once an episode": (
        "monte-carlo",
        MONTE_CARLO,
        [(FIRST_VISIT, "if True:"), (f"        {MEAN}", f"for s, a in returns: {MEAN}")],
    ),
    "a grid as wide as its actions": (
        "monte-carlo",
        MONTE_CARLO,
        [*BY_CELLS, ("defaultdict(lambda: np.zeros(4))", "np.zeros((4, 4, 4))")],
    ),
    "a policy that lags": (
        "q-learning",
        PLAIN,
        [
            ("    while", "    policy = Q.argmax(1)\n    while"),
            ("choose(Q[s])", "random.randrange(4) if random.random() < epsilon else policy[s]"),
        ],
    ),
    "a greedy test that goes on learning": (
        "q-learning",
        PLAIN.replace("range(60)", "range(400)")
        + PLAIN.partition("\nQ, N = np.zeros((16, 4)), np.zeros((16, 4))")[2].replace("choose(", "np.argmax("),
        [],
    ),
    "runs that are paired with panels": (
        "q-learning",
        "import matplotlib.pyplot as plt\nfor panel, run in zip(plt.subplots(2)[1], 'a'):"
        + PLAIN.replace("\n", "\n    "),
        [],
    ),
    "a step size from a slider": (
        "q-learning",
        PLAIN,
        [
            (
                "for episode",
                "from matplotlib.widgets import Slider\nalpha = float(Slider(0, 'a', 0, 1, valinit=0.2).val)\n"
                "for episode",
            )
        ],
    ),
    "an episode for each frame": (
        "q-learning",
        PLAIN + "from matplotlib import animation\nanimation.FuncAnimation(None, draw, frames=60)",
        [("for episode in range(60):", "def draw(frame):")],
    ),
    "an episode for each tick of a window": (
        "q-learning",
        "import tkinter\nwindow = tkinter.Tk()" + PLAIN + "window.after(1, tick, 0)\nwindow.mainloop()",
        [("for episode in range(60):", "def tick(done):\n    if done < 60: window.after(1, tick, done + 1)")],
    ),
    "an update in two statements, with no environment": (
        "q-learning",
        NO_ENVIRONMENT,
        [
            (
                INLINE_UPDATE,
                "Q[r, c, a] *= 1 - alpha\n        Q[r, c, a] += alpha * (prize[down, across] + gamma * best)",
            )
        ],
    ),
    "a discount that is called alpha": (
        "q-learning",
        ROOMS,
        [("del alpha, epsilon", "alpha = 0.8\ndel gamma, epsilon"), ("gamma * Q", "alpha * Q")],
    ),
    "a branch that has yet to change a value": (
        "q-learning",
        LAKE,
        [
            (
                "        Q[s, a] +=",
                "        if ended: r = 2 * r - 1; Q[s, a] += alpha * (r - Q[s, a])\n        else: Q[s, a] +=",
            ),
            ("< 0.2", "< 0.5"),
        ],
    ),
    "a single action": (
        "q-learning",
        PLAIN,
        [
            ("choose(Q[s])", "0"),
            ("(16, 4)", "(16, 1)"),
            ("< 0.1", "< 1"),
            NO_EPSILON,
        ],
    ),
    "an epsilon that is left over": ("q-learning", LAKE, [("del epsilon", ""), ("< 0.2", "< 0.8"), ("9999", "400")]),
    "None for the end": (
        "monte-carlo",
        MONTE_CARLO,
        [
            (
                "Q, returns =",
                "def play(s, a):\n    return (None, 5) if s == (2, 2, 0) else ((s[0], s[1] + a % 2, 0), -1)\n"
                "Q, returns =",
            ),
            ("s, done, steps = env.reset()", "s, done, steps = (2, random.randrange(3), 0)"),
            (STEP, "s2, r = play(s, a)\n        done = s2 is None"),
            ("range(15)", "range(150)"),
        ],
    ),
    "TD and Monte Carlo from the same walks": ("mc-prediction", WALKS, []),
    "a second learner that acts at random": (
        "q-learning",
        PLAIN + PLAIN.replace("Q", "Q2").replace("choose(Q2[s])", "random.randrange(4)"),
        [ENOUGH],
    ),
    "a shaped reward, set outright at the end": (
        "q-learning",
        PLAIN,
        [
            (
                "        Q[s][a] +=",
                "        r += random.random()\n        if done: Q[s][a] = r\n        else: Q[s][a] +=",
            ),
            ENOUGH,
        ],
    ),
    "a policy of integers, set after each update": (
        "q-learning",
        NO_ENVIRONMENT,
        [
            ("for episode", "policy = np.zeros((4, 4), int)\nfor episode"),
            ("        r, c = down", "        policy[r, c] = np.argmax(Q[r, c])\n        r, c = down"),
        ],
    ),
    "litter for starting values": (
        "monte-carlo",
        MONTE_CARLO,
        [
            ("defaultdict(lambda: np.zeros(4))", "np.full((16, 4), 5e-324)"),
            ("5.0 if state == 15 else -1.0", "float(state == 15)"),
            ("range(15)", "range(99)"),
        ],
    ),
    "the book's Blackjack table": ("mc-prediction", HANDS, []),
    "sweeps for the exact answer first": ("q-learning", OWN_FUNCTION, [("Q = np.zeros", SWEEPS + "Q = np.zeros")]),
    "a coin for the only choice": (
        "q-learning",
        PLAIN,
        [NO_EPSILON, ENOUGH, ("choose(Q[s])", "(random.random() < 0.5) + 2 * (random.random() < 0.5)")],
    ),
    "an epsilon that waits before it falls": (
        "q-learning",
        PLAIN,
        [
            ("0.9, 0.2", "0.9, 1.0"),
            (
                "    while",
                "    decay = 1 if episode < 150 else 0.9\n    epsilon = max(0.1, epsilon * decay)\n    while",
            ),
            ENOUGH,
        ],
    ),
    "exploring among the others by their order": (
        "q-learning",
        PLAIN,
        [
            ("0.9, 0.2", "0.9, 1.0"),
            ("choose(Q[s])", "random.choice(np.argsort(Q[s])[:-1]) if random.random() < epsilon else Q[s].argmax()"),
            ("    while", "    epsilon *= 0.995\n    while"),
            ENOUGH,
        ],
    ),
    "alpha and gamma in each other's roles, as its comments say": (
        "q-learning",
        PLAIN,
        [("alpha * (r + gamma", "gamma * (r + alpha"), ("for episode", "alpha = 0.95  # the discount\nfor episode")],
    ),
    "no values below 12": (
        "q-learning",
        LAKE,
        [
            ('"FrozenLake-v1", is_slippery=False), np.zeros((16, 4))', '"Blackjack-v1"), np.zeros((32, 11, 2, 2))'),
            ("randrange(4)", "randrange(2)"),
            ("        Q[s, a] +=", "        if s[0] >= 12:\n            Q[s][a] +="),
            ("max(Q[s2]) - Q[s, a]", "max(Q[s2]) * (not ended) - Q[s][a]"),
        ],
    ),
    "a gamma that is another method's": (
        "monte-carlo",
        MONTE_CARLO.replace("gamma * G", "G") + PLAIN.replace("Q", "Q2"),
        [],
    ),
    "episodes that may stop where they start": ("sarsa", SHIFTS, []),
    "runs of a task with no end": (
        "sarsa",
        SHIFTS,
        [
            ("def shift(Q):", "def shift(_):\n    Q = np.zeros((4, 2))"),
            ("profits = [shift(Q) for day in range(100)]", "for alpha in np.linspace(0.1, 0.5, 9):\n    shift(0)"),
            ("\nQ = np.zeros((4, 2))", ""),
            ("(24)", "(300)"),
        ],
    ),
    "a reward that is noted less a toll": (
        "monte-carlo",
        MONTE_CARLO,
        [("append((s, a, r))", "append((s, a, r - 0.5))")],
    ),
    "a prize that is noted by another name": (
        "monte-carlo",
        MONTE_CARLO,
        [
            (
                "steps.append((s, a, r))",
                "gold = 9\n        if done:\n            steps.append((s, a, gold))\n"
                "        else:\n            steps.append((s, a, r))",
            )
        ],
    ),
    "a table that is filled in from the returns afterwards": (
        "monte-carlo",
        MONTE_CARLO + f"for s, a in returns: {MEAN}",
        [(f"            {MEAN}", ""), ("choose(Q[s])", "random.randrange(4)"), NO_EPSILON],
    ),
    "planning, and then a method that is checked": (
        "q-learning",
        PLAIN.replace("range(60)", "range(200)")
        + "    for x in range(5): Q[x, 0] += alpha * (-1 + gamma * max(Q[x]) - Q[x, 0]) - 0.1"
        + PLAIN.replace("Q", "Q2"),
        [],
    ),
}
WRONG = {
    "a gamma that only a score uses": ("gamma never used", "r = 1\nscore = gamma * r" + PLAIN, [("gamma * ", "")]),
    "an alpha that is only printed": ("alpha never used", TRAINS + "print(alpha)", []),
    "episodes that end at their start": (
        "bootstrap past the end",
        ENDLESS.partition("s = env.reset()")[0] + PLAIN,
        [BOOTSTRAPS],
    ),
    "a step that is taken to be printed, and then again": (
        "steps never learned from",
        PLAIN,
        [(STEP, f"print(env.step(a))\n        {STEP}")],
    ),
    "one of two learners that take turns under one name": (
        "learns from one action, takes another",
        TURNS,
        [("Q[s2].max()", "Q[s2, choose(Q[s2])]")],
    ),
    "an action that is noted with the state it led to": (
        "the wrong entry",
        MONTE_CARLO,
        [("append((s, a, r))", "append((s2, a, r))")],
    ),
    "gamma on each reward once": ("the wrong return", MONTE_CARLO, [("gamma * G + r", "G + gamma * r")]),
    "Double Q that picks in the state that was left": (
        "next value of the wrong action",
        DOUBLE,
        [("argmax(one[s2])", "argmax(one[s])")],
    ),
    "an argmax over the rest of the table": (
        "an action that does not exist",
        LAKE,
        [("np.argmax(Q[s])", "np.argmax(Q[s:])"), ("< 0.2", "< 0.9")],
    ),
    "a decay that is indented too little": (
        "never exploiting",
        PLAIN + "epsilon *= 0.9",
        [("0.9, 0.2", "0.9, 1.0"), ("range(60)", "range(900)"), ("state == 15\n", "state > 5\n")],
    ),
    "an action 0 that is taken for none": (
        "no next value",
        SHIFTS,
        [("gamma * Q[s2, a2]", "gamma * (Q[s2, a2] if a2 else 0)")],
    ),
    "a state of two parts inside an index": (
        "the wrong entry",
        PLAIN,
        [*BY_CELLS, ("np.zeros((16, 4)), np", "np.zeros((4, 4, 4)), np"), ("Q[s][a]", "Q[s, a]")],
    ),
    "choosing by sums of returns": ("sums of returns", MONTE_CARLO, [*SUMS, CHOSEN_HERE]),
    "a game whose outcome is only added": (
        "old value not subtracted",
        GAME,
        [("(outcome - Q[state, action])", "outcome")],
    ),
    "an epsilon that no line reads": ("never exploiting", PLAIN, UNREAD),
    "the next value from another row": (
        "next value from the wrong state",
        PLAIN,
        [("max(Q[s2])", "max(Q[15 - s2])"), ("s = s2", "s = int(s2)")],
    ),
    "the next state's best action, in the state that was left": (
        "next value from the wrong state",
        PLAIN,
        [("max(Q[s2])", "Q[s, np.argmax(Q[s2])]")],
    ),
    "a stale start in a log": (
        "state stale after reset",
        MONTE_CARLO,
        [
            ("s, done, steps = env.reset()", "_, done, steps = env.reset()"),
            ("for episode", "s = 0\nfor episode"),
            ("s, a, r = steps[t]", "x, a, r = steps[t]"),
            ("(s, a) not", "(x, a) not"),
            ("returns[s, a]", "returns[x, a]"),
            ("Q[s][a]", "Q[x][a]"),
        ],
    ),
    "a first-visit test that is inside out": (
        "steps never learned from",
        MONTE_CARLO,
        [SPARSE, (" not in ", " in "), (" and len(steps) < 40", ""), AT_RANDOM, NO_EPSILON],
    ),
    "one step, after the episode, with a slip": (
        "argmax for max",
        AFTERWARDS,
        [
            ("gamma**n * Q[states[t + n], actions[t + n]]", "gamma * np.argmax(Q[states[t + 1]])"),
            (")), 3\n", ")), 1\n"),
        ],
    ),
    "an end that is never learned, in bins": (
        "steps never learned from",
        BINNED,
        [("        Q[s][a] +=", "        if done:\n            break\n        Q[s][a] +=")],
    ),
    "an epsilon that decays by itself, and so stays near 1": (
        "never exploiting",
        PLAIN,
        [
            ("0.9, 0.2", "0.9, 1.0"),
            HELD_COIN,
            ENOUGH,
            ("        s = s2", "        s = s2\n    epsilon = np.exp(-0.005 * epsilon)"),
        ],
    ),
    "= for += in the line for the end": (
        "= for +=",
        PLAIN,
        [("        Q[s][a] +=", "        if done: Q[s][a] = alpha * (r - Q[s][a])\n        else: Q[s][a] +=")],
    ),
    "the best action of the state that was left": (
        "next value of the wrong action",
        PLAIN,
        [("max(Q[s2])", "Q[s2, np.argmax(Q[s])]")],
    ),
    "a shaped reward of another name, outside the bracket": (
        "a misplaced bracket",
        PLAIN,
        [(STEP, "s2, lohn, done = env.step(a)\n        lohn -= 0.2"), ("alpha * (r + gamma", "lohn + alpha * (gamma")],
    ),
    "past the end, by changes too small to solve": (
        "bootstrap past the end",
        LAKE,
        [
            ("np.zeros((16, 4))", "np.ones((16, 4))"),
            ("0.2, 0.9, 0.2", "0.05, 0.999, 0.2"),
            (", is_slippery=False", ", map_name='8x8'"),
            ("(16, 4)", "(64, 4)"),
        ],
    ),
    "an episode that is noted under its first state": ("state never advanced", MONTE_CARLO, [("s = s2", "pass")]),
    "never advanced, in a world that is told the state": (
        "state never advanced",
        OWN_FUNCTION,
        [
            (
                "def play(state, action):\n    state = corner(state, action)\n    return state, -1, state == (3, 3)",
                "class World:\n    def reset(self): pass\n"
                "    def step(self, state, action): return corner(state, action), -1, False",
            ),
            ("play(s, a)", "env.step(s, a)"),
            ("Q = np", "env = World()\nQ = np"),
            ("        s = s2", "        if random.random() < 0.1: break"),
            ("range(100)", "range(999)"),
        ],
    ),
    "returns that go to the final state": (
        "the wrong entry",
        MONTE_CARLO,
        [
            (" and len(steps) < 40", ""),
            (MEAN, "Q[s2][last] += alpha * (G - Q[s2][last])"),
            ("    G = 0", "    G, last = 0, a"),
        ],
    ),
    "an integer table, with rates that have no names": (
        "an integer table",
        PLAIN,
        [
            ("np.zeros((16, 4)), np", "np.zeros((16, 4), int), np"),
            ("alpha * (r + gamma", "0.3 * (r + 0.9"),
            ("alpha, gamma, epsilon = 0.2, 0.9,", "epsilon ="),
        ],
    ),
    "a coin that is plainly reversed": (
        "epsilon the wrong way round",
        PLAIN,
        [("() < epsilon", "() > epsilon"), ("0.9, 0.2", "0.9, 0.45"), ("range(60)", "range(20)")],
    ),
    "gamma added, beside a line for the end": (
        "+ for ×",
        PLAIN,
        [
            ("(r + gamma * max(Q[s2]) * (not done)", "((r if done else r + gamma + max(Q[s2]))"),
            ("range(60)", "range(9)"),
        ],
    ),
    "a largest value that starts from 0": (
        "max from zero",
        PLAIN,
        [("max(Q[s2])", "np.maximum.reduce(Q[s2], initial=0)")],
    ),
    "a reward that is lost at the end": (
        "steps never learned from",
        LAKE,
        [("(r + gamma * max(Q[s2]) -", "((0 if ended else r + gamma * max(Q[s2])) -"), ("< 0.2", "< 0.9")],
    ),
    "the total for the reward, with no environment": (
        "total for reward",
        NO_ENVIRONMENT,
        [
            ("    r, c = 0, 0", "    r = c = total_reward = 0"),
            ("        best =", "        reward = prize[down, across]\n        total_reward += reward\n        best ="),
            ("prize[down, across] + gamma", "total_reward + gamma"),
        ],
    ),
    "n rewards, each discounted once more": ("the wrong return", N_STEP, [("(i - tau - 1)", "(i - tau)")]),
    "the chances of the state that was left": (
        "the wrong expectation",
        PLAIN,
        [("max(Q[s2])", "(epsilon * Q[s2].mean() + (1 - epsilon) * Q[s2, np.argmax(Q[s])])")],
    ),
    "the plain mean": ("the wrong expectation", PLAIN, [("max(Q[s2])", "np.mean(Q[s2])")]),
    "one noise for all": (
        "never exploring",
        PLAIN,
        [
            ("choose(Q[s])", "np.argmax(Q[s] + random.random())"),
            NO_EPSILON,
            ("range(60)", "range(200)"),
        ],
    ),
    "exploring only at the start": (
        "never exploring",
        PLAIN,
        [
            ("        a = choose(Q[s])\n", ""),
            ("    while", "    a = choose(Q[s])\n    while"),
            ("s = s2", "s, a = s2, np.argmax(Q[s2])"),
            ("range(60)", "range(200)"),
        ],
    ),
    "never advanced, with no environment": ("state never advanced", NO_ENVIRONMENT, [("r, c = down, across", "pass")]),
    "a slip in one branch": (
        "a misplaced bracket",
        DOUBLE,
        [
            (
                "        one[s, a] +=",
                "        if one is Q1: Q1[s, a] += alpha * (r + gamma * (Q2[s2, np.argmax(Q1[s2])] - Q1[s, a]))\n"
                "        else: one[s, a] +=",
            )
        ],
    ),
    "the other table's argmax": (
        "argmax for max",
        DOUBLE,
        [("other[s2, np.argmax(one[s2])]", "np.argmax(other[s2])"), ("range(60)", "range(9)")],
    ),
    "a return added to itself": ("the wrong return", MONTE_CARLO, [("G = gamma", "G += gamma")]),
    "n steps, to the newest entry": (
        "the wrong entry",
        N_STEP,
        [
            ("Q[states[tau], actions[tau]]", "Q[states[at], actions[at]]"),
            ("            G = sum", "            at = tau + n if tau + n < T else tau\n            G = sum"),
        ],
    ),
    "a second method by the same line": ("learns from one action, takes another", SHARED, []),
}
UNSURE = {
    "a gamma that is a screen's": ("gamma never used", "shades = np.arange(9) ** gamma" + PLAIN, [("gamma * ", "")]),
    "a reward from a variable that the update's line then sets": (
        "fits no rule",
        PLAIN,
        [("(r +", "(r - last +"), ("- Q[s][a])", "- Q[s][a]); last = random.random()"), ("Q, N =", "last = 0\nQ, N =")],
    ),
    "a baseline from a list": (
        "fits no rule",
        PLAIN,
        [
            ("(r +", "(r - np.mean(paid[-9:]) +"),
            ("for episode", "paid = [0]\nfor episode"),
            ("s = s2", "s = s2\n        paid.append(r)"),
        ],
    ),
    "a first learner that is always greedy": (
        "never exploring",
        PLAIN.replace("choose(", "np.argmax(").replace(*ENOUGH) + PLAIN.replace("Q", "Q2"),
        [],
    ),
    "a trial too short for its epsilon to fall": (
        "greedy choice not seen",
        PLAIN,
        [
            ("0.9, 0.2", "0.9, 1.0"),
            ("range(60)", "range(5)"),
            ("        s = s2", "        s = s2\n    if episode > 99: epsilon *= 0.9"),
        ],
    ),
    "a gamma that is the world's": (
        "gamma never used",
        PLAIN,
        [("gamma * max", "max"), ("for episode", "env.gamma = gamma\ndel gamma\nfor episode")],
    ),
    "a time that is made least": (
        "costs or rewards",
        SHIFTS,
        [("(0, -3)", "(0, 3)"), ("4 - 2 * wear", "1 + 2 * wear"), ("np.argmax(row)", "np.argmin(row)")],
    ),
    "a bonus from a function": (
        "fits no rule",
        PLAIN,
        [
            ("(r +", "(r - recent.count(s2) +"),
            ("    while", "    recent = []\n    while"),
            ("s = s2", "recent.append(s := s2)"),
        ],
    ),
    "a second learner that is always greedy": (
        "never exploring",
        PLAIN.replace("range(60)", "range(400)") + PLAIN.replace("choose(", "np.argmax("),
        [],
    ),
    "a penalty of its own": ("fits no rule", PLAIN, [("(r +", "(r - 0.5 * (random.random() < 0.3) +")]),
    "importance sampling": (
        "importance sampling",
        MONTE_CARLO,
        [
            ("    G = 0\n", "    G, W = 0, 1\n"),
            (FIRST_VISIT, "W *= 0.9\n        if True:"),
            (MEAN, "Q[s][a] += alpha * W * (G - Q[s][a])"),
        ],
    ),
}

"""Habits that look like a mistake and are none, and mistakes that look like a habit."""

import pytest

import tdtui
from tdtui.checking.job import Job
from tdtui.checking.report import Finding, Report
from tdtui.checking.second_opinion import with_second_opinion
from tests.checking.methods import (
    BINNED,
    BLACKJACK,
    DOUBLE,
    FIRST_VISIT,
    MEAN,
    MONTE_CARLO,
    N_STEP,
    NO_ENVIRONMENT,
    OWN_FUNCTION,
    OWN_MASK,
    PLAIN,
    variant,
)
from tests.checking.programs import checked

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
INLINE_UPDATE = """Q[r, c, a] += alpha * (
            prize[down, across] + gamma * best - Q[r, c, a]
        )"""
BY_CELLS = [("return 0\n", "return 0, 0\n"), ("return state,", "return divmod(state, 4),")]

RIGHT = {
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
            ("gamma, epsilon = 0.2, 0.9, 0.2", "gamma = 0.2, 0.9"),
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
}
WRONG = {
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
            ("gamma, epsilon = 0.2, 0.9, 0.2", "gamma = 0.2, 0.9"),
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


@pytest.mark.parametrize("name", RIGHT)
def test_a_habit_is_no_mistake(tmp_path, name):
    method, text, changes = RIGHT[name]
    report = checked(tmp_path, variant(text, changes))
    assert (report.verdict, report.method, report.findings) == ("right", method, [])


@pytest.mark.parametrize("name", WRONG | UNSURE)
def test_what_is_not_right_gets_its_reason(tmp_path, name):
    kind, text, changes = (WRONG | UNSURE)[name]
    report = checked(tmp_path, variant(text, changes))
    assert [finding.kind for finding in report.findings] == [kind]
    assert report.verdict == ("wrong" if name in WRONG else "unsure")


@pytest.mark.parametrize(
    ("text", "changes", "kinds"),
    [(LAKE, [], []), (CAR, [], []), (CAR, [(" * (not ended)", "")], ["bootstrap past the end"])],
    ids=["lake", "car", "car past the end"],
)
def test_a_lost_program_is_started_near_the_goal(tmp_path, text, changes, kinds):
    report = checked(tmp_path, variant(text, changes), nudge_after=1_500)
    assert ([finding.kind for finding in report.findings], report.greedy_return) == (kinds, None)
    assert any("started near it" in remark for remark in report.remarks)


def test_the_best_score_is_that_from_the_true_start(tmp_path):
    text = variant(LAKE, [(", is_slippery=False", ", map_name='8x8'"), ("(16, 4)", "(64, 4)")])
    report = checked(tmp_path, text, nudge_after=1_500)
    assert "started near it" in report.remarks[-1]
    assert report.optimal_return == pytest.approx(0.6407, abs=1e-4)


def test_a_program_that_drops_what_reset_returns_keeps_its_start(tmp_path):
    text = variant(LAKE, [("s, done = env.reset()[0]", "env.reset()\n    s, done = 0"), ("9999", "300")])
    assert [finding.kind for finding in checked(tmp_path, text, nudge_after=1_500).findings] == ["no reward"]


def test_a_short_program_that_meets_no_reward_is_run_again_and_keeps_its_own_score(tmp_path):
    (path := tmp_path / "short.py").write_text(
        variant(LAKE, [("9999", "100"), ("< 0.2", "< epsilon"), ("del epsilon", "")])
    )
    report = tdtui.check(path)
    assert (report.verdict, report.greedy_return, report.optimal_return) == ("right", 0, 1)


def test_a_world_that_is_asked_about_other_moves_is_read_from_the_update(tmp_path):
    looks = "a = choose([play(s, each)[1] + V[play(s, each)[0]] for each in range(2)])"
    changes = [("Q = np.zeros((4, 4, 3))", "V = np.zeros((4, 4))"), ("a = choose(Q[s])", looks)]
    changes += [("max(Q[s2])", "V[s2]"), ("Q[s][a]", "V[s]")]
    (path := tmp_path / "ahead.py").write_text(variant(OWN_FUNCTION, changes))
    report = tdtui.check(path)
    assert (report.verdict, report.method) == ("right", "td0")


@pytest.mark.parametrize(
    "coin",
    ["episode < 9000 or random.random() < epsilon", "random.random() > episode / 10**6"],
    ids=["warm-up", "slow"],
)
def test_a_long_random_opening_is_not_called_never_exploiting(tmp_path, monkeypatch, coin):
    monkeypatch.setattr("tdtui.checking.examining.examination.MOST_STEPS", 12_000)
    changes = [("choose(Q[s])", f"random.randrange(4) if {coin} else np.argmax(Q[s])"), ("range(60)", "range(9999)")]
    report = checked(tmp_path, variant(PLAIN, [*changes, ("state == 15\n", "state > 5\n")]))
    assert [finding.kind for finding in report.findings] == ["greedy choice not seen"]


@pytest.mark.parametrize("seed", range(6))
def test_half_of_double_q_is_not_blamed_while_rewards_are_rare(tmp_path, seed):
    turns = "if random.random() < 0.5:\n            Q[s, a] += alpha * (r + gamma * B[s2, Q[s2].argmax()] - Q[s, a])\n"
    turns += "        else:\n            B[s, a] += alpha * (r + gamma * Q[s2, B[s2].argmax()] - B[s, a])\n#"
    changes = [
        ("Q[s, a] += alpha", turns),
        ("del epsilon", "B = Q.copy()"),
        ("np.argmax(Q[s])", "np.argmax(Q[s] + B[s])"),
    ]
    changes += [("< 0.2", "< 0.9"), (", is_slippery=False", ""), ("9999", "100")]
    assert checked(tmp_path, variant(LAKE, changes), seed=seed).verdict != "wrong"


def test_a_second_run_that_stops_short_of_the_line_in_doubt_does_not_acquit_it():
    first = Report("a.py", "unsure", findings=[Finding("fits no rule", "", line=40)])
    short = Report("a.py", "right", unjudged=[40])
    for second, verdict in ((short, "unsure"), (Report("a.py", "right"), "right")):
        reports = iter((first, second))
        assert with_second_opinion(Job("a.py"), lambda _, reports=reports: next(reports)).verdict == verdict


def test_a_third_method_is_waited_for_until_it_meets_a_reward(tmp_path):
    body = "def NAME():" + LAKE.replace("del epsilon", "").replace("\n", "\n    ") + "return Q\n"
    early = body.replace("< 0.2", "< 0.9").replace("9999", "400")
    late = body.replace("NAME", "third").replace("Q[s, a] += alpha", "Q[s, a] = alpha")
    text = early.replace("NAME", "first") + early.replace("NAME", "second") + late
    report = checked(
        tmp_path, variant(text + "del epsilon\nQ1 = first()\nQ2 = second()\nthird()", []), nudge_after=3_000
    )
    assert [finding.kind for finding in report.findings] == ["= for +="]


def test_a_generator_with_no_seed_gives_the_same_report_again(tmp_path):
    text = variant(PLAIN, [("for episode", "alpha = np.random.default_rng().uniform(0.1, 0.9)\nfor episode")])
    first, again, other = (checked(tmp_path, text, seed=seed).alpha for seed in (0, 0, 1))
    assert first == again != other

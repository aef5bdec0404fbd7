"""Writes programs in the shapes that students do, and checks them in this process."""

import re
import textwrap
from typing import NamedTuple

from tdtui.checking.examining.examination import Examination
from tdtui.checking.job import Job, expectation

YARD = """
class Yard:
    def reset(self):
        self.row, self.column = 0, 0
        return 0

    def step(self, action):
        if random.random() < 0.1:
            action = random.randrange(4)
        self.row = min(3, max(0, self.row + (-1, 0, 1, 0)[action]))
        self.column = min(3, max(0, self.column + (0, 1, 0, -1)[action]))
        state = 4 * self.row + self.column
        return state, 5.0 if state == 15 else -1.0, state == 15
"""


class World(NamedTuple):
    header: str
    make: str
    states: int
    actions: int
    reset: str = "s = env.reset()"
    step: str = "s2, r, done, _ = env.step(a)"


MODERN = ("s, _ = env.reset()", "s2, r, done, cut, info = env.step(a)")
WORLDS = {
    "yard": World(YARD, "Yard()", 16, 4, step="s2, r, done = env.step(a)"),
    "old taxi": World("import gym", "gym.make('Taxi-v2').env", 500, 6),
    "old lake": World("import gym", "gym.make('FrozenLake-v0')", 16, 4),
    "cliff": World("import gymnasium", "gymnasium.make('CliffWalking-v0', render_mode='human')", 48, 4, *MODERN),
    "taxi": World("import gymnasium", "gymnasium.make('Taxi-v4')", 500, 6, *MODERN),
}
# How to make a table, name an entry, and list a row.
TABLES = {
    "array": ("np.zeros((S, A))", "Q[{}, {}]", "Q[{}]"),
    "float32": ("np.zeros((S, A), np.float32)", "Q[{}][{}]", "Q[{}]"),
    "transposed": ("np.zeros((A, S))", "Q[{1}, {0}]", "Q[:, {}]"),
    "by row and column": ("np.zeros((S // 4, 4, A))", "Q[{0} // 4, {0} % 4, {1}]", "Q[{0} // 4, {0} % 4]"),
    "lists": ("[[0.0] * A for _ in range(S)]", "Q[{}][{}]", "Q[{}]"),
    "dict of pairs": ("{(i, j): 0 for i in range(S) for j in range(A)}", "Q[{}, {}]", "[Q[{}, j] for j in range(A)]"),
    "defaultdict of pairs": ("defaultdict(float)", "Q[{}, {}]", "[Q[{}, j] for j in range(A)]"),
    "defaultdict of arrays": ("defaultdict(lambda: np.zeros(A))", "Q[{}][{}]", "Q[{}]"),
    "dict of dicts": ("{i: dict.fromkeys(range(A), 0.0) for i in range(S)}", "Q[{}][{}]", "list(Q[{}].values())"),
}
CHOOSE = """
if random.random() < epsilon:
    return random.randrange(A)
row = ROW(s)
return random.choice([j for j in range(A) if row[j] == max(row)])
"""
UPDATE = "AT(s, a) += alpha * (r + gamma * ahead - AT(s, a))"
AHEAD = {
    "q-learning": "max(ROW(s2))",
    "sarsa": "AT(s2, a2)",
    "expected-sarsa": "(1 - epsilon) * max(ROW(s2)) + epsilon * np.mean(ROW(s2))",
}
LOOP = """
for episode in range(2000):
    {reset}
    a = choose(s)
    for t in range(200):
        {step}
        a2 = choose(s2)
        {learn}
        s, a = s2, a2
        if done:
            break
    pass
"""
FORMS = {
    "top level": "Q = {table}\n\ndef choose(s):\n{choose4}\n{loop0}",
    "function": "def train(alpha, gamma, epsilon):\n    Q = {table}\n    def choose(s):\n{choose8}\n{loop4}\n"
    "if __name__ == '__main__':\n    train(alpha, gamma, epsilon)",
    "class": "class Agent:\n    def __init__(self):\n        self.Q = {table}\n    def choose(self, s):\n{choose8}\n"
    "    def learn(self, s, a, r, s2, a2, done):\n{learn8}\nagent = Agent()\nchoose = agent.choose\n{loop0}",
}


def program(method="q-learning", world="yard", table="array", form="top level", changes=()):
    """`changes` are pairs of a text and its replacement. AT(s, a) and ROW(s) stand for the table's own notation."""
    world, (empty, entry, row) = WORLDS[world], TABLES[table]
    learn = f"ahead = 0 if done else {AHEAD[method]}\n{UPDATE}"
    call = "agent.learn(s, a, r, s2, a2, done)" if form == "class" else learn.replace("\n", "\n        ")
    pieces = {"choose": CHOOSE, "learn": learn, "loop": LOOP.format(reset=world.reset, step=world.step, learn=call)}
    pieces["table"] = empty
    head = "import random\nfrom collections import defaultdict\nimport numpy as np\n"
    pieces["head"] = f"{head}{world.header}\nenv = {world.make}\nS, A = {world.states}, {world.actions}\n"
    pieces["head"] += "alpha, gamma, epsilon = 0.3, 0.9, 0.2\n"
    for old, new in changes:
        assert any(old in piece for piece in pieces.values()), old
        for name, piece in pieces.items():
            # A replacement of several lines is indented as the line that it is in.
            pieces[name] = re.sub(
                rf"^( *)(.*?){re.escape(old)}",
                lambda found, new=new: found[1] + found[2] + new.replace("\n", "\n" + found[1]),
                piece,
                flags=re.M,
            )
    indented = {
        f"{name}{by}": textwrap.indent(piece.strip("\n"), " " * by)
        for name, piece in pieces.items()
        for by in (0, 4, 8)
    }
    text = pieces["head"] + FORMS[form].format(table=pieces["table"], **indented) + "\n"
    if form == "class":
        entry, row = entry.replace("Q", "self.Q"), row.replace("Q", "self.Q")
    text = re.sub(r"AT\((\w+), (\w+)\)", lambda found: entry.format(*found.groups()), text)
    return re.sub(r"ROW\((\w+)\)", lambda found: row.format(found[1]), text)


class Concluded(BaseException):
    pass


def checked(folder, text, expect=None, name="student.py", **options):
    path = folder / name
    path.write_text(text)

    def conclude(report):
        reports.append(report)
        raise Concluded

    reports = []
    try:
        Examination(Job(name, *expectation(expect), **options), path, conclude).run()
    except Concluded:
        return reports[0]

"""Mistakes, and habits that are no mistake, as changes to the programs of `programs.py`."""

from tests.checking.programs import UPDATE

COIN = "random.random() < epsilon"
GREEDY = "random.choice([j for j in range(A) if row[j] == max(row)])"


def update(text):
    return [(UPDATE, text.replace("Q", "AT(s, a)").replace("T_", "r + gamma * ahead"))]


# name: the kind of finding, a text of the line that it must name, the method, the changes
MISTAKES = {
    "argmax": ("argmax for max", "+= alpha", "q-learning", [("max(ROW(s2))", "np.argmax(ROW(s2))")]),
    "own row": ("next value from the wrong state", "+= alpha", "q-learning", [("max(ROW(s2))", "max(ROW(s))")]),
    "swapped": ("alpha and gamma swapped", "+= gamma", "sarsa", update("Q += gamma * (r + alpha * ahead - Q)")),
    "gamma added": ("+ for ×", "+= alpha", "q-learning", update("Q += alpha * (r + gamma + ahead - Q)")),
    "alpha added": ("+ for ×", "+= alpha", "sarsa", update("Q += alpha + (T_ - Q)")),
    "no gamma": ("gamma never used", "+= alpha", "expected-sarsa", update("Q += alpha * (r + ahead - Q)")),
    "no alpha": ("alpha never used", "+= r", "q-learning", update("Q += T_ - Q")),
    "gamma's bracket": ("a misplaced bracket", "+= alpha", "sarsa", update("Q += alpha * (r + gamma * (ahead - Q))")),
    "alpha's bracket": ("a misplaced bracket", "+= alpha", "q-learning", update("Q += alpha * (T_) - Q")),
    "old added": ("a wrong sign", "+= alpha", "q-learning", update("Q += alpha * (T_ + Q)")),
    "next subtracted": ("a wrong sign", "+= alpha", "sarsa", update("Q += alpha * (r - gamma * ahead - Q)")),
    "=": ("= for +=", "= alpha * (r", "q-learning", update("Q = alpha * (T_ - Q)")),
    "+=": ("+= for =", "+= (1", "sarsa", update("Q += (1 - alpha) * Q + alpha * (T_)")),
    "no rule": ("fits no rule", "+= alpha", "q-learning", update("Q += alpha * (r + gamma * np.sin(3 * ahead) - Q)")),
    "next entry": ("the wrong entry", "+= alpha", "q-learning", [("AT(s, a) +=", "AT(s2, a) +=")]),
    "next action's entry": ("the wrong entry", "+= alpha", "sarsa", [("AT(s, a) +=", "AT(s, a2) +=")]),
    "never advanced": ("state never advanced", "+= alpha", "q-learning", [("s, a = s2, a2", "a = a2")]),
    "stale": (
        "state stale after reset",
        "+= alpha",
        "q-learning",
        [("for episode in", "s2 = 0\nfor episode in"), ("a = choose(s)", "s = s2\na = choose(s)")],
    ),
    "break first": (
        "steps never learned from",
        "+= alpha",
        "sarsa",
        [("a2 = choose(s2)", "a2 = choose(s2)\nif done:\n    break")],
    ),
    "another action": (
        "learns from one action, takes another",
        "+= alpha",
        "sarsa",
        [("s, a = s2, a2", "s, a = s2, choose(s2)")],
    ),
    "reversed": ("epsilon the wrong way round", "> epsilon", "q-learning", [(COIN, "random.random() > epsilon")]),
    "argmin": ("argmin for argmax", "np.argmin", "q-learning", [(GREEDY, "int(np.argmin(row))")]),
    "greedy behind": ("greedy on the wrong state", "max(row)", "sarsa", [("a2 = choose(s2)", "a2 = choose(s)")]),
    "short draw": (
        "an action never drawn",
        "randint",
        "q-learning",
        [("random.randrange(A)", "np.random.randint(0, A - 1)")],
    ),
    "never explores": ("never exploring", "random.random()", "q-learning", [(COIN, "random.random() < 0")]),
    "never exploits": (
        "never exploiting",
        "random.random()",
        "q-learning",
        [(COIN, "random.random() < 1 + epsilon"), ("2000", "60")],
    ),
    "normal coin": ("epsilon against the wrong draw", "randn", "sarsa", [(COIN, "np.random.randn() < epsilon")]),
}

SOFTMAX = (
    "row = np.array(ROW(s), float)\np = np.exp(row - row.max())\nreturn np.random.choice(A, p=p / p.sum())\nif False:"
)
EVALUATION = """if episode % 3 == 0:
    s = env.reset()
    s = s[0] if isinstance(s, tuple) else s
    for t in range(20):
        s, r, done, *_ = env.step(0)
        if done:
            break"""
# name: the method, the changes
HABITS = {
    "plain": ("sarsa", []),
    "two statements": ("q-learning", update("old = Q\nQ *= 1 - alpha\nQ += alpha * (T_)")),
    "shaped": ("q-learning", [("a2 = choose(s2)", "a2 = choose(s2)\nr = r - 0.01 * t")]),
    "shaped in place": ("sarsa", [("(r + gamma", "(r - 0.25 * (s2 % 3) + gamma")]),
    "evaluations": ("q-learning", [("pass", EVALUATION)]),
    "first of ties": ("expected-sarsa", [(GREEDY, "np.argmax(row)")]),
    "time limit as end": ("q-learning", [("a2 = choose(s2)", "a2 = choose(s2)\ndone = done or t == 30")]),
    "draws an array": ("sarsa", [("random.randrange(A)", "int(np.random.randint(0, A, size=1))")]),
    "decays": ("sarsa", [("pass", "globals().update(alpha=alpha * 0.99)")]),
    "softmax": ("sarsa", [(f"if {COIN}:", SOFTMAX)]),
    "noise": ("q-learning", [(f"if {COIN}:", "return np.argmax(ROW(s) + np.random.randn(A) * 0.5)\nif False:")]),
    "chance of greedy": ("q-learning", [(COIN, "random.random() > epsilon"), ("0.9, 0.2", "0.9, 0.85")]),
}

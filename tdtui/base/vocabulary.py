"""The names and titles of what the screen can show. Lesson files use the same names."""

THEMES = ("dark", "light")
PANES = ("map", "table", "chart", "update", "backup")
OVERLAYS = {
    "policy": "policy",
    "values": "values",
    "actions": "action values",
    "visits": "visits",
    "traces": "traces",
    "exact": "exact values",
    "error": "error",
    "wrong": "wrong arrows",
    "paths": "greedy paths",
    "errands": "every errand",
    "plain": "map alone",
}
CHARTS = {
    "return": "Return per episode",
    "length": "Episode length",
    "time": "Episodes against time steps",
    "greedy": "Exact greedy return",
    "rms": "RMS error",
    "change": "Largest change in each sweep",
}

"""What the commands print for people."""

from tdtui.base.option import shown
from tdtui.base.text import counted, number, printable
from tdtui.figures.run_charts import history_chart
from tdtui.planning.score import Score
from tdtui.runs.diagnosis import diagnose, goal_reachable
from tdtui.runs.run import Run
from tdtui.ui import printing
from tdtui.ui.printing import Look, printed_chart, printed_width, recent_episodes
from tdtui.worlds.world import World

__all__ = ["LISTED", "printed_chart", "printed_width", "world_title"]

LISTED = 12


def printed_map(run: Run, look: Look) -> list[str]:
    if drawn := printing.printed_map(run, look):
        return [drawn]
    states = [state for state in range(run.world.n_states) if not run.world.terminal[state]]
    if len(states) >= 30:
        return []
    return ["Values: " + ", ".join(f"{run.world.label(state)} {number(run.v[state], 3)}" for state in states)]


def score_lines(run: Run, score: Score | None) -> list[str]:
    if score is None:
        return []
    how = f"95% interval, from {counted(score.sampled, 'sampled episode')}" if score.sampled else "exact"
    best = run.optimal_return
    optimum = "not known" if best is None else number(best, 5)
    lines = [
        f"Greedy return {score.return_text(5)} ({how}); the optimum is {optimum}.",
        f"Greedy episodes: {score.endings_text()}.",
    ]
    if failing := score.failing_starts:
        names = ", ".join(f"{state} {run.world.label(state)}" for state in failing[:LISTED])
        more = f" and {len(failing) - LISTED:,} more" if len(failing) > LISTED else ""
        lines.append(
            f"It fails from {len(failing):,} of {counted(len(run.world.tables.starts), 'start state')}: {names}{more}."
        )
    return lines


def world_title(world: World) -> str:
    return printable(world.title)


def of_training(run: Run, look: Look) -> str:
    settings, known = run.settings, run.world.dynamics is not None
    rates = ("alpha", "epsilon")
    idle = {f"{rate}_{part}" for rate in rates for part in ("decay", "min") if settings[f"{rate}_decay"] == 1}
    used = [name for name in settings.names() if name not in {"episodes", *idle} and settings[name] is not False]
    done = counted(run.episodes, run.unit) + f", {counted(run.steps, 'step')}" * (run.unit == "episode")
    lines = [
        f"{settings.algorithm.title} on {world_title(run.world)}: {done}",
        ", ".join(f"{name.replace('_', '-')} {shown(settings[name])}" for name in used),
    ]
    if run.has_actions:
        lines.append(printed_chart(history_chart("return", [run], run.optimal_return), look))
    else:
        lines += printed_map(run, look)
    if run.unit == "episode":
        lines.append(recent_episodes(run))
    if "policy" in settings.names() and known:
        from tdtui.planning.solve import UnboundedError
        from tdtui.runs.truth import truth

        try:
            exact = truth(run.world, settings)
            lines.append(f"RMS error {number(float(exact.rms(run.table)), 3)} from {exact.name}.")
        except UnboundedError as error:
            lines.append(f"No exact answer: {printable(str(error))}")
    else:
        lines += score_lines(run, run.score())
    stall = diagnose(run, run.score(), run.optimal_return, not known or goal_reachable(run.world))
    return "\n".join(lines + [stall] * bool(stall))

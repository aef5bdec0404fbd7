"""Runs an experiment on every core.

Seeds are cut into blocks by the experiment alone and added up in order, so the result is the same on any machine.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.experiments.experiment import MARK_MEMORY, Experiment
from tdtui.experiments.results import Comparison, Moments, Result
from tdtui.learning.learner import Learner, is_compiled, new_log
from tdtui.learning.settings import Settings
from tdtui.planning.score import expected_returns
from tdtui.runs.learning_run import LearningRun, guide
from tdtui.runs.scoring import greedy_policy
from tdtui.worlds.dynamics import Floats

BLOCKS = 32
BLOCK_EPISODES = 100_000


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Runner:
    def __init__(self, experiment: Experiment, threads: int | None = None) -> None:
        self.experiment, self.world = experiment, experiment.world
        self.arms, self.metric = experiment.arms(), experiment.measure()
        self.episodes = self.arms[0].episodes
        self.marks = experiment.measured_after(self.episodes)
        # Python code in an environment holds the GIL, and an environment object cannot be shared.
        self._threads = 1 if self.world.dynamics is None else threads or cores()
        self._cancelled = np.zeros(1, np.uint8)
        self._truths: dict[object, Any] = {}
        self.latest = Comparison(experiment, tuple(map(Result, self.arms)))

    @property
    def cancelled(self) -> bool:
        return bool(self._cancelled[0])

    @property
    def compiled(self) -> bool:
        return all(map(is_compiled, self.arms))

    def cancel(self) -> None:
        """Stops within an episode. It may be called from any thread."""
        self._cancelled[0] = 1

    def _blocks(self) -> Iterator[tuple[int, int, int]]:
        """Each block's arm, first run and count of runs. The arms take turns, so that all curves appear early."""
        runs = self.experiment.runs
        size = min(-(-runs * len(self.arms) // BLOCKS), BLOCK_EPISODES // self.episodes)
        if self.metric.from_tables:
            size = min(size, MARK_MEMORY // (len(self.marks) * self.world.n_states * self.world.n_actions))
        size = 1 if self.world.dynamics is None else max(1, size)
        for first in range(0, runs, size):
            for arm in range(len(self.arms)):
                yield arm, first, min(size, runs - first)

    def stream(self) -> Iterator[Comparison]:
        """The comparison so far, after each block."""
        results, done = list(self.latest.results), 0
        waiting: deque[tuple[int, int, Future[Result]]] = deque()
        blocks = self._blocks()
        with ThreadPoolExecutor(self._threads) as pool:
            try:
                while not self.cancelled:
                    while len(waiting) < 4 * self._threads and (block := next(blocks, None)):
                        arm, first, count = block
                        waiting.append((arm, count, pool.submit(self._block, self.arms[arm], first, count)))
                    if not waiting:
                        break
                    arm, count, future = waiting.popleft()
                    result = future.result()
                    if not self.cancelled:
                        results[arm], done = results[arm] + result, done + count
                        self.latest = Comparison(self.experiment, tuple(results), done)
                        yield self.latest
            except BaseException:
                self.cancel()
                raise

    def finish(self, progress: Callable[[int, int], None] | None = None) -> Comparison:
        for so_far in self.stream():
            if progress:
                progress(so_far.done, so_far.total)
        return self.latest

    def _block(self, settings: Settings, first: int, count: int) -> Result:
        if self.cancelled:
            return Result(settings)
        log = new_log(count * self.episodes)._replace(cancelled=self._cancelled)
        if self.world.dynamics is None:
            run = LearningRun(self.world, replace(settings, seed=settings.seed + first))
            while run.episodes < self.episodes and not run.problem and not self.cancelled:
                run.advance(episodes=self.episodes - run.episodes, seconds=0.02)
            if run.failure:
                raise run.failure
            log.returns[: run.episodes], log.lengths[: run.episodes] = run.returns, run.lengths
            learner, steps = run.learner, run.steps
        else:
            learner = Learner(self.world, settings)
            guide(learner, self.world, settings)
            if self.metric.from_tables:
                log = log._replace(
                    marks=np.append(self.marks, -1), tables=np.empty(count * len(self.marks) * learner.table.size)
                )
            steps = learner.run_seeds(log, settings.seed + first, count, self.episodes)
        if learner.problem or self.cancelled:
            return Result(settings, steps=steps, problem=learner.problem)

        returns, lengths = log.returns.reshape(count, -1), log.lengths.reshape(count, -1)
        curves: Any
        if self.metric.from_tables:
            curves = self._from_tables(settings, log.tables.reshape(count, len(self.marks), *learner.shape))
        else:
            # In max-bias, going left is what makes an episode two steps long.
            curves = returns if self.metric.name == "return" else lengths - float(self.metric.name == "left")
        late = curves[:, -max(1, curves.shape[1] // 5) :]
        moments = Moments.of(returns)
        summary = Moments.of(np.stack([curves.mean(1), late.mean(1)], 1))
        return Result(settings, moments, moments if curves is returns else Moments.of(curves), summary, steps)

    def _from_tables(self, settings: Settings, tables: Floats) -> Floats:
        from tdtui.runs.truth import truth

        if self.metric.name == "rms":
            if settings.aim not in self._truths:
                self._truths[settings.aim] = truth(self.world, settings)
            return self._truths[settings.aim].rms(tables)
        flat = tables.reshape(-1, *tables.shape[2:])
        policies = np.array([greedy_policy(self.world, table, settings) for table in flat])
        return expected_returns(self.world.tables, policies, settings.max_steps).reshape(tables.shape[:2])

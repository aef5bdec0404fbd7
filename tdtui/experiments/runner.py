"""Runs an experiment on every core.

Seeds are cut into blocks by the experiment alone and added up in order, so the result is the same on any machine.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from queue import SimpleQueue

import numpy as np

from tdtui.base.kernel import is_compiling
from tdtui.experiments.experiment import MARK_MEMORY, Experiment
from tdtui.experiments.metrics import Reading
from tdtui.experiments.results import Comparison
from tdtui.experiments.tally import Result
from tdtui.experiments.trials import LOOK_UP_SECONDS, Arm, train
from tdtui.runs.truth import Truth, truth

FEWEST_BLOCKS, BLOCKS = 8, 32
SMALL_BLOCK, LARGEST_BLOCK = 10_000, 100_000
"""In episodes. Setting a block up takes as long as some thousand of them."""
Job = tuple[Future[Result], Arm, int, int]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Runner:
    def __init__(self, experiment: Experiment, threads: int | None = None) -> None:
        self.experiment, self.metric, self.marks = experiment, experiment.measure(), experiment.marks()
        self.arms = [arm.settings for arm in experiment.arms()]
        # Python code in an environment holds the GIL, and an environment object cannot be shared.
        self._threads = (threads or cores()) if all(arm.world.exact for arm in experiment.arms()) else 1
        self._cancelled = np.zeros(1, np.uint8)
        self._truths: dict[object, Truth] = {}
        self.latest = Comparison(experiment, tuple(map(Result, experiment.arms())))

    @property
    def cancelled(self) -> bool:
        return bool(self._cancelled[0])

    @property
    def compiled(self) -> bool:
        return not is_compiling()

    def cancel(self) -> None:
        """It may be called from any thread. `stream` then ends at once, even if users' code blocks."""
        self._cancelled[0] = 1

    def _blocks(self) -> Iterator[tuple[int, int, int]]:
        """Each block's arm, first run and count of runs. The arms take turns, so that all curves appear early."""
        arms, seeds = self.experiment.arms(), self.experiment.seeds
        finest, coarsest = (-(-seeds * len(arms) // blocks) for blocks in (BLOCKS, FEWEST_BLOCKS))
        size = min(max(finest, SMALL_BLOCK // arms[0].budget), coarsest, LARGEST_BLOCK // arms[0].budget)
        if self.metric.from_tables:
            size = min(size, MARK_MEMORY // (len(self.marks) * self.experiment.entries))
        size = max(1, size) if all(arm.in_bulk for arm in arms) else 1
        for first in range(0, seeds, size):
            for place in range(len(arms)):
                yield place, first, min(size, seeds - first)

    def stream(self) -> Iterator[Comparison]:
        """The comparison so far, after each block."""
        results, done, blocks = list(self.latest.results), 0, self._blocks()
        waiting: deque[tuple[int, int, Future[Result]]] = deque()
        jobs: SimpleQueue[Job | None] = SimpleQueue()
        # Python waits for a ThreadPoolExecutor's threads on leaving, and one may be stuck in users' code.
        for _ in range(self._threads):
            threading.Thread(target=self._work, args=(jobs,), daemon=True).start()
        try:
            while not self.cancelled:
                while len(waiting) < 4 * self._threads and (block := next(blocks, None)):
                    place, first, count = block
                    waiting.append((place, count, future := Future[Result]()))
                    jobs.put((future, results[place].arm, first, count))
                if not waiting:
                    break
                if wait([waiting[0][2]], LOOK_UP_SECONDS).done and not self.cancelled:
                    place, count, future = waiting.popleft()
                    results[place], done = results[place] + future.result(), done + count
                    self.latest = Comparison(self.experiment, tuple(results), done)
                    yield self.latest
        except BaseException:
            self.cancel()
            raise
        finally:
            for _ in range(self._threads):
                jobs.put(None)

    def finish(self, progress: Callable[[int, int], None] | None = None) -> Comparison:
        for so_far in self.stream():
            if progress:
                progress(so_far.done, so_far.total)
        return self.latest

    def _work(self, jobs: "SimpleQueue[Job | None]") -> None:
        while (job := jobs.get()) and not self.cancelled:
            future, arm, first, count = job
            try:
                future.set_result(self._block(arm, first, count))
            except BaseException as error:
                future.set_exception(error)

    def _block(self, arm: Arm, first: int, count: int) -> Result:
        metric = self.metric
        exact = self._truth(arm) if metric.from_truth else None
        trials = train(arm, first, count, self.marks, metric.from_tables, self._cancelled)
        if trials.problem or self.cancelled:
            return Result(arm, steps=trials.steps, problem=trials.problem)
        return Result.of(metric, Reading(arm, trials, exact, self.experiment.watched[arm.world]))

    def _truth(self, arm: Arm) -> Truth:
        if (key := (arm.world, arm.settings.aim)) not in self._truths:
            self._truths[key] = truth(arm.world, arm.settings)
        return self._truths[key]

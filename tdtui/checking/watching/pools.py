"""Pools that do their work in the caller's own thread, where it can be watched."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from itertools import starmap
from types import SimpleNamespace
from typing import Any


class InlinePool(Executor):
    """Stands in for `multiprocessing.Pool`, and for the executors of `concurrent.futures`."""

    def __init__(self, workers: Any = None, initializer: Any = None, initargs: Any = (), *_: Any, **__: Any) -> None:
        if callable(initializer):
            initializer(*initargs)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*arguments, **keywords))
        return future

    def map(self, fn: Callable[..., Any], *iterables: Any, **_: Any) -> Any:
        return list(map(fn, *(each for each in iterables if isinstance(each, Iterable))))

    def starmap(self, function: Callable[..., Any], arguments: Any, *_: Any, **__: Any) -> list[Any]:
        return list(starmap(function, arguments))

    def apply_async(self, func: Callable[..., Any], args: Any = (), kwds: Any = None, callback: Any = None) -> Any:
        result = func(*args, **kwds or {})
        if callback:
            callback(result)
        return SimpleNamespace(get=lambda *_: result, wait=self.shutdown)

    imap = imap_unordered = map
    close = join = terminate = Executor.shutdown

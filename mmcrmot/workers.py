"""Worker threads for the work around a network. Only the thread that starts them runs networks.

Threads suffice, since FFmpeg, OpenCV and NumPy release the interpreter's lock.
"""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Any

from mmcrmot.threads import core_limit

_MAX_WORKERS = 8  # each holds a decoder and a few batches of frames


@dataclass(frozen=True)
class _Task:
    requests: SimpleQueue[Callable[[], None]]
    stopped: Future[None] = field(default_factory=Future)

    def stop(self) -> None:
        if not self.stopped.done():
            self.stopped.set_result(None)

    def run[Result](self, work: Callable[[], Result]) -> Result:
        _task.set(self)
        check_stopped()
        return work()

    def answer(self, call: Callable[[], Any], reply: Future) -> None:
        if not self.stopped.done():
            try:
                reply.set_result(call())
            except Exception as error:
                reply.set_exception(error)


_task: ContextVar[_Task | None] = ContextVar("task", default=None)


def run_in_workers[Result](
    jobs: Sequence[Callable[[], Result]], workers: int | None = None
) -> list[Result]:
    """Each job's result. Meanwhile this thread makes the jobs' `on_device_thread` calls.

    As in a loop, the error raised is that of the first job that has one: a failure stops only the
    jobs after it. Ctrl-C stops all. No worker outlives the call.

    Args:
        workers: jobs at once; by default one for each core, up to 8.
    """
    workers = workers or min(core_limit() or os.process_cpu_count() or 1, _MAX_WORKERS)
    requests: SimpleQueue[Callable[[], None]] = SimpleQueue()
    tasks, unfinished = [_Task(requests) for _ in jobs], set(range(len(jobs)))
    futures: list[Future[Result]] = []

    def report(number: int, _future: Future) -> None:
        requests.put(partial(finish, number))

    def finish(number: int) -> None:
        unfinished.remove(number)
        if futures[number].exception():
            for later in tasks[number:]:
                later.stop()

    with ThreadPoolExecutor(workers) as pool:
        try:
            for number, (task, job) in enumerate(zip(tasks, jobs, strict=True)):
                futures.append(pool.submit(copy_context().run, task.run, job))
                futures[-1].add_done_callback(partial(report, number))
            while unfinished:
                requests.get()()
        finally:
            for task in tasks:
                task.stop()
    return [future.result() for future in futures]


def on_device_thread[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function on the thread that started this worker. Outside a worker, just call it."""
    if (task := _task.get()) is None:
        return function(*arguments)
    reply: Future[Any] = Future()
    task.requests.put(partial(task.answer, partial(function, *arguments), reply))
    wait([reply, task.stopped], return_when=FIRST_COMPLETED)
    check_stopped()
    return reply.result()


def check_stopped() -> None:
    """End a job whose result is not wanted any more. Long loops call this."""
    if (task := _task.get()) and task.stopped.done():
        raise CancelledError


def prefetched[Item](items: Iterable[Item]) -> Generator[Item]:
    """Each item is made in a thread while the caller works on the one before.

    Close it before whatever `items` reads from.
    """
    with ThreadPoolExecutor(1) as pool:
        rest, context = iter(items), copy_context()

        def following() -> list[Item]:
            return context.run(lambda: list(islice(rest, 1)))

        upcoming = pool.submit(following)
        while made := upcoming.result():
            upcoming = pool.submit(following)
            yield made.pop()


def is_built_in(stage: object) -> bool:
    """Whether its class is the library's. Users' classes need not be safe in threads."""
    return type(stage).__module__.partition(".")[0] == "mmcrmot"


def for_worker(stage: Any) -> Any:
    """What a worker calls in place of a detector, embedder or scorer."""
    return (stage.for_worker() if is_built_in(stage) else None) or DeviceThreadProxy(stage)


class DeviceThreadProxy:
    """Stands for an object in a worker: its methods run on the device's thread."""

    def __init__(self, target: object) -> None:
        self._target = target

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._target, name)
        return partial(on_device_thread, value) if callable(value) else value

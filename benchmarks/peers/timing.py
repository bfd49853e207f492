"""Times calls in turns of short rounds, so that a change in the machine's speed falls on all of them."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

ROUNDS = 12
CALLS = 25
WARM_UP_CALLS = 5

Timer = Callable[[int], list[float]]


def start(*command: str | Path) -> subprocess.Popen[str]:
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@contextmanager
def on_one_core(process: subprocess.Popen[str]) -> Iterator[None]:
    """Keeps this thread and `process` on the same core, since a shared machine's cores differ in speed."""
    cores = os.sched_getaffinity(0)
    for identifier in (0, process.pid):
        os.sched_setaffinity(identifier, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def timer_of(call: Callable[[], object]) -> Timer:
    def once() -> float:
        start = time.perf_counter()
        call()
        return (time.perf_counter() - start) * 1000

    return lambda count: [once() for _ in range(count)]


def runeline_timer(process: subprocess.Popen[str]) -> Timer:
    def timer(count: int) -> list[float]:
        assert process.stdin is not None
        assert process.stdout is not None
        print(count, file=process.stdin, flush=True)
        return [float(word) for word in process.stdout.readline().split()]

    return timer


def medians_of(timers: dict[str, Timer], calls: int = CALLS, rounds: int = ROUNDS) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in timers}
    warm_up = min(WARM_UP_CALLS, calls)
    for _ in range(rounds):
        for name, timer in timers.items():
            times[name] += timer(warm_up + calls)[warm_up:]
    return {name: statistics.median(values) for name, values in times.items()}


def resident_mebibytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text(encoding="utf-8").splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024

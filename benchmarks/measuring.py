"""What the benchmarks share: medians of CPU time, and the memory of a command and its children."""

import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"
SORTAL = str(Path(sys.executable).with_name("sortal"))


def cpu_seconds(*works: Callable[[], object], repeats: int = 7) -> list[float]:
    """Each function's median CPU time, without its first run, which compiles it. The functions
    take turns, so that other load on the machine affects them equally."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(repeats + 1):
        for work, seconds in zip(works, times, strict=True):
            start = time.process_time()
            work()
            seconds.append(time.process_time() - start)
    return [statistics.median(seconds[1:]) for seconds in times]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.0f} s of CPU), {self.megabytes:,.0f} MB"


def cost_of(*arguments: object, env: dict[str, str] | None = None) -> Cost:
    """Memory is the peak over all its processes, with pages that they share counted once."""
    start, peak, cpu = time.perf_counter(), 0, {}
    process = psutil.Popen(
        [SORTAL, *map(str, arguments)],
        env=env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    ended = threading.Event()

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.5):  # looking more often would take time from the command
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
                cpu.update({member.pid: sum(member.cpu_times()[:2]) for member in family})

    threading.Thread(target=watch).start()
    status = process.wait()
    ended.set()
    if status:
        raise RuntimeError(f"sortal {arguments} exited with {status}")
    return Cost(time.perf_counter() - start, sum(cpu.values()), peak / 1e6)


def median_cost(costs: list[Cost]) -> Cost:
    return Cost(
        *(statistics.median(getattr(cost, name) for cost in costs) for name in vars(costs[0]))
    )


def imported_rehder(study: Path) -> bool:
    if not (DATA / "rehder2005.csv").exists():
        print("rehder2005.csv is not part of the project, and was not found.")
        return False
    flags = "--participant participant --label category --response response --nominal d1,d2,d3"
    flags += " --between type --depends d2=d1 --depends d3=d1,d2 --block 8 --accuracy 1 --streak 4"
    cost_of("import", study, DATA / "rehder2005.csv", *flags.split())
    return True

"""How many processes the machine has room for, and how many the load calls for."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

# A process that uses this share of a core, with turns waiting, has little more to give.
_BUSY, _QUIET = 0.6, 0.3
# A worker costs half a second of CPU to start, so a shorter burst is better served without one.
_BUSY_SECONDS, _QUIET_SECONDS = 2.0, 60.0


class Demand:
    """Doubles the processes while all are busy, and gives them up one by one once fewer would do."""

    def __init__(self, most: int) -> None:
        self._most = most
        self.processes = 1
        self._busy_for = self._quiet_for = 0.0

    def note(self, seconds: float, cpu_seconds: float, most_turns_at_once: int) -> None:
        """What all the processes did in the last `seconds`."""
        cores = cpu_seconds / seconds
        is_busy = cores >= _BUSY * self.processes and most_turns_at_once > self.processes
        self._busy_for = self._busy_for + seconds if is_busy else 0
        self._quiet_for = self._quiet_for + seconds if cores < _QUIET * (self.processes - 1) else 0
        if self._busy_for >= _BUSY_SECONDS:
            self.processes, self._busy_for = min(2 * self.processes, self._most), 0
        elif self._quiet_for >= _QUIET_SECONDS:
            # While it stays quiet, the next follows at once.
            self.processes -= 1


def usable_cores(root: Path = Path("/")) -> int:
    """Those that this process may run on, and no more than its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _control_groups(root, "cpu"):
        quota = _numbers(group / "cpu.max") or _numbers(
            group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"
        )
        if len(quota) == 2 and min(quota) > 0:
            cores = min(cores, math.floor(quota[0] / quota[1] + 0.5))
    return max(cores, 1)


def has_memory_for(processes: int, root: Path = Path("/")) -> bool:
    """Whether that many more like this one fit, with room left for a swap of models. True if unknown."""
    own, free = (
        _kilobytes(root / "proc/self/status", "VmRSS"),
        _kilobytes(root / "proc/meminfo", "MemAvailable"),
    )
    if own is None or free is None:
        return True
    for group in _control_groups(root, "memory"):
        limit = _numbers(group / "memory.max") or _numbers(group / "memory.limit_in_bytes")
        # The plain figure for usage counts cached files, which give way.
        used = re.findall(r"^(?:anon|total_rss) (\d+)", _text(group / "memory.stat"), re.MULTILINE)
        if limit and used:
            free = min(free, (limit[0] - int(used[0])) // 1024)
    return free >= own * (processes + 1)


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """The process's own and those above it, since each one's limit applies. Some may not exist."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount, own = root / "sys/fs/cgroup" / (controllers and controller), Path(name.lstrip("/"))
            yield from (mount / group for group in (own, *own.parents))


def _numbers(*paths: Path) -> list[int]:
    return [int(number) for path in paths for number in re.findall(r"-?\d+", _text(path))]


def _kilobytes(path: Path, name: str) -> int | None:
    found = re.search(rf"^{name}:\s+(\d+)", _text(path), re.MULTILINE)
    return int(found[1]) if found else None


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""

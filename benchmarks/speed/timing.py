"""Clocks, memory gauges, and the lines of the table."""

import subprocess
import sys
import tracemalloc
from pathlib import Path
from time import perf_counter

HEADER = "| Work | hushstat, s | Peer | Peer, s | Ratio | Peak MB |\n|---|---|---|---|---|---|"
HUSHSTAT = Path(sys.executable).with_name("hushstat")
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def compare(task, ours, peers, repeats=3, peak=""):
    """Take turns, so that a slow spell of the machine hits both sides. Keep each one's best."""
    rounds = [[seconds(work) for work in (ours, *peers.values())] for _ in range(repeats)]
    mine, *others = map(min, zip(*rounds, strict=True))
    for name, theirs in zip(peers, others, strict=True):
        cells = task, f"{mine:.3g}", name, f"{theirs:.3g}", f"{mine / theirs:.2f}", peak
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def seconds(work):
    start = perf_counter()
    work()
    return perf_counter() - start


def command(*words):
    return lambda: subprocess.run([*map(str, words)], check=True, stdout=subprocess.DEVNULL)


def python(code):
    return command(sys.executable, "-c", code)


def peak_of_command(*words):
    """Ask a small process in between, since a child starts with its parent's peak."""
    return int(subprocess.check_output([sys.executable, "-c", PEAK, *map(str, words)]))


def peak_of_call(work):
    """Return the most megabytes that Python and NumPy add to what was there."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"+{peak >> 20}"

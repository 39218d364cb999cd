"""python -m benchmarks.speed [PART...]

All parts but `huge` run by default. That one releases 200 million rows, and needs 40 GB of disk.
"""

import subprocess
import sys
from argparse import ArgumentParser
from contextlib import chdir
from tempfile import TemporaryDirectory

from benchmarks.speed.commands import commands
from benchmarks.speed.files import cluster, files, formats, huge
from benchmarks.speed.frames import memory, small
from benchmarks.speed.inference import inference
from benchmarks.speed.timing import HEADER

TABLED = {
    part.__name__: part
    for part in (memory, files, formats, cluster, small, inference, commands, huge)
}
PARTS = [*TABLED, "guards", "lab"]


def main():
    parser = ArgumentParser(usage=__doc__)
    usual = [name for name in PARTS if name != "huge"]
    parser.add_argument("parts", nargs="*", default=usual, metavar="PART", help=", ".join(PARTS))
    parts = parser.parse_args().parts
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()!r}: choose among {', '.join(PARTS)}")
    for name in parts:
        print(f"\n## {name}\n", flush=True)
        if name in TABLED:
            print(HEADER)
            with TemporaryDirectory() as folder, chdir(folder):
                TABLED[name]()
        else:
            subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)


if __name__ == "__main__":
    main()

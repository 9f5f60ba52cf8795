"""Builds the libFuzzer targets, and runs each from seeds that it makes.

    ./dev bench fuzz [SECONDS [TARGET...]]

Each target runs for 30 seconds by default, after the earlier findings in tests/fuzz/findings/TARGET. A new finding is
saved in build/fuzz; run the target, which is there too, with that file to see it again.
"""
import re
import sys
import tempfile
from pathlib import Path

from fuzzing import TARGETS, build, fuzz, make_seeds


def main(arguments):
    seconds, targets = int(arguments[0]) if arguments else 30, arguments[1:] or TARGETS
    build()
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        make_seeds(Path(folder))
        for target in targets:
            result = fuzz(target, Path(folder), f"-max_total_time={seconds}")
            if result.returncode:
                print(f"{target}: a finding", *re.findall(r"^(?!#\d).*", result.stderr, re.M)[:40], sep="\n")
            else:
                runs = re.search(r"executed_units: (\d+)", result.stderr)[1]
                print(f"{target}: {runs} runs, {re.findall(r'cov: ([0-9]+)', result.stderr)[-1]} edges, no finding")
            sys.stdout.flush()
            failed |= result.returncode != 0
    return int(failed)

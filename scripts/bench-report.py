#!/usr/bin/env python3
"""Times tieout's first answer on an HTML filing beside pandas.read_html loading it.

    scripts/bench-report.py TIEOUT FILING.html QUESTION [--runs N]

A question that starts with SELECT goes to `tieout sql`, which leaves the planner out.
Needs pandas and lxml. tieout is timed as a whole process, and pandas only for the call, after its imports.
The two take turns, and the best run of each counts. The exit status is 1 if tieout is the slower.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pandas


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    work()
    return time.perf_counter() - wall, cpu_seconds() - cpu


def ask(tieout: Path, filing: Path, question: str) -> str:
    verb = "sql" if question.upper().startswith("SELECT ") else "ask"
    command = [str(tieout), verb, str(filing), "-q", question, "--json"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        sys.exit(f"tieout gave no answer: {run.stdout}{run.stderr}")
    return str(json.loads(run.stdout)["answer"]["text"])


def main() -> int:
    parser = argparse.ArgumentParser(description="Time tieout beside pandas.read_html.")
    parser.add_argument("tieout", type=Path)
    parser.add_argument("filing", type=Path)
    parser.add_argument("question")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()

    answer = ask(args.tieout, args.filing, args.question)
    tables = len(pandas.read_html(args.filing))
    megabytes = args.filing.stat().st_size / 1e6
    print(f"{args.filing.name}: {megabytes:.1f} MB, {tables} tables; answer: {answer}")
    ours, theirs = [], []
    for _ in range(args.runs):
        ours.append(timed(lambda: ask(args.tieout, args.filing, args.question)))
        theirs.append(timed(lambda: pandas.read_html(args.filing)))
    for name, runs in (("tieout", ours), ("pandas.read_html", theirs)):
        wall, cpu = map(min, zip(*runs, strict=True))
        print(f"{name:<17} {wall:.2f} s wall, {cpu:.2f} s CPU")
    return int(min(ours) >= min(theirs))


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Times tieout beside DuckDB and pandas, as whole processes, and prints a table.

    scripts/bench.py target/release/tieout [--folder DIR] [--runs N] [--only NAME]

Needs duckdb and pandas, and about 3 GB in the folder for the data that it makes. The best run of each counts.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ORDERS = """
SELECT i AS order_id, DATE '2022-01-01' + (hash(i, 1) % 1096)::INT AS order_date,
    ['North', 'South', 'East', 'West', 'Central'][1 + (hash(i, 2) % 5)::INT] AS region,
    'Product ' || hash(i, 3) % 200 AS product, ['Online', 'Retail', 'Partner'][1 + (hash(i, 4) % 3)::INT] AS channel,
    1 + (hash(i, 5) % 20)::INT AS quantity, (hash(i, 6) % 100000) / 100 AS amount {more}
FROM range({rows}) AS numbers(i)"""
QUESTIONS = {
    "sum": (
        "total amount for North in 2024",
        "SELECT SUM(amount) FROM '{}' WHERE region = 'North' AND year(order_date) = 2024",
    ),
    "groups": ("total amount by region", "SELECT region, SUM(amount) FROM '{}' GROUP BY 1"),
}
FOLLOW_UP = "and South?"
DUCKDB = "import duckdb, sys; print(duckdb.sql(sys.argv[1]).fetchall())"
PANDAS = """import pandas, sys
orders = pandas.read_csv(sys.argv[1], parse_dates=["order_date"])
print(orders.amount[(orders.region == "North") & (orders.order_date.dt.year == 2024)].sum())"""


@dataclass(order=True)
class Run:
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


def once(command: Sequence[str | Path]) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed: {output[:2000]}")
    return Run(time.perf_counter() - started, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024), output)


@dataclass
class Bench:
    tieout: Path
    folder: Path
    runs: int

    def best(self, *command: str | Path) -> Run:
        return min(once(command) for _ in range(self.runs))

    def ask(self, source: Path, *questions: str, flags: Sequence[str] = ("--no-cache",)) -> Run:
        asked = [word for question in questions for word in ("-q", question)]
        return self.best(self.tieout, "ask", source, *asked, "--json", "--guess", *flags)

    def duckdb(self, sql: str, source: Path) -> Run:
        return self.best(sys.executable, "-c", DUCKDB, sql.format(source))

    def made(self, name: str, query: str) -> Path:
        path = self.folder / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            once([sys.executable, "-c", "import duckdb, sys; duckdb.sql(sys.argv[1])", f"COPY ({query}) TO '{path}'"])
        return path

    def orders(self, rows: int, kind: str = "csv", columns: int = 0) -> Path:
        more = "".join(f", hash(i, {column}, 0) % 1000 AS score_{column}" for column in range(columns))
        return self.made(f"{rows}x{columns}/orders.{kind}", ORDERS.format(rows=rows, more=more))

    def small(self) -> None:
        source = self.orders(1000)
        ours, theirs = self.ask(source, QUESTIONS["sum"][0]), self.best(sys.executable, "-c", PANDAS, source)
        row("First answer, 1,000-row CSV", ours, "pandas", theirs, 0.2)

    def large(self, name: str, source: Path) -> None:
        for kind, (question, sql) in QUESTIONS.items():
            ours, theirs = self.ask(source, question), self.duckdb(sql, source)
            row(f"First answer, {name}, {kind}", ours, "DuckDB", theirs, 1.5)
            if kind != "sum":
                continue
            value = json.loads(ours.output)["answer"]["value"]
            if not math.isclose(value, float(theirs.output.strip("[(,)]\n")), rel_tol=1e-9):
                sys.exit(f"tieout gave {value}, and DuckDB {theirs.output}")
            longer = self.ask(source, question, *[FOLLOW_UP] * 4)
            longer.seconds = (longer.seconds - ours.seconds) / 4
            row(f"A follow-up, {name}", longer, "DuckDB", theirs, 1)
            cached = self.ask(source, question, flags=("--cache-folder", str(self.folder / "cache")))
            row(f"First answer from a cached profile, {name}", cached, "DuckDB", theirs, 1.5)

    def tables(self, count: int) -> Path:
        self.made(f"{count} tables/orders.csv", ORDERS.format(rows=1000, more=""))
        for table in range(count - 1):
            name = "".join(chr(ord("a") + int(digit)) for digit in str(table))
            self.made(
                f"{count} tables/list_{name}.csv", f"SELECT i AS {name}_id, i % 7 AS {name}_size FROM range(1000) t(i)"
            )
        return self.folder / f"{count} tables"

    def snapshots(self, count: int) -> Path:
        for month in range(count):
            staff = f"SELECT 'Person ' || i AS name, 50000 + 100 * (i % 9) * {month} AS salary FROM range(1000) t(i)"
            self.made(f"{count} snapshots/staff_{2000 + month // 12}-{1 + month % 12:02}-01.csv", staff)
        return self.folder / f"{count} snapshots"

    def report(self, pages: int) -> Path:
        def page(number: int) -> str:
            lines = "".join(f"| Cost of item {number} {line} | {line + number} | {line + 7} |\n" for line in range(20))
            prose = f"Orders in area {number} were ${number}.5 million in 2024. " * 10
            return f"## Note {number}\n\n{prose}\n\n| In millions | 2024 | 2023 |\n|---|---|---|\n{lines}\n"

        path = self.folder / f"{pages} pages.md"
        path.write_text(
            "| In millions | 2024 | 2023 |\n|---|---|---|\n| Revenue | 90 | 80 |\n\n" + "".join(map(page, range(pages)))
        )
        return path

    def growth(self) -> None:
        total = QUESTIONS["sum"][0]
        cases: list[tuple[str, Callable[[int], Path], int, str]] = [
            ("rows", self.orders, 10_000, total),
            ("rows", self.orders, 500_000, total),
            ("columns", lambda columns: self.orders(2000, columns=columns - 7), 30, total),
            ("tables", self.tables, 10, total),
            ("snapshots", self.snapshots, 6, "What was the total salary in March 2000?"),
            ("report pages", self.report, 30, "revenue in 2024"),
        ]
        for name, make, size, question in cases:
            small, large = (self.ask(make(count), question) for count in (size, 10 * size))
            row(f"{10 * size:,} {name}", large, f"{size:,} {name}", small, 12)

    def memory(self) -> None:
        source = self.orders(20_000_000)
        limit = source.stat().st_size // 4 >> 20
        run = once(
            [self.tieout, "ask", source, "-q", QUESTIONS["groups"][0], "--no-cache", "--memory-limit", f"{limit}MB"]
        )
        print(f"| A CSV of 4 × `--memory-limit` | {run} | the limit: {limit} MB | {run.megabytes / limit:.2f} | 1 |")


def row(work: str, ours: Run, name: str, theirs: Run, target: float) -> None:
    print(f"| {work} | {ours} | {name}: {theirs} | {ours.seconds / theirs.seconds:.2f} | {target} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time tieout beside DuckDB and pandas.")
    parser.add_argument("tieout", type=Path)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir()) / "tieout-bench")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["small", "csv", "parquet", "growth", "memory"], action="append")
    args = parser.parse_args()
    bench = Bench(args.tieout, args.folder, args.runs)
    parts: dict[str, Callable[[], None]] = {
        "small": bench.small,
        "csv": lambda: bench.large("5 million rows of CSV", bench.orders(5_000_000)),
        "parquet": lambda: bench.large("50 million rows of Parquet", bench.orders(50_000_000, "parquet")),
        "growth": bench.growth,
        "memory": bench.memory,
    }
    print("| Work | tieout | Beside | Ratio | Target |\n|---|---|---|---|---|")
    for name in args.only or parts:
        parts[name]()


if __name__ == "__main__":
    main()

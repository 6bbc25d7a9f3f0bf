#!/usr/bin/env python3
"""Loads `tieout serve` with concurrent conversations, on a server of its own on loopback.

Each conversation uploads figures that no other has, so an answer in the wrong conversation shows. The run fails on an
error, a wrong answer, or memory that keeps growing from round to round.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

REGIONS = ["North", "South", "East", "West"]
ROWS = 400
MOST_GROWTH = 0.10


def call(connection: HTTPConnection, method: str, path: str, body: str = "", kind: str = "application/json") -> Any:
    connection.request(method, path, body, {"Content-Type": kind})
    response = connection.getresponse()
    text = response.read()
    if response.status >= 300:
        raise RuntimeError(f"{method} {path}: {response.status} {text!r}")
    return json.loads(text) if text else None


def converse(port: int, number: int) -> list[float]:
    """Holds one conversation, checks each answer, and gives the seconds that each took."""
    rows = [(REGIONS[row % 4], 2023 + row % 3, number * 1000 + row) for row in range(ROWS)]

    def total(region: str, year: int) -> int:
        return sum(amount for *keys, amount in rows if keys == [region, year])

    region, other = REGIONS[number % 4], REGIONS[(number + 1) % 4]
    turns = [
        ("ask", "question", f"total amount for {region} in 2024", total(region, 2024)),
        ("ask", "question", "and in 2023?", total(region, 2023)),
        ("ask", "question", f"what about {other}?", total(other, 2023)),
        ("sql", "sql", "SELECT MAX(amount) FROM orders", rows[-1][2]),
    ]
    connection = HTTPConnection("127.0.0.1", port, timeout=300)
    path = "/api/conversations/" + call(connection, "POST", "/api/conversations")["id"]
    table = "region,year,amount\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    form = f'--cut\r\nContent-Disposition: form-data; name="file"; filename="orders.csv"\r\n\r\n{table}\r\n--cut--\r\n'
    call(connection, "POST", f"{path}/files", form, "multipart/form-data; boundary=cut")
    seconds = []
    for route, field, text, expected in turns:
        started = time.monotonic()
        reply = call(connection, "POST", f"{path}/{route}", json.dumps({field: text}))
        seconds.append(time.monotonic() - started)
        if reply.get("answer", {}).get("value") != expected:
            raise RuntimeError(f"conversation {number}: expected {expected}, got {reply}")
    call(connection, "DELETE", path)
    connection.close()
    return seconds


def resident_megabytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def load(port: int, pid: int, conversations: int, rounds: int) -> int:
    seconds: list[float] = []
    memory = []
    with ThreadPoolExecutor(conversations) as pool:
        for first in range(0, rounds * conversations, conversations):
            for taken in pool.map(lambda number: converse(port, number), range(first, first + conversations)):
                seconds += taken
            memory.append(resident_megabytes(pid))
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"{len(seconds)} answers, {conversations} conversations at once: no error, none wrong")
    print(f"seconds an answer: median {median:.3f}, 95th percentile {slow:.3f}")
    print("resident MB after each round:", " ".join(f"{megabytes:.0f}" for megabytes in memory))
    # The first half warms up threads and the allocator.
    growth = memory[-1] / max(memory[: rounds // 2 + 1]) - 1
    print(f"growth over the second half: {growth:+.1%}")
    return int(growth > MOST_GROWTH)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tieout", type=Path, default=Path("target/debug/tieout"))
    parser.add_argument("--conversations", type=int, choices=range(1, 257), metavar="1..256", default=32)
    parser.add_argument("--rounds", type=int, choices=range(1, 1001), metavar="1..1000", default=20)
    options = parser.parse_args()
    command = [options.tieout.resolve(), "serve", "--port", "0", "--planner", "builtin"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            port = re.search(r":(\d+)/", server.stdout.readline() if server.stdout else "")
            return load(int(port[1]), server.pid, options.conversations, options.rounds) if port else 2
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(main())

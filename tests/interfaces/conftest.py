"""Starts the real `tieout` command, in a folder of small files."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

ORDERS = """\
Orders by region

Date,Region,Product,Units,Price,Sales
2023-01-10,North,Desk,2,100.5,$201.00
2023-03-05,South,Lamp,5,20,$100.00
2023-07-19,North,Lamp,1,20,$20.00
2024-02-02,North,Desk,3,110,$330.00
2024-04-11,South,Desk,1,110,$110.00
2024-05-30,East,Chair,4,45.25,$181.00
2024-09-09,North,Chair,2,45.25,$90.50
"""

REPORT = """\
# Acme annual report 2024

Amounts are in millions of dollars.

| | 2024 | 2023 |
|---|---|---|
| Revenue | $1,200 | $1,000 |
| Cost of sales | 700 | 640 |
| Net income | 150 | 90 |

The company opened three stores. Advertising expense was $31 million in 2024.
"""


def program(variable, name):
    found = shutil.which(os.environ.get(variable, name))
    assert found, f"{name} is missing: run scripts/setup-tests-interfaces.sh, or set {variable}"
    return str(Path(found).absolute())


@pytest.fixture(scope="session")
def tieout():
    return program("TIEOUT", str(ROOT / "target/debug/tieout"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "orders.csv").write_text(ORDERS)
    (tmp_path / "report.md").write_text(REPORT)
    (tmp_path / "temp").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    return tmp_path


@pytest.fixture
def serve(tieout, folder):
    """Starts a server with some arguments, and gives its URL."""
    servers = []

    def start(*arguments):
        command = [tieout, "serve", "--port", "0", *arguments]
        env = {**os.environ, "TMPDIR": str(folder / "temp")}
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env))
        return re.search(r"http://[\d.:]+", servers[-1].stdout.readline())[0]

    yield start
    for server in servers:
        server.terminate()
        server.communicate(timeout=30)
    assert not list((folder / "temp").glob("tieout-uploads*")), "uploads outlived the server"

"""The tie-out workbook, recalculated by LibreOffice."""

import json
import sqlite3
import subprocess

import openpyxl
import pytest
from conftest import program

QUESTIONS = [
    "total sales in 2024",
    "just North",
    "as a share of the total?",
    "percent change in sales from 2023 to 2024",
    "what is the average price across all orders?",
    "median units",
    "how many orders were there in 2024?",
    "how many different products are there?",
    "sales by region",
    "average monthly sales",
    "were sales in 2024 higher than in 2023?",
]


def export(tieout, command, source, texts):
    """Writes answers.xlsx, and gives each value that the command printed."""
    turns = [part for text in texts for part in ("-q", text)]
    lines = subprocess.check_output([tieout, command, source, *turns, "--json", "--export", "answers.xlsx"], text=True)
    values = [json.loads(line)["answer"]["value"] for line in lines.splitlines()]
    return [part for value in values for part in (value.values() if isinstance(value, dict) else [value])]


def answers(workbook):
    return [cell.value for cell in workbook["Answers"]["D"][1:]]


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    place = tmp_path_factory.mktemp("office")

    def recalculate(workbook):
        # openpyxl drops the stored results, so each value that comes back is LibreOffice's own.
        workbook.save(place / "bare.xlsx")
        command = [program("LOCALC", "localc"), f"-env:UserInstallation={(place / 'profile').as_uri()}", "--headless"]
        command += ["--convert-to", "xlsx", "--outdir", place / "done", place / "bare.xlsx"]
        (place / "done/bare.xlsx").unlink(missing_ok=True)
        subprocess.run(command, check=True, capture_output=True, timeout=300)
        return openpyxl.load_workbook(place / "done/bare.xlsx", data_only=True)

    return recalculate


@pytest.mark.parametrize(
    ("source", "questions"),
    [("orders.csv", QUESTIONS), ("report.md", ["what was revenue in 2024?", "what was the percent change from 2023?"])],
)
def test_every_answer_is_a_formula_that_gives_the_same_value(tieout, folder, recalculated, source, questions):
    expected = export(tieout, "ask", source, questions)
    workbook = openpyxl.load_workbook("answers.xlsx")
    assert all(str(formula).startswith("=") for formula in answers(workbook)), answers(workbook)
    assert answers(recalculated(workbook)) == pytest.approx(expected, rel=1e-9)
    assert answers(openpyxl.load_workbook("answers.xlsx", data_only=True)) == pytest.approx(expected, rel=1e-9)


def test_a_changed_source_cell_moves_the_answer(tieout, folder, recalculated):
    with sqlite3.connect("shop.sqlite") as database:
        database.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, amount REAL)")
        database.executemany("INSERT INTO orders VALUES (?, ?)", [(7, 10.5), (8, 20), (9, 400)])
    assert export(tieout, "sql", "shop.sqlite", ["SELECT SUM(amount) FROM orders WHERE id < 9"]) == [30.5]
    workbook = openpyxl.load_workbook("answers.xlsx")
    place, key, amount = workbook["Rows"][3]
    assert "id=7" in place.value and (key.value, amount.value) == (7, 10.5)
    amount.value = 1000
    assert answers(recalculated(workbook)) == [1020]


def test_without_a_formula_it_gives_the_value_and_text_stays_text(tieout, folder, recalculated):
    (folder / "odd.csv").write_text("name,amount\n=1+1,5\n@SUM(A1),7\n")
    queries = ["SELECT name FROM odd WHERE amount = 5", "SELECT SQRT(SUM(amount) + 4) FROM odd", "SELECT '=2+2'"]
    assert export(tieout, "sql", "odd.csv", queries) == ["=1+1", 4, "=2+2"]
    workbook = openpyxl.load_workbook("answers.xlsx")
    formulas = [cell.value for sheet in workbook for row in sheet for cell in row if cell.data_type == "f"]
    assert formulas == ["=Rows!B3"]
    assert workbook["Answers"]["I3"].value == queries[1]
    assert answers(recalculated(workbook)) == ["=1+1", 4, "=2+2"]


def test_replay_says_which_answers_moved(tieout, folder):
    questions = ["-q", "total sales in 2023", "-q", "and in 2024?"]
    subprocess.run([tieout, "ask", "orders.csv", *questions, "--save", "close.json"], check=True)
    (folder / "later.csv").write_text((folder / "orders.csv").read_text() + "2024-12-01,East,Lamp,1,20,$20.00\n")
    printed = subprocess.check_output([tieout, "replay", "close.json", "later.csv"], text=True)
    assert "$731.50 (+2.8%)" in printed and "1 of 2 answers moved" in printed

"""The workbench, in real Chromium."""

import sqlite3

import openpyxl
import pytest
from conftest import program
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("CHROMIUM", "chromium"))


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, or if the page calls anything but its own server."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(60_000)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    context.close()
    assert not faults


def ask(page, text):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    count = page.locator(".turn").count()
    page.get_by_label("Question", exact=True).fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".turn")).to_have_count(count + 1)
    return page.locator(".turn").nth(count)


def expect_lit(page, cells):
    lit = page.locator(".grid .lit")
    expect(lit).to_have_text(list(cells.values()))
    assert [cell.get_attribute("data-cell") for cell in lit.all()] == list(cells)


def test_from_upload_to_lit_cells_to_export(page, serve, folder):
    page.goto(serve())
    expect(page.get_by_text("Drop files here")).to_be_visible()
    page.locator("#files").set_input_files(folder / "orders.csv")
    expect(page.locator("[data-cell=A1]")).to_have_text("Orders by region")

    first = ask(page, "total sales in 2023")
    expect(first.locator(".value")).to_have_text("$321")
    expect_lit(page, {"F4": "$201.00", "F5": "$100.00", "F6": "$20.00"})
    expect(ask(page, "just North").locator(".value")).to_have_text("$221")
    expect_lit(page, {"F4": "$201.00", "F6": "$20.00"})
    first.click()
    expect(page.locator(".grid .lit")).to_have_count(3)
    first.get_by_role("button", name="SQL").click()
    expect(first.locator("pre")).to_contain_text("SUM(")

    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Tie-out workbook").click()
    download.value.save_as(folder / "answers.xlsx")
    assert openpyxl.load_workbook("answers.xlsx")["Answers"]["D2"].value.startswith("=SUM(Rows!")

    page.reload()
    expect(page.locator(".turn .value")).to_have_text(["$321", "$221"])


def test_a_suggested_question_is_answered(page, serve):
    page.goto(serve("orders.csv"))
    page.locator("#suggestions button").first.click()
    expect(page.locator(".turn")).to_have_attribute("data-status", "answered")


def test_each_kind_of_source_lights_up(page, serve, folder):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Pay"
    for row in [[], [None, "Name", "Rate"], [None, "Ann", 0.125], [None, "Bo", 0.2]]:
        workbook.active.append(row)
    workbook.active["C3"].number_format = workbook.active["C4"].number_format = "0.0%"
    workbook.save("staff.xlsx")
    with sqlite3.connect("shop.sqlite") as database:
        database.execute("CREATE TABLE items (id INTEGER PRIMARY KEY, cost REAL)")
        database.executemany("INSERT INTO items VALUES (?, ?)", [(7, 10.5), (8, 20.5)])
    page.goto(serve("staff.xlsx", "shop.sqlite", "report.md"))

    ask(page, "SELECT Rate FROM staff WHERE Name = 'Ann'")
    expect_lit(page, {"C3": "12.5%"})
    ask(page, "SELECT cost FROM items WHERE id = 8")
    expect(page.locator(".grid .lit")).to_have_text(["20.5"])
    ask(page, "SELECT SUM(value) FROM report WHERE value IN (640e6, 31e6)")
    expect(page.locator(".report .lit")).to_have_text(["640", "Advertising expense was $31 million in 2024."])


def test_a_large_table_scrolls_without_loading_whole(page, serve, folder):
    (folder / "large.csv").write_text("n,amount\n" + "".join(f"{n},{n % 7}.5\n" for n in range(30_000)))
    fetched = []
    page.on("request", lambda request: "/view?" in request.url and fetched.append(request.url))
    page.goto(serve("large.csv"))
    ask(page, "SELECT SUM(amount) FROM large WHERE n IN (15000, 29999)")
    expect_lit(page, {"B15002": "6.5"})
    page.get_by_label("Next cited cells").click()
    expect_lit(page, {"B30001": "4.5"})
    page.get_by_label("Only cited rows").check()
    expect_lit(page, {"B15002": "6.5", "B30001": "4.5"})
    assert len(fetched) < 10


def test_charts_suit_their_answers(page, serve):
    page.goto(serve("orders.csv"))
    bars = ask(page, "SELECT Region, SUM(Sales) FROM orders GROUP BY 1 ORDER BY 2 DESC")
    expect(bars.locator(".breakdown .label")).to_have_text(["North", "South", "East"])
    expect(ask(page, "SELECT Date, Sales FROM orders").locator(".line circle")).to_have_count(7)
    spans = ask(page, "SELECT Region, MIN(Date), MAX(Date) FROM orders GROUP BY 1")
    expect(spans.locator(".timeline .track")).to_have_count(3)


def test_corrections_last(page, serve, folder):
    page.goto(serve("orders.csv"))
    turn = ask(page, "the haul in North")
    turn.get_by_role("button", name="Fix reading").click()
    turn.get_by_label("SQL").fill("SELECT SUM(Units) FROM orders WHERE Region = 'North'")
    turn.get_by_role("button", name="Run and remember").click()
    expect(turn.locator(".value")).to_have_text("8")
    expect(ask(page, "the haul in South").locator(".value")).to_have_text("6")

    page.get_by_role("button", name="How it was read").click()
    page.get_by_label("role of Units in orders").select_option("identifier")
    expect(page.get_by_text("Units is read as you corrected it")).to_be_visible()
    page.get_by_label("Term", exact=True).fill("takings")
    page.get_by_label("Meaning").fill("Sales")
    page.get_by_role("button", name="Define").click()
    expect(page.get_by_label("Forget takings")).to_be_visible()
    expect(ask(page, "total takings for East").locator(".value")).to_have_text("$181")
    assert 'takings = "Sales"' in (folder / "tieout.toml").read_text()


def test_an_ambiguous_question_offers_readings_to_pick_from(page, serve, folder):
    (folder / "two.csv").write_text("region,gross sales,net sales\nNorth,100,80\nSouth,70,60\nNorth,30,20\n")
    page.goto(serve("two.csv", "--min-confidence", "1"))
    turn = ask(page, "total sales")
    expect(turn).to_have_attribute("data-status", "unsure")
    turn.get_by_role("group", name="Readings").get_by_role("button").filter(has_text="160").click()
    expect(turn.locator(".value")).to_have_text("160")
    expect_lit(page, {"C2": "80", "C3": "60", "C4": "20"})
    turn.get_by_role("button", name="Reasoning").click()
    expect(turn.locator(".panel")).to_contain_text("aggregating sum of net sales")


def test_text_from_a_source_stays_text(page, serve, folder):
    markup = "<img src=x onerror=alert(1)>"
    (folder / "odd.csv").write_text(f"name,{markup}\n{markup},1\nplain,2\n")
    page.goto(serve("odd.csv"))
    expect(ask(page, "SELECT * FROM odd").locator(".label").first).to_have_text(markup)
    expect(page.locator("[data-cell=A2]")).to_have_text(markup)
    expect(page.locator("main img")).to_have_count(0)


def test_by_keyboard_on_a_narrow_dark_screen_with_a_token(page, serve):
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(serve("orders.csv", "--token", "a-token-of-some-length") + "/#token=a-token-of-some-length")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 22)")
    first = ask(page, "SELECT Units FROM orders WHERE Region = 'East'")
    ask(page, "SELECT SUM(Sales) FROM orders")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowUp")
    expect(first).to_have_attribute("aria-current", "true")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("[data-cell=D9].lit")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 375 and "token" not in page.url

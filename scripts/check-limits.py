#!/usr/bin/env python3
"""Checks that input past each limit is refused quickly, with its flag named, under a cap on memory and time.

scripts/check-limits.py target/release/tieout
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

MOST_SECONDS = 20
MOST_BYTES = 3 << 30
SHEETS = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def workbook(path: Path, rows: str, padding: int = 0) -> None:
    def related(kind: str, target: str) -> str:
        return f'<Relationships><Relationship Id="r" Type="{RELATIONS}/{kind}" Target="{target}"/></Relationships>'

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("_rels/.rels", related("officeDocument", "xl/workbook.xml"))
        archive.writestr("xl/_rels/workbook.xml.rels", related("worksheet", "worksheets/sheet1.xml"))
        sheets = '<sheets><sheet name="a" sheetId="1" r:id="r"/></sheets>'
        archive.writestr("xl/workbook.xml", f'<workbook xmlns="{SHEETS}" xmlns:r="{RELATIONS}">{sheets}</workbook>')
        with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=True) as sheet:
            sheet.write(f'<worksheet xmlns="{SHEETS}"><sheetData>{rows}'.encode())
            for _ in range(padding):
                sheet.write(b" " * (1 << 20))
            sheet.write(b"</sheetData></worksheet>")


def pdf(path: Path, pages: int) -> None:
    kids = " ".join(f"{3 + page} 0 R" for page in range(pages))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {pages}/Kids[{kids}]>>"]
    objects += ["<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>"] * pages
    text, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    path.write_text(f"{text}{index}trailer\n<</Root 1 0 R/Size {len(objects) + 1}>>\nstartxref\n{len(text)}\n%%EOF\n")


def cases(folder: Path) -> dict[str, list[str]]:
    workbook(folder / "bomb.xlsx", "", padding=2100)
    workbook(folder / "wide.xlsx", "".join(f'<row r="{n}"><c r="XFD{n}"><v>1</v></c></row>' for n in range(1, 5000)))
    pdf(folder / "long.pdf", 2500)
    (folder / "deep.json").write_text("[" * 100_000 + "]" * 100_000)
    (folder / "deep.html").write_text("<div>" * 200_000)
    (folder / "t.csv").write_text("n,m\n" + "".join(f"{n},{n % 7}\n" for n in range(20_000)))
    count, square = ["-q", "how many?"], "FROM t a CROSS JOIN t b"
    return {
        "--max-unpacked": ["ask", "bomb.xlsx", *count],
        "--max-cells": ["ask", "wide.xlsx", *count],
        "--max-pages": ["ask", "long.pdf", *count],
        "--max-json-depth": ["ask", "deep.json", *count],
        "--max-html-depth": ["ask", "deep.html", *count],
        "--max-question": ["ask", "t.csv", "-q", "total n " * 10_000],
        "--max-rows": ["sql", "t.csv", "-q", f"SELECT a.n {square}"],
        "--timeout": ["sql", "t.csv", "--timeout", "2", "-q", f"SELECT MAX(CONCAT(a.n, b.n)) {square}"],
        "--memory-limit": ["sql", "t.csv", "--memory-limit", "200MB", "-q", f"SELECT MEDIAN(a.n * b.n) {square}"],
    }


def main() -> int:
    tieout, failures = Path(sys.argv[1]).resolve(), 0
    with tempfile.TemporaryDirectory() as folder:
        for flag, arguments in cases(Path(folder)).items():
            started = time.perf_counter()
            run = subprocess.run(
                [tieout, *arguments, "--json"],
                cwd=folder,
                capture_output=True,
                text=True,
                check=False,
                timeout=MOST_SECONDS,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES)),
            )
            reason = json.loads(run.stdout or "{}").get("reason") or {"kind": "", "message": run.stderr}
            is_refused = reason["kind"] == "limit" and flag in reason["message"]
            failures += not is_refused
            print(
                f"{'ok' if is_refused else 'FAILED'} {time.perf_counter() - started:.2f} s: {reason['message'][:200]}"
            )
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

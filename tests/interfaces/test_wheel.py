"""The wheel, built by maturin and installed in a clean virtual environment."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import ROOT


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment's folder of programs."""
    place = tmp_path_factory.mktemp("wheel")
    # The dev profile reuses what the Rust tests built. Nothing is compressed, as that takes long.
    quick = ["--profile", "dev", "--auditwheel", "skip", "--compression-method", "stored"]
    manifest = ROOT / "crates/tieout-py/Cargo.toml"
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    env["CARGO"] = str(Path(__file__).with_name("workspace-cargo.sh"))
    subprocess.run(["maturin", "build", *quick, "-m", manifest, "--out", place], check=True, env=env, cwd=ROOT)
    subprocess.run([sys.executable, "-m", "venv", place / "venv"], check=True)
    pins = ["--constraint", Path(__file__).with_name("requirements.txt")]
    wheel = f"{next(place.glob('*.whl'))}[pandas,polars]"
    subprocess.run([place / "venv/bin/pip", "install", "--quiet", "--no-compile", *pins, wheel], check=True)
    return place / "venv/bin"


def run(installed, code):
    subprocess.run([installed / "python", "-I", "-c", textwrap.dedent(code)], check=True, timeout=120)


def test_it_answers_about_a_pandas_frame(installed, folder):
    run(
        installed,
        """
        import pandas, tieout

        frame = pandas.DataFrame({
            "day": pandas.to_datetime(["2023-05-01", "2024-01-02", "2024-03-04", "2024-05-06"]),
            "region": ["North", "North", "<i>South</i>", "North"],
            "amount": [1.125, 100.0, 70.0, None],
        })
        talk = tieout.Conversation(frame)
        reply = talk.ask("total amount in 2024")
        assert (reply.status, reply.value) == ("answered", 170), reply
        assert reply.evidence[0]["cells"] == ["C3:C4"] and "170" in repr(reply)
        assert talk.ask("and in 2023?").value == 1.125

        regions = talk.sql("SELECT region, SUM(amount) AS total FROM frame GROUP BY region ORDER BY total")
        assert regions.to_pandas()["total"].tolist() == [70, 101.125]
        assert "&lt;i&gt;South" in regions._repr_html_() and "<i>South" not in regions._repr_html_()
        talk.export("answers.xlsx")
        """,
    )
    assert (folder / "answers.xlsx").exists()


def test_it_joins_polars_frames_to_files_and_takes_corrections(installed, folder):
    run(
        installed,
        """
        import pathlib, polars, tieout

        targets = polars.DataFrame({"Region": ["North", "South"], "Target": [600, 300]})
        talk = tieout.Conversation([pathlib.Path("orders.csv"), {"targets": targets}])
        assert [table["name"] for table in talk.describe()["tables"]] == ["orders", "targets"]
        joined = talk.sql("SELECT Region, SUM(Sales) - MAX(Target) FROM orders JOIN targets USING (Region) GROUP BY 1")
        assert dict(joined.to_polars().rows()) == {"North": 41.5, "South": -90}

        talk.reset()
        talk.ask("the goal for North")
        assert talk.correct("SELECT Target FROM targets WHERE Region = 'North'").value == 600
        assert talk.ask("the goal for South").value == 300

        for wrong, error in [("missing.csv", tieout.Error), (42, TypeError), ({"../x": targets}, ValueError)]:
            try:
                tieout.Conversation(wrong)
            except error:
                continue
            raise AssertionError(wrong)
        """,
    )


def test_it_brings_its_types_and_the_command(installed, folder):
    (folder / "typed.py").write_text("import tieout\n\nstatus: int = tieout.Conversation('a.csv').ask('x').status\n")
    mypy = [sys.executable, "-m", "mypy", "--python-executable", installed / "python", "typed.py"]
    assert "Literal['answered'" in subprocess.run(mypy, capture_output=True, text=True, check=False).stdout
    assert "641.5" in subprocess.check_output(
        [installed / "tieout", "sql", "orders.csv", "-q", "SELECT SUM(Sales) FROM orders WHERE Region = 'North'"],
        text=True,
    )

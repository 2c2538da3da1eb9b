"""Runs the answers to the five questions of docs/batch.md, on a small feed."""

import os
import re
import subprocess
from pathlib import Path

import duckdb
import pytest

MANUAL = (Path(__file__).resolve().parents[2] / "docs/batch.md").read_text()


@pytest.fixture(scope="module")
def answer(tmp_path_factory, cilplan, write_package):
    folder = tmp_path_factory.mktemp("manual")
    write_package(folder / "feed/Shop.1.0.nupkg", {"Shop.exe": "sample/Shop.exe"})
    both = {"Shop.exe": "sample/Shop.exe", "Store.dll": "batch/Store.dll"}
    write_package(folder / "feed/Shop.1.1.nupkg", both)
    write_package(folder / "feed/Inventory.1.0.nupkg", {"Inventory.dll": "sample/Inventory.dll"})
    environment = os.environ | {"PATH": f"{Path(cilplan).parent}{os.pathsep}{os.environ['PATH']}"}
    database = duckdb.connect(config={"file_search_path": str(folder)})

    def run(heading):
        language, code = re.search(f"# {heading}.*?```(\\w+)\n(.*?)```", MANUAL, re.DOTALL).groups()
        if language == "sql":
            return database.sql(code).fetchall()
        done = subprocess.run(
            code, shell=True, cwd=folder, env=environment, capture_output=True, check=False
        )
        assert done.returncode in (0, 1), done.stderr
        return done.stdout.decode()

    run("Five questions")
    return run


def test_frameworks(answer):
    assert answer("Which target which framework") == [(None, 3), (".NETFramework,Version=v4.8", 1)]


def test_native_libraries(answer):
    assert answer("Which call which native") == [("libc", "Inventory", ["getpid"])]


def test_users_of_a_type(answer):
    text = answer("Who uses")
    assert "Store.Load" in text and "2 uses in 1 of 4 assemblies" in text


def test_missing_references(answer):
    missing = [row for row in answer("Which references") if row[0] == "Inventory"]
    assert [(row[1], row[2], len(row[3])) for row in missing] == [("0.0.0.0", None, 2)]


def test_changes(answer):
    assert re.search(r"added.*Store", answer("What changed"))

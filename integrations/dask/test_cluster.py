"""The job on a local cluster, and a single run that is killed, against an undisturbed run."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas
import pytest
from cilplan_index import index
from distributed import Client, LocalCluster

PACKAGES = 1600
LIBRARIES = ["sample/Inventory.dll", "sample/Shop.exe", "batch/Store.dll"]
ALONE = ["--no-default-references"]


def tables(folder):
    names = sorted(it.name for it in folder.iterdir() if not it.name.startswith("_"))
    query = "SELECT row::VARCHAR FROM '{}/*.parquet' row ORDER BY 1"
    return {name: duckdb.sql(query.format(folder / name)).fetchall() for name in names}


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


@pytest.fixture(scope="module")
def feed(tmp_path_factory, write_package):
    folder = tmp_path_factory.mktemp("feed")
    for number in range(PACKAGES):
        library = LIBRARIES[number % len(LIBRARIES)]
        write_package(folder / f"P{number}.1.0.nupkg", {os.path.basename(library): library})
    (folder / "cut.nupkg").write_bytes((folder / "P0.1.0.nupkg").read_bytes()[:500])
    return folder


@pytest.fixture(scope="module")
def expected(tmp_path_factory, cilplan, feed):
    folder = tmp_path_factory.mktemp("single")
    assert (
        subprocess.run([cilplan, "index", feed, "-o", folder, *ALONE], check=False).returncode == 2
    )
    found = tables(folder)
    assert len(found["assemblies"]) == PACKAGES and all(found.values())
    for name, rows in found.items():
        assert len(pandas.read_parquet(folder / name)) == len(rows)
    return found


def test_a_killed_run_leaves_whole_files_and_goes_on(tmp_path, cilplan, feed, expected):
    command = [cilplan, "index", feed, "-o", tmp_path, *ALONE]
    with subprocess.Popen(command) as run:
        wait_for(lambda: list(tmp_path.glob("_parts/*/*.done")))
        run.kill()
    assert 0 < len(tables(tmp_path)["assemblies"]) < PACKAGES
    assert subprocess.run(command, check=False).returncode == 2
    assert tables(tmp_path) == expected


def test_no_row_is_lost_or_doubled_when_a_worker_dies(tmp_path, cilplan, feed, expected):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        pids = client.run(os.getpid)
        with ThreadPoolExecutor() as threads:
            job = threads.submit(
                index, client, [feed], tmp_path, shards=8, cilplan=cilplan, options=ALONE
            )
            wait_for(lambda: list(tmp_path.glob("_parts/*/*.done")))
            busy = wait_for(lambda: [name for name, tasks in client.processing().items() if tasks])
            os.kill(pids[busy[0]], signal.SIGKILL)
            assert not job.done()
            assert job.result(timeout=300) == 1
    assert tables(tmp_path) == expected

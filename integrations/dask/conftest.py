import os
import zipfile
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def cilplan():
    return os.environ.get("CILPLAN", str(PROJECT / "target/debug/cilplan"))


@pytest.fixture(scope="session")
def write_package():
    def write(path, libraries):
        """`libraries` maps the names in the package to fixtures."""
        path.parent.mkdir(parents=True, exist_ok=True)
        name, version = path.stem.split(".", 1)
        identity = f"<id>{name}</id><version>{version}</version>"
        with zipfile.ZipFile(path, "w") as package:
            package.writestr(
                f"{name}.nuspec", f"<package><metadata>{identity}</metadata></package>"
            )
            for entry, fixture in libraries.items():
                package.write(PROJECT / "fixtures" / fixture, f"lib/net48/{entry}")

    return write

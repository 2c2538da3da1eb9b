"""What the benchmark scripts share: where things are, and the cost of one command."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

Command = Sequence[str | Path]

PROJECT = Path(__file__).resolve().parent.parent
CILPLAN = Path(os.environ.get("CILPLAN", PROJECT / "target/release/cilplan"))
CENSUS = PROJECT / "bench/peers/census/census"
MONO = Path("/usr/lib/mono")


def dotnet_root() -> Path:
    return Path(os.environ.get("DOTNET_ROOT") or sys.exit("DOTNET_ROOT must name a .NET SDK"))


def build_cecil_peer(name: str, work: Path) -> Command:
    """Compiles a program of `bench/peers` against Cecil, and gives the command that runs it."""
    root = dotnet_root()
    cecil = max(MONO.glob("gac/Mono.Cecil/0.11*/Mono.Cecil.dll"))
    references = [cecil, *max(root.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*")).glob("*.dll")]
    compiler = [root / "dotnet", max(root.glob("sdk/*/Roslyn/bincore/csc.dll"))]
    flags = ["-nologo", "-optimize", "-warnaserror", f"-out:{work / 'cecil.dll'}"]
    source = PROJECT / "bench/peers" / name
    subprocess.run([*compiler, *flags, *(f"-r:{it}" for it in references), source], check=True)
    shutil.copy(cecil, work)
    shutil.copy(PROJECT / "fixtures/sample/Shop.runtimeconfig.json", work / "cecil.runtimeconfig.json")
    return [root / "dotnet", work / "cecil.dll"]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    mebibytes: float


def cost(command: Command) -> Cost:
    """Runs a command with its output discarded. Status 1, for findings, counts as success."""
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        sys.exit(f"status {child.returncode} from {' '.join(map(str, command[:6]))}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def compare(commands: dict[str, Command], rounds: int) -> dict[str, Cost]:
    """The median cost of each command. They take turns, so all meet the same noise."""
    runs = [{name: cost(command) for name, command in commands.items()} for _ in range(rounds)]
    return {
        name: Cost(
            median(run[name].wall for run in runs),
            median(run[name].cpu for run in runs),
            max(run[name].mebibytes for run in runs),
        )
        for name in commands
    }

#!/usr/bin/env python3
"""Runs `cilplan index` on the workers of a Dask cluster, and leaves one set of tables.

    cilplan_index.py /feed -o /index --scheduler tcp://scheduler:8786 --shards 1024

Every worker needs `cilplan`, and must see the inputs and the output under the same paths. Dask runs
the shard of a lost worker again, and `cilplan index` then goes on from its last finished part.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from distributed import Client, as_completed

UNREADABLE_INPUT = 2


def write_shards(cilplan: str, paths: Sequence[Path], output: Path, count: int) -> list[Path]:
    """Deals the inputs out to lists. A file stays in its shard however the feed grows."""
    folder = output / "_shards"
    lists = [folder / f"{number}-of-{count}" for number in range(count)]
    ours = {path.name for path in lists}
    if others := [it.name for it in output.glob("_parts/*") if it.name not in ours]:
        sys.exit(f"{output} holds the shard {others[0]}: keep --shards, or choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    shards: list[bytearray] = [bytearray() for _ in lists]
    command = [cilplan, "index", "--list", *map(str, paths)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as listing:
        for line in listing.stdout or []:
            unit = json.loads(line)
            digest = hashlib.blake2b(unit["unit"].encode(), digest_size=8).digest()
            shard = shards[int.from_bytes(digest, "little") % count]
            shard += b"".join(file.encode() + b"\0" for file in unit["files"])
    if listing.returncode != 0:
        sys.exit(listing.returncode)
    for path, shard in zip(lists, shards, strict=True):
        # A worker of an earlier job may still be reading the old list.
        draft = path.with_suffix(".draft")
        draft.write_bytes(shard)
        draft.replace(path)
    return [path for path, shard in zip(lists, shards, strict=True) if shard]


def index_shard(cilplan: str, shard: Path, output: Path, options: Sequence[str]) -> int:
    """Indexes one shard, and gives how many of its inputs could not be read."""
    command = [cilplan, "index", "--files-from", str(shard), "--shard", shard.name]
    command += ["-o", str(output), "--format", "jsonl", *options]
    result = subprocess.run(command, capture_output=True, check=False)
    # Only a run that reached its end prints a summary. Status 2 may also mean a full disk.
    if not result.stdout:
        cause = result.stderr.decode(errors="replace")[-2000:]
        raise RuntimeError(f"shard {shard.name} ended with status {result.returncode}: {cause}")
    return int(json.loads(result.stdout)["errors"])


def index(
    client: Client,
    paths: Sequence[Path],
    output: Path,
    *,
    shards: int,
    cilplan: str = "cilplan",
    options: Sequence[str] = (),
) -> int:
    """Indexes `paths` into `output`, and gives how many inputs became rows of `errors`."""
    output = output.absolute()
    lists = write_shards(cilplan, [path.absolute() for path in paths], output, shards)
    # A worker has a thread for each of its cores, so each run takes one.
    options = ["-j", "1", *options]
    futures = [
        client.submit(index_shard, cilplan, shard, output, options, retries=2, pure=False)
        for shard in lists
    ]
    return sum(future.result() for future in as_completed(futures))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="default: a local cluster")
    parser.add_argument("--shards", type=int, default=64, metavar="N", help="default: 64")
    parser.add_argument("--cilplan", default="cilplan", metavar="FILE", help="the command")
    parser.add_argument("-r", "--reference", action="append", default=[], metavar="PATH")
    args = parser.parse_args()
    if args.shards < 1:
        parser.error("--shards must be at least 1")
    options = [f"--reference={os.path.abspath(path)}" for path in args.reference]
    with Client(args.scheduler) if args.scheduler else Client(dashboard_address=None) as client:
        errors = index(
            client,
            args.paths,
            args.output,
            shards=args.shards,
            cilplan=args.cilplan,
            options=options,
        )
    if errors:
        print(f"{errors} inputs could not be read: see the table `errors`", file=sys.stderr)
    return UNREADABLE_INPUT if errors else 0


if __name__ == "__main__":
    sys.exit(main())

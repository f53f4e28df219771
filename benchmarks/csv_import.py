"""Import the same bookmarks as CSV and as JSON Lines: `python -m benchmarks.csv_import [ROWS]`."""

import csv
import json
import os
import random
import sys
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory


def write_files(folder: Path, rows: int) -> None:
    """One row or one event a bookmark: two tags, an ISO time and a private marker."""
    chance = random.Random(1)
    with (folder / "rows.csv").open("w") as table, (folder / "rows.jsonl").open("w") as lines:
        writer = csv.writer(table)
        writer.writerow(["user", "item", "tags", "ts", "private"])
        for row in range(rows):
            user = f"user{chance.randrange(rows // 100)}"
            item = f"https://example.org/{int(rows / 4 * chance.random() ** 3)}"
            tags = [f"tag{int(5000 * chance.random() ** 3)}" for _ in range(2)]
            ts = datetime.fromtimestamp(1_500_000_000 + row * 60, UTC).isoformat()
            private = chance.random() < 0.1
            writer.writerow([user, item, ",".join(tags), ts, private])
            event = {"user": user, "item": item, "tags": tags, "ts": ts, "private": private}
            print(json.dumps({"type": "bookmark", **event}), file=lines)


def measure(*arguments: object) -> str:
    command = [sys.executable, "-m", "tagtide", "import", *map(str, arguments)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        sys.exit("the import failed")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MiB"


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        write_files(Path(name), int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
        for file in (Path(name, "rows.jsonl"), Path(name, "rows.csv")):
            print(file.suffix, "--dry-run:", measure(file, "--dry-run"), flush=True)
            print(file.suffix, "--data:", measure(file, "--data", f"{file}.data"), flush=True)

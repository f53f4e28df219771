"""Coverage-guided fuzzing, which needs `pip install atheris`.

    python -m tests.fuzz decoder|envelopes|files [SECONDS]

An input that crashes, takes over 10 seconds or 512 MiB is written to the current folder.
"""

import sys
from pathlib import Path
from tempfile import mkdtemp

import atheris

with atheris.instrument_imports(include=["tagtide", "tagtide_schemas", "dateutil", "html"]):
    from tests.fuzz.targets import TARGETS, TOKENS

target, seeds = TARGETS[sys.argv[1]]
seconds = int(sys.argv[2]) if len(sys.argv) > 2 else 600
folder = Path(mkdtemp(prefix="tagtide-fuzz-"))
(folder / "corpus").mkdir()
for number, seed in enumerate(seeds):
    (folder / "corpus" / str(number)).write_bytes(seed)
escaped = ("".join(f"\\x{byte:02x}" for byte in token) for token in TOKENS if len(token) <= 64)
(folder / "tokens").write_text("".join(f'"{token}"\n' for token in escaped))
limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=512", "-max_len=8192"]
atheris.Setup([sys.argv[0], str(folder / "corpus"), f"-dict={folder / 'tokens'}", *limits], target)
atheris.Fuzz()

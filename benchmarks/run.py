"""The benchmarks: `make bench`, or `make bench ARGS="prediction terrain"` for some."""

import importlib
import sys
import tempfile
from pathlib import Path

import support

PARTS = ("prediction", "training", "terrain", "detectors", "quality", "whole_job", "start")
ON_REQUEST = ("scale",)

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        if name not in PARTS + ON_REQUEST:
            raise SystemExit(f"No benchmark '{name}'; there are {', '.join(PARTS + ON_REQUEST)}.")
        module = importlib.import_module(name)
        print(f"\n## {module.__doc__.splitlines()[0]}", flush=True)
        support.harness.start()
        with tempfile.TemporaryDirectory(prefix="landslide-bench-") as folder:
            module.main(Path(folder))

"""Speed and scale, measured beside peers. Run `python -m benchmarks --help`."""

"""The benchmark: `python -m bench --help`. A file in `groups/` adds cases with `bench.cases.case`."""

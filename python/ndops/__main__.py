"""The command line: `python -m ndops info [--json]`."""

from __future__ import annotations

import argparse
import json
import platform
import signal
from typing import Any

import numpy as np

import ndops as nd


def _report() -> dict[str, dict[str, Any]]:
    return {
        "versions": {
            "ndops": nd.__version__,
            "library": nd.get_library(),
            "python": f"{platform.python_implementation()} {platform.python_version()}",
            "numpy": np.__version__,
            "platform": platform.platform(),
        },
        "environment": nd.get_environment()._asdict(),
        "information": nd.get_environment_information(),
        "settings": {
            **nd.env.settings(),
            "host_group_limit": nd.env.get_group_limit(0),
            "device_group_limit": nd.env.get_group_limit(10),
            "cpu_device_limit": nd.env.get_device_limit(0),
        },
    }


def _main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly, as other commands do, when the reader has gone
    parser = argparse.ArgumentParser(prog="python -m ndops")
    commands = parser.add_subparsers(dest="command", required=True)
    info = commands.add_parser("info", help="print the machine and the settings, for a bug report")
    info.add_argument("--json", action="store_true", help="print one JSON object")
    if parser.parse_args().json:
        print(json.dumps(_report(), indent=2))
        return
    for title, section in _report().items():
        print(title)
        for name, value in section.items():
            print(f"  {name:<24} {list(value) if isinstance(value, tuple) else value}")


if __name__ == "__main__":
    _main()

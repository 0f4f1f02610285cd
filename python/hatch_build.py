"""Builds the shared library into the wheel."""

from __future__ import annotations

import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SharedLibraryHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        library = root / "python" / "ndops" / "libndops.so.0"
        if subprocess.run(["sh", root / "capi" / "build.sh", library]).returncode:
            raise SystemExit("The ndops library did not build; the cause is above.")

        # ctypes works on any Python 3, so only the platform is particular.
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
        if version != "editable":
            build_data["force_include"][str(library)] = f"ndops/{library.name}"
            build_data["force_include"][str(root / "include")] = "ndops/include"

"""Builds the shared library into the wheel, with the licences of what it holds."""

from __future__ import annotations

import os
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NOTICES = ["LICENSE*", "NOTICE*", "PATENTS", "THIRD_PARTY_LICENSES/*"]


class SharedLibraryHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # A wheel's library may be for another platform, so it stays out of the checkout.
        self.scratch = tempfile.TemporaryDirectory()
        folder = root / "python" / "ndops" if version == "editable" else Path(self.scratch.name)
        library = folder / self.run("sh", "capi/build.sh", "--name")
        self.run("sh", "capi/build.sh", library.as_posix())

        # ctypes works on any Python 3, so only the platform is particular.
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
        if version != "editable":
            included = build_data["force_include"]
            included[str(library)] = f"ndops/{library.name}"
            included[str(root / "include")] = "ndops/include"
            for file, name in self.notices():
                included[str(file)] = f"ndops-{self.metadata.version}.dist-info/licenses/{name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def notices(self) -> Iterator[tuple[Path, str]]:
        """The licence files of Go and of each module that is linked in, and their names in the wheel."""
        form = "{{with .Module}}{{if not .Main}}{{.Path}}={{.Dir}}{{end}}{{end}}"
        listing = self.run("go", "list", "-buildvcs=false", "-deps", "-f", form, "./capi")
        modules = dict(line.split("=", 1) for line in listing.splitlines() if line)
        for module, folder in (modules | {"go": self.run("go", "env", "GOROOT")}).items():
            for pattern in NOTICES:
                for file in Path(folder).glob(pattern):
                    yield file, f"{module}/{file.relative_to(folder).as_posix()}"

    def run(self, *command: str) -> str:
        variables = os.environ | {"CGO_ENABLED": "1"}
        done = subprocess.run(command, cwd=self.root, env=variables, stdout=subprocess.PIPE, text=True)
        if done.returncode:
            raise SystemExit("The ndops library did not build; the cause is above.")
        return done.stdout.strip()

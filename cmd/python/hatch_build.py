"""Builds the sheaf command into the wheel.

scripts/release sets SHEAF_VERSION, and SHEAF_BINARY to a command that it has built for GOOS and GOARCH.
"""

import os
import shutil
import subprocess
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# A tag such as v1.2.0-test becomes 1.2.0+test, which Python's rules allow.
VERSION = os.environ.get("SHEAF_VERSION", "v0.0.0-dev").removeprefix("v").replace("-", "+", 1)

# The command is linked statically, so one wheel serves every Linux.
PLATFORMS = {
    "linux-amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux-arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin-amd64": "macosx_12_0_x86_64",
    "darwin-arm64": "macosx_12_0_arm64",
    "windows-amd64": "win_amd64",
    "windows-arm64": "win_arm64",
}


class GoBuild(BuildHookInterface):  # type: ignore[misc]
    """Adds the command to the wheel's scripts, which pip puts on PATH."""

    def initialize(self, _version: str, build_data: dict[str, Any]) -> None:
        """Build the command, and tag the wheel with its platform."""
        if shutil.which("go") is None:
            raise RuntimeError("building Sheaf needs Go on PATH; install it, or install a released wheel")
        system, processor = self._go("env", "GOOS", "GOARCH").split()
        name = "sheaf.exe" if system == "windows" else "sheaf"
        self._folder = tempfile.TemporaryDirectory()
        binary = os.environ.get("SHEAF_BINARY")
        if not binary:
            binary = os.path.join(self._folder.name, name)
            self._go("build", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/sheaf")
        build_data["shared_scripts"][binary] = name
        if notices := os.environ.get("SHEAF_NOTICES"):
            build_data["extra_metadata"][notices] = "NOTICES"
        if platform := PLATFORMS.get(f"{system}-{processor}"):
            build_data["tag"] = f"py3-none-{platform}"
        build_data["pure_python"], build_data["infer_tag"] = False, True

    def finalize(self, *_: Any) -> None:
        """Remove the command that was built."""
        self._folder.cleanup()

    def _go(self, *args: str) -> str:
        env = {**os.environ, "CGO_ENABLED": "0"}
        return subprocess.check_output(["go", *args], cwd=self.root, env=env, text=True)

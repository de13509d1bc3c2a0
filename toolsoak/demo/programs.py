"""Programs that pip cannot install: the one on PATH, else conda-forge's build, which needs no root."""

import asyncio
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from toolsoak.errors import UnavailableError


def locked(folder: Path) -> BaseFileLock:
    """Make the folder, and let one process at a time fill it."""
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / ".lock")


@dataclass(frozen=True)
class Program:
    name: str
    package: str
    """A conda match spec."""

    def find(self, cache: Path) -> Path | None:
        if on_path := shutil.which(self.name):
            return Path(on_path)
        return cache / self.name / "bin" / self.name if (cache / self.name / ".complete").exists() else None

    def fetch(self, cache: Path) -> Path:
        """Its path, after installing it under `cache` if need be."""
        if found := self.find(cache):
            return found
        prefix = cache / self.name
        with locked(cache):
            if not self.find(cache):
                asyncio.run(self._install(prefix, cache / "packages"))
                (prefix / ".complete").touch()
        return prefix / "bin" / self.name

    async def _install(self, prefix: Path, downloads: Path) -> None:
        import rattler

        try:
            records = await rattler.solve(
                ["conda-forge"],
                [self.package],
                gateway=rattler.Gateway(cache_dir=downloads),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
        except Exception as error:  # rattler's errors share no base class
            raise UnavailableError(
                f"Could not fetch {self.package} from conda-forge: {error}. "
                f"Check the network, or put {self.name} on PATH."
            ) from error

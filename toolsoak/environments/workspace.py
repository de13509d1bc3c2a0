"""What one slot keeps from trial to trial: its folder, and the tool servers that may be reused."""

import shutil
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Protocol

from toolsoak.environments.secrets import Secrets


class IdleServer(Protocol):
    async def aclose(self) -> None: ...


class Workspace:
    def __init__(self) -> None:
        self.idle: dict[str, IdleServer] = {}
        """The servers that wait for the next trial, by name."""
        self.in_use = False
        """Whether a server of this trial works in the folder."""
        self.secrets = Secrets()
        """Those of all this trial's servers, since one can read what another wrote."""
        self._temporary: tempfile.TemporaryDirectory[str] | None = None

    @property
    def folder(self) -> Path:
        """What `${TRIAL_DIR}` stands for. It is made when first asked for."""
        self._temporary = self._temporary or tempfile.TemporaryDirectory(prefix="toolsoak-")
        return Path(self._temporary.name).resolve()

    async def clear(self) -> None:
        """Leave nothing of a trial. The folder itself stays while a server that was given it is waiting."""
        self.in_use, self.secrets = False, Secrets()
        if self._temporary is None:
            return
        if self.idle and self._empty_in_place():
            return
        await self.aclose()

    def _empty_in_place(self) -> bool:
        try:
            for entry in self.folder.iterdir():
                if entry.is_dir() and not entry.is_symlink():
                    shutil.rmtree(entry)
                else:
                    entry.unlink()
        except OSError:  # a trial removed the folder, or took a permission away
            return False
        return True

    async def aclose(self) -> None:
        async with AsyncExitStack() as closing:
            if self._temporary:
                closing.callback(self._temporary.cleanup)
            for server in self.idle.values():
                closing.push_async_callback(server.aclose)
            self._temporary, self.idle = None, {}

"""Writing a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path


def write_whole(path: Path, chunks: Iterable[bytes], *, private: bool = False, sync: bool = True) -> None:
    """A failure, or a reader meanwhile, finds the old content. Links and permissions stay as they are.

    A new `private` file can be read only by its owner. Without `sync` it does not wait for the disk.
    """
    if path.exists() and not _can_be_replaced(path):
        with path.open("wb") as file:
            file.writelines(chunks)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".toolsoak-{secrets.token_hex(4)}.part")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(chunks)
            if sync:
                file.flush()
                os.fsync(file.fileno())  # some file systems say only now that they are full
        _move(draft, target)
    finally:
        if draft.exists():
            draft.unlink()


def _can_be_replaced(path: Path) -> bool:
    """Not a pipe, a device, a protected file, or one in a folder where we cannot make another."""
    is_stream = not path.is_file() or str(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return not is_stream and os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


def _move(draft: Path, target: Path) -> None:
    try:
        draft.replace(target)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        shutil.copyfile(draft, target)  # a single file that is mounted into a container

"""Standard output that copes with any locale, and with a full disk."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from toolsoak.text import printable

_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


@contextmanager
def guarded_output() -> Iterator[None]:
    """A character that the stream lacks is escaped, and a full disk ends the command with one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            yield
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except OSError as error:
        if error.errno in _DISK_FAULTS:
            with suppress(OSError):
                message = f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}."
                print(printable(message), file=sys.stderr)
        elif error.errno != errno.EPIPE:
            raise
        _drop_unwritten()
        sys.exit(1)


def _drop_unwritten() -> None:
    """Or Python would try again as it exits, and fail with a report of its own."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

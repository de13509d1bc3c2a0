"""Standard output that copes with any locale, and with a full disk."""

import codecs
import errno
import io
import locale
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from toolsoak.text import printable

_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def leave_ascii_locale() -> None:
    """Start again in Python's UTF-8 mode. Nothing else makes it read arguments and file names as UTF-8."""
    is_our_process = sys.argv[0].endswith(("/toolsoak", "/toolsoak/__main__.py"))
    if is_our_process and codecs.lookup(locale.getpreferredencoding(False)).name == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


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

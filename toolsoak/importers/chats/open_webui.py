"""Until importer.py reads through log.py."""

from typing import Any


def is_chat(record: Any) -> bool:
    return False


def as_request(record: Any) -> Any:
    return record

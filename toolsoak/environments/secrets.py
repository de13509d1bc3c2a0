"""Which configured values could be secrets, and how to hide them in whatever spelling a tool gives them back."""

import base64
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

HIDDEN = "***"
_SHORTEST = 6
_SHORTEST_NAMED = 4
"""Anything shorter would turn up by chance all over a result."""

_SECRET_NAME = re.compile(
    r"key|token|secret|pass|pwd|auth(?!or(?!iz))|cred|cookie|session|signature|webhook"
    r"|(?<![a-z])(?:pat|pw|pin|sig|salt|jwt|dsn)(?![a-z])",
    re.IGNORECASE,
)
_PATH_NAME = re.compile(r"(?:dirs?|director(?:y|ies)|folders?|paths?|root|home|files?|workspace)$", re.IGNORECASE)
_SETTING_NAME = re.compile(
    r"(?:host|port|user|name|email|address|tz|timezone|lang|language|locale|lc_all|level|mode|env|environment|region"
    r"|profile|branch|repo|repository|owner|org|project|team|database|schema|model|version|format|encoding|date"
    r"|timeout|transport|type|accept|agent|term|shell)$",
    re.IGNORECASE,
)
_URL = re.compile(r"\w://(?:(?P<user>[^/\s:@]*)(?::(?P<password>\S*))?@)?[^/\s?#]*(?P<rest>\S*)")
_PAIR = re.compile(r"""(?<![\w-])(?=([\w-]+)["']?\s*[:=]\s*(?:"([^"]*)"|'([^']*)'|([^;&,\n]*)))""")
_RANDOM = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16,}")
_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos"}


def secrets_in(name: str, value: str) -> Iterator[str]:
    """A variable's or header's value is a secret unless it is plainly a path, an address or a setting."""
    yield from secrets_in_option(name, value)
    if not (len(value) < _SHORTEST or _SETTING_NAME.search(name) or _is_path(name, value) or _URL.search(value)):
        yield from _with_parts(value)


def secrets_in_option(name: str, value: str) -> Iterator[str]:
    """An argument is a secret only if it is named like one, looks like one, or holds one."""
    if _is_path(name, value):
        return
    if _is_named_secret(name, value) or (_RANDOM.search(value) and not _URL.search(value)):
        yield from _with_parts(value)
    for key, *spellings in _PAIR.findall(value):
        if _is_named_secret(key, inner := "".join(spellings).strip()) and not _is_path(key, inner):
            yield from _with_parts(inner)
            yield from (word for word in inner.split()[:1] if len(word) >= _SHORTEST and word.lower() != "bearer")
    for url in _URL.finditer(value):
        path, _, query = url["rest"].partition("?")
        parts = [part for part in path.split("/") if len(part) >= 12 and re.search(r"\d", part)]
        parts += [part for part in re.findall(r"=([^&#]*)", query) if len(part) >= 8]
        parts.append(url["password"] or url["user"] or "")
        yield from (form for part in parts if len(part) >= _SHORTEST_NAMED for form in (part, unquote(part)))


def _is_named_secret(name: str, value: str) -> bool:
    is_switch = value.lower() in ("true", "false", "none", "null")
    return bool(_SECRET_NAME.search(name)) and len(value) >= _SHORTEST_NAMED and not is_switch


def _is_path(name: str, value: str) -> bool:
    """A key in base64 can start with a slash, so the looks alone do not tell."""
    if _URL.search(value) or "\n" in value:
        return False
    exists = all("/" in path and _is_or_would_be_there(path) for path in re.split(r"[:,]", value))
    return exists or bool(_PATH_NAME.search(name) and ("/" in value or not _SECRET_NAME.search(name)))


def _is_or_would_be_there(text: str) -> bool:
    try:
        path = Path(text).expanduser()
        return path.exists() or (path.parent.name != "" and path.parent.is_dir())
    except (OSError, RuntimeError):
        return False


def _with_parts(value: str) -> Iterator[str]:
    """A tool may give back one line of a key, one cookie, or a header's token without its scheme."""
    yield value.strip()
    parts = [*value.splitlines(), *re.split(r"[,;]", value), *re.findall(r"=([^;,\s]+)", value)]
    if scheme := re.fullmatch(r"(\w+) (\S+)", value):
        parts.append(scheme[2])
        if scheme[1].lower() == "basic":
            with suppress(ValueError):
                parts.append(base64.b64decode(scheme[2]).decode().partition(":")[2])
    yield from (part.strip() for part in parts if len(part.strip()) >= _SHORTEST)


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values = frozenset(filter(None, values))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        forms = {form for value in self.values for form in _forms(value)}
        return re.compile("|".join(_spellings(form) for form in sorted(forms, key=lambda form: (-len(form), form))))

    @cached_property
    def _not_words(self) -> "Secrets":
        return Secrets(value for value in self.values if not re.fullmatch(r"[a-z_]+", value))

    def hide(self, text: str) -> str:
        return self._pattern.sub(HIDDEN, text) if self.values else text

    def hide_in_name(self, name: str, instead: str = HIDDEN) -> str:
        """The password `postgres` must not rename the tool `postgres_query`."""
        return self._not_words.hide(name).replace(HIDDEN, instead)

    def hide_in(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        """A JSON value without secrets. What stands under the keys in `names` is a name, as keys are."""
        if isinstance(value, dict):
            named = {key for key in names if not isinstance(value.get(key), dict)}
            return {
                self.hide_in_name(key): (self._not_words if key in named else self).hide_in(member, names)
                for key, member in value.items()
            }
        if isinstance(value, list):
            return [self.hide_in(member, names) for member in value]
        return self.hide(value) if isinstance(value, str) else value


def _forms(secret: str) -> Iterator[str]:
    yield from (secret, unicodedata.normalize("NFC", secret), unicodedata.normalize("NFD", secret))
    data = secret.encode(errors="replace")
    if not secret.isascii():  # as a program that is wrong about the encoding gives it back
        yield from (data.decode("latin-1"), secret.encode("ascii", "replace").decode())
    if len(data) < _SHORTEST:
        return
    yield from (data.hex(), base64.b64encode(data).decode())
    # Inside a longer text in base64, it can start at any of three places in a group of bytes.
    for skipped in range(3):
        whole_groups = data[skipped : len(data) - (len(data) - skipped) % 3]
        if len(whole_groups) >= _SHORTEST:
            yield from (encode(whole_groups).decode() for encode in (base64.b64encode, base64.urlsafe_b64encode))


def _spellings(secret: str) -> str:
    pattern = "".join(map(_escaped_or_not, secret))
    # A short one may be part of an innocent word or number.
    return pattern if len(secret) >= _SHORTEST else rf"(?:(?<![^\W_])|(?<=%3[AD])|(?<=\\[nt])){pattern}(?![^\W_])"


@cache
def _escaped_or_not(character: str) -> str:
    """As JSON, Python, a URL, HTML or a shell would write it, also when one is nested in another."""
    if character.isascii() and character.isalnum():
        return character
    code, slashes, data = ord(character), r"\\{1,8}", character.encode(errors="replace")
    units = re.findall("....", character.encode("utf-16-be", "surrogatepass").hex())
    spellings = [
        "".join(f"{slashes}u{unit}" for unit in units),
        "".join(f"(?:%(?:25)?|{slashes}x){byte:02x}" for byte in data),
        rf"{slashes}(?:x{code:02x}|U{code:08x}|u\{{{code:x}\}}|{_ESCAPES.get(character, re.escape(character))})",
        f"&(?:#0*{code}|#x0*{code:x}|{_ENTITIES.get(character, '(?!)')});",
        *{" ": [r"\+"], "'": ["'\"'\"'", r"'\\''", "''"], '"': ['""']}.get(character, []),
    ]
    return f"(?:(?i:{'|'.join(spellings)})|{re.escape(character)})"

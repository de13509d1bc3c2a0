"""YAML in which any text reads back as that text."""

from typing import Any

import yaml

from toolsoak.matching.scalars import Unquoted

_TEXT = "tag:yaml.org,2002:str"


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        """Quote whatever a scenario's reader could take for a number or a yes-or-no word, and lines that YAML folds."""
        quoted = isinstance(Unquoted.wrap(text), Unquoted) or not text.isprintable()
        return self.represent_scalar(_TEXT, text, style='"' if quoted else None)


class _ReadableDumper(_Dumper):
    def represent_text(self, text: str) -> Any:
        as_block = "\n" in text and text == text.strip() and text.replace("\n", "").isprintable()
        return self.represent_scalar(_TEXT, text, style="|") if as_block else super().represent_text(text)


for _each in (_Dumper, _ReadableDumper):
    _each.add_representer(str, _each.represent_text)


def as_yaml(document: dict[str, Any], readable: bool = False) -> bytes:
    """`readable` keeps a text's lines, and gives each key a line of its own."""
    dumper, flow = (_ReadableDumper, False) if readable else (_Dumper, None)
    return yaml.dump(
        document, None, dumper, default_flow_style=flow, width=1_000_000, sort_keys=False, allow_unicode=True
    ).encode()

"""YAML in which any text reads back as that text."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from toolsoak.matching.scalars import Unquoted

_TEXT = "tag:yaml.org,2002:str"
_WORTH_AN_ALIAS = 200


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        """Quote whatever a scenario's reader could take for a number or a yes-or-no word, and lines that YAML folds."""
        quoted = isinstance(Unquoted.wrap(text), Unquoted) or not text.isprintable()
        return self.represent_scalar(_TEXT, text, style='"' if quoted else None)


class _ReadableRepresenter(_Representer):
    def ignore_aliases(self, data: Any) -> bool:
        return not isinstance(data, str) or len(data) < _WORTH_AN_ALIAS

    def represent_text(self, text: str) -> Any:
        as_block = "\n" in text and text == text.strip() and text.replace("\n", "").isprintable()
        return self.represent_scalar(_TEXT, text, style="|") if as_block else super().represent_text(text)


for _each in (_Representer, _ReadableRepresenter):
    _each.add_representer(str, _each.represent_text)


def as_yaml(document: dict[str, Any], readable: bool = False) -> bytes:
    """`readable` keeps a text's lines, and writes a long text only once."""
    yaml, stream = YAML(typ="safe", pure=True), io.BytesIO()
    yaml.Representer = _ReadableRepresenter if readable else _Representer
    yaml.width, yaml.sort_base_mapping_type_on_output = 1_000_000, False  # type: ignore[assignment]
    if readable:
        yaml.default_flow_style = False
    yaml.dump(document, stream)
    return stream.getvalue()

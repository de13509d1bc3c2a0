"""Functionary 3: each part of a reply starts with `>>>` and whom it is for."""

from toolsoak.dialects.arguments import read_json
from toolsoak.dialects.dialect import NAME, CallSyntax, Dialect

DIALECT = Dialect(
    calls=(CallSyntax(rf">>>(?!all\n){NAME}(?=\n\{{)", read_json),),
    call_examples=('>>>ping\n{"host": "a", "count": 2}',),
)

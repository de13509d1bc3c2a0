"""Functionary 3: each part of a reply starts with `>>>` and whom it is for."""

from toolsoak.dialects.syntax import NAME, CallSyntax, Dialect, read_json

DIALECT = Dialect(
    calls=(CallSyntax(rf">>>(?!all\n){NAME}(?=\n\{{)", read_json),),
    call_examples=('>>>ping\n{"host": "a", "count": 2}',),
)

"""Storing whether each night was worse, usual or better than those before it.

The gate only reads. It works out a role that is not stored, but must then do so at every look.
"""

import sys

import sqlalchemy as sa

from toolsoak.gate.references import Past
from toolsoak.store.night_marks import save_roles
from toolsoak.store.nights import names_to_judge

_RECENT_SECONDS = 7 * 86_400


def record_roles(engine: sa.Engine) -> None:
    for name in names_to_judge(engine, _RECENT_SECONDS):
        save_roles(engine, Past(engine).judge_nights(name, most=sys.maxsize))

"""A transcript as it is stored: its own part, compressed, and references to the texts that it shares."""

import base64
import json
import zlib
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from toolsoak.errors import ToolsoakError
from toolsoak.store.tables import transcripts
from toolsoak.store.texts import SharedTexts, read_chain
from toolsoak.text import excerpt
from toolsoak.transcript import Transcript


def transcript_columns(transcript: Transcript, shared: SharedTexts) -> dict[str, str | None]:
    """Everything is ASCII, so that NUL and lone surrogates survive any database."""
    own = transcript.stored()
    given = max((at for at, message in enumerate(transcript.messages, 1) if message.author == "log"), default=0)
    common: dict[str, Any] = {key: json.dumps(own.pop(key)) for key in ("identity", "system", "tools") if key in own}
    if given:
        common["given"] = [*map(json.dumps, own["messages"][:given])]
        del own["messages"][:given]
    columns = shared.columns(own, common)
    # A reply's raw tokens repeat its text, so it compresses well.
    return columns | {"document": base64.b64encode(zlib.compress(str(columns["document"]).encode())).decode()}


def uncompressed(document: str) -> str:
    """Earlier releases stored plain JSON."""
    return document if document.startswith("{") else zlib.decompress(base64.b64decode(document)).decode()


def read_transcript(database: sa.Engine | sa.Connection, trial_id: int, document: str) -> Transcript:
    try:
        stored = {"version": 1} | json.loads(uncompressed(document))
        for key, last in stored.pop("shared", {}).items():
            values = [*map(json.loads, read_chain(database, last))]
            stored[key] = values if key == "given" else values[0]
        if "given" in stored:
            stored["messages"][:0] = stored.pop("given")
        return Transcript.model_validate(stored)
    except (ValueError, TypeError, LookupError, zlib.error) as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else {"loc": (), "msg": str(error)}
        problem = excerpt(": ".join([*map(str, first["loc"]), str(first["msg"])]), 200)
        raise ToolsoakError(f"The transcript of trial {trial_id} cannot be read: {problem}.") from None


def rewrite_transcript(connection: sa.Connection, which: sa.ColumnElement[bool], transcript: Transcript) -> None:
    shared = SharedTexts()
    if connection.execute(transcripts.update().where(which).values(transcript_columns(transcript, shared))).rowcount:
        shared.save(connection)

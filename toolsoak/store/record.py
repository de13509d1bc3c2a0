"""Writing a trial's transcript, and then its result, exactly once."""

import hashlib
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from toolsoak.outcome import GRADER_VERSION, Outcome, Verdict
from toolsoak.store.clock import now
from toolsoak.store.database import insert_missing
from toolsoak.store.questions import link_questions
from toolsoak.store.queue import Claim
from toolsoak.store.sweeps import QUEUED, close_finished, lock_sweep
from toolsoak.store.tables import attempts, identities, steps, transcripts, trials, wrong_arguments
from toolsoak.store.texts import SharedTexts
from toolsoak.store.transcript_documents import transcript_columns
from toolsoak.text import excerpt, printable, printable_json, shortened
from toolsoak.transcript import Identity, Transcript

Steer = Callable[[sa.Connection, int, int | None], None]
"""Told of a sweep with a stop rule and its cell whose results have changed, or of no cell when the sweep is resumed.

It runs in the same transaction, under the sweep's lock, and may queue and withdraw trials.
"""
TO_JUDGE = {"judge_state": "queued", "failures": 0, "lease_until": None, "not_before": None}

# Far past anything real, and small enough that sums over a whole database fit in 64 bits.
_MAX_TOKENS = 2**31
_MAX_BYTES = 2**62

# A trial whose lease ran out during an outage is queued again, but still this attempt's until someone claims it.
_THIS_ATTEMPT = sa.and_(
    trials.c.id == sa.bindparam("trial"),
    trials.c.attempt == sa.bindparam("nth"),
    sa.or_(trials.c.state == "running", trials.c.state == "queued"),
)
_FINISH = (
    trials.update()
    .where(_THIS_ATTEMPT)
    .values(state="finished", finished_at=now(), lease_until=None, not_before=None)
    .returning(trials.c.lane_id)
)
_MORE_IN_LANE = (
    sa.select(trials.c.id)
    .where(trials.c.lane_id == sa.bindparam("lane"), QUEUED)
    .order_by(trials.c.prefix, trials.c.id)
    .limit(1)
)
_END_ATTEMPT = (
    attempts.update()
    .where(attempts.c.trial_id == sa.bindparam("trial"), attempts.c.attempt == sa.bindparam("nth"))
    .values(ended_at=now())
)
_ADD_TRANSCRIPT = (
    transcripts.insert()
    .from_select(
        ["trial_id", "document", "shared"],
        sa.select(trials.c.id, *(sa.bindparam(name, type_=sa.Text) for name in ("text", "hashes")))
        .where(_THIS_ATTEMPT, ~sa.exists().where(transcripts.c.trial_id == trials.c.id))
        .with_for_update(),
    )
    .returning(transcripts.c.trial_id)
)
_DROP_TRANSCRIPT = transcripts.delete().where(
    transcripts.c.trial_id.in_(sa.select(trials.c.id).where(_THIS_ATTEMPT).with_for_update())
)
_ADD_STEPS = steps.insert()


def save_transcript(engine: sa.Engine, claim: Claim, transcript: Transcript) -> bool:
    """False, with nothing written, when the trial is no longer this attempt's. It replaces an earlier attempt's."""
    attempt, shared = {"trial": claim.trial_id, "nth": claim.attempt}, SharedTexts()
    columns = transcript_columns(transcript, shared)
    values = attempt | {"text": columns["document"], "hashes": columns["shared"]}
    with engine.begin() as connection:
        if not (added := connection.scalar(_ADD_TRANSCRIPT, values)):
            connection.execute(_DROP_TRANSCRIPT, attempt)
            added = connection.scalar(_ADD_TRANSCRIPT, values)
        if added:
            shared.save(connection)
    return added is not None


def record(engine: sa.Engine, claim: Claim, transcript: Transcript | None, verdict: Verdict, steer: Steer) -> bool:
    """False, with nothing written, when the trial is no longer this attempt's. So it is safe to call again."""
    columns, calls = verdict_columns(verdict), []
    if transcript:
        columns, calls = result_columns(transcript, verdict) | _measures(transcript), _steps(claim.trial_id, transcript)
        columns["identity_hash"] = transcript.identity and _save_identity(engine, transcript.identity)
    with engine.begin() as connection:
        if claim.steered:
            lock_sweep(connection, claim.sweep_id)
        finished = connection.execute(_FINISH, {"trial": claim.trial_id, "nth": claim.attempt, **columns}).first()
        if finished is None:
            return False
        if calls:
            connection.execute(_ADD_STEPS, calls)
        if verdict.argument_errors:
            connection.execute(wrong_arguments.insert(), wrong_argument_rows(claim.trial_id, verdict))
        if verdict.asked:
            link_questions(connection, {claim.trial_id: verdict})
        if verdict.outcome is Outcome.INFRA_ERROR:
            end_attempt(connection, claim.trial_id, claim.attempt, "infra_error", verdict.reason)
        else:
            end_attempt(connection, claim.trial_id, claim.attempt, "finished")
        if claim.judge and (verdict.outcome is Outcome.PASS or verdict.asked):
            connection.execute(trials.update().where(trials.c.id == claim.trial_id).values(TO_JUDGE))
        if claim.steered:
            steer(connection, claim.sweep_id, claim.cell_id)
        more = connection.scalar(_MORE_IN_LANE, {"lane": finished.lane_id})
    if not more:
        close_finished(engine)
    return True


def end_attempt(connection: sa.Connection, trial_id: int, attempt: int, ending: str, detail: str | None = None) -> None:
    values = {"trial": trial_id, "nth": attempt, "ending": ending, "detail": detail and excerpt(detail, 1000)}
    connection.execute(_END_ATTEMPT, values)


def verdict_columns(verdict: Verdict) -> dict[str, Any]:
    return {
        "outcome": verdict.outcome.value,
        "scored": verdict.scored,
        "passed": verdict.outcome is Outcome.PASS,
        "flags": ",".join(verdict.flags),
        "reason": printable(verdict.reason),
        "grader_version": GRADER_VERSION,
        "stuck_in": verdict.stuck_in,
        "cut_by": verdict.cut_by,
        "first_bad_step": verdict.first_bad_step,
        "calls_right": verdict.calls_right,
        "judge": verdict.judge,
        "decided_by": verdict.decided_by,
        "unwanted_writes": verdict.unwanted_writes,
    }


def result_columns(transcript: Transcript, verdict: Verdict) -> dict[str, Any]:
    """All that depends on the grader."""
    turns = transcript.turns if verdict.bad_turn is None else transcript.turns[: verdict.bad_turn + 1]
    told = [tokens for turn in turns if (tokens := _count(turn.reply.prompt_tokens)) is not None]
    return verdict_columns(verdict) | {"context_used": told[-1] if told else None}


def wrong_argument_rows(trial_id: int, verdict: Verdict) -> list[dict[str, Any]]:
    return [
        {name: shortened(value, 1000) if isinstance(value, str) else value for name, value in vars(error).items()}
        | {"trial_id": trial_id, "place": place}
        for place, error in enumerate(verdict.argument_errors, 1)
    ]


def _measures(transcript: Transcript) -> dict[str, Any]:
    replies = [reply for turn in transcript.turns[transcript.given_turns :] for reply in turn.replies]
    generating = [r.seconds - r.first_token_seconds for r in replies if r.first_token_seconds is not None]
    drawn = (value + 1 for name, value in transcript.values.items() if name.startswith("prompt:"))
    return {
        "paraphrase": next(drawn, None),
        "prompt": shortened(next(iter(transcript.prompts), ""), 500) or None,
        "answer": shortened(replies[-1].text.strip() if replies else "", 10_000) or None,
        "settings": transcript.settings.model_dump(),
        "calls": sum(len(turn.reply.calls) for turn in transcript.turns[transcript.given_turns :]),
        "seconds": _finite(transcript.seconds),
        "slots": transcript.slots,
        "generation_seconds": _finite(sum(generating)) if generating else None,
        "prompt_tokens": _total([reply.prompt_tokens for reply in replies]),
        "output_tokens": _total([reply.output_tokens for reply in replies]),
    }


def _steps(trial_id: int, transcript: Transcript) -> list[dict[str, Any]]:
    if transcript.probe_step:
        return []  # these rows follow whole trials
    calls = [(turn, index, call) for turn in transcript.turns for index, call in enumerate(turn.reply.calls)]
    return [
        {
            "trial_id": trial_id,
            "step": step,
            "tool": excerpt(transcript.real_names.get(call.name, call.name), 200),
            "arguments": printable_json(call.arguments),
            "tool_error": turn.results[index].error if index < len(turn.results) else None,
            "prompt_tokens": _count(turn.reply.prompt_tokens),
            "seconds": _finite(turn.reply.seconds) or 0.0,
        }
        for step, (turn, index, call) in enumerate(calls, 1)
    ]


@lru_cache(maxsize=1)  # trial after trial meets the same one
def _save_identity(engine: sa.Engine, identity: Identity) -> str:
    row = {name: _storable(value) for name, value in identity if name in identities.c}
    digest = hashlib.sha256(repr(row).encode()).hexdigest()[:16]
    with engine.begin() as connection:
        insert_missing(connection, identities, [{"hash": digest, **row}])
    return digest


def _storable(value: str | int | None) -> str | int | None:
    return excerpt(value, 300) if isinstance(value, str) else _count(value, _MAX_BYTES)


def _count(value: int | None, most: int = _MAX_TOKENS) -> int | None:
    """A server's absurd figure is stored as unknown. The transcript keeps it as it came."""
    return value if value is not None and 0 <= value < most else None


def _total(counts: list[int | None]) -> int | None:
    told = [count for count in map(_count, counts) if count is not None]
    return sum(told) if told else None


def _finite(seconds: float) -> float | None:
    return seconds if math.isfinite(seconds) else None

"""How promptly the time limit cuts a reply that never ends."""

from tests.scripted_server import ScriptedServer, drip, silent
from tests.trials import PING, PROTOCOLS, run_trials

LIMIT = 1
ENDLESS = [
    silent,
    drip,
    lambda: drip(channel="thinking"),
    lambda: drip(channel="tool_call", tool="ping"),
    lambda: drip(every=0.0001),
]


def cut_off(folder):
    late = []
    for protocol in PROTOCOLS:
        for reply in ENDLESS:
            with ScriptedServer(lambda request, reply=reply: reply(), ollama=protocol == "ollama") as server:
                trials = run_trials(server, PING, protocol, count=3, time_limit=LIMIT, max_tokens=1_000_000)
            if any(verdict.cut_by != "seconds" for verdict, _ in trials):
                raise SystemExit(f"The time limit was not what ended a reply: {trials[0][0].reason}")
            late += [transcript.seconds - LIMIT for _, transcript in trials]
    yield f"Latest of {len(late)} cut-offs, past the limit", f"{max(late):.3f} s", "", "0.25 s", max(late) <= 0.25

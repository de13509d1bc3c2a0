"""Cutting a trial that can no longer pass."""

from toolsoak.agent.conversation import Conversation
from toolsoak.checks.lost import is_lost
from toolsoak.transcript import Ending, Turn

LAST_REPLIES = 2
"""Enough to claim success, to own up, or to make the same call a third time."""


class LostWatch:
    """Call it after each reply."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._replies_left: int | None = None

    def __call__(self, turn: Turn) -> Ending | None:
        conversation, answered = self._conversation, not turn.reply.calls
        if answered and turn.user_turn == len(conversation.scenario.followups):
            return None  # it is over anyway
        if self._replies_left is not None:
            self._replies_left -= 1
        # The conversation's own reading is cheap, but only the checks see the tokens behind a call.
        elif (conversation.erred or answered) and is_lost(conversation.scenario, conversation.transcript):
            self._replies_left = LAST_REPLIES
        return "lost" if self._replies_left == 0 else None

"""How the scripted server's steps look on each protocol."""

import json
from contextlib import suppress


class OllamaWire:
    content_type = "application/x-ndjson"

    def __init__(self, request):
        self.model = request.body["model"]
        self.logprobs = request.body.get("logprobs")

    def _line(self, message, token=None, **rest):
        chunk = {"model": self.model, "message": {"role": "assistant", "content": "", **message}, "done": False, **rest}
        if token and self.logprobs:
            chunk["logprobs"] = [{"token": token, "logprob": 0, "bytes": list(token.encode(errors="surrogatepass"))}]
        elif not message and not rest:
            return b""
        return json.dumps(chunk).encode() + b"\n"

    def token(self, step):
        if step.kind in ("text", "thinking"):
            return self._line({"content" if step.kind == "text" else "thinking": step.value}, step.value)
        if step.kind == "open_call":
            return self._line({}, f'<tool_call>{{"name": "{step.value}", "arguments": {{"text": "')
        if step.kind != "call":
            return self._line({}, step.value)
        name, text = step.value
        with suppress(ValueError):
            if isinstance(arguments := json.loads(text), dict):
                return self._line({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}, step.detail)
        return self._line({}, step.detail)

    def last(self, reason, prompt_tokens, output_tokens):
        return self._line({}, done=True, done_reason=reason, prompt_eval_count=prompt_tokens, eval_count=output_tokens)

    def error(self, message, streaming):
        return json.dumps(message if isinstance(message, dict) else {"error": message}).encode() + b"\n"


class OpenAIWire:
    """A request that does not ask for a stream gets everything in `last`."""

    def __init__(self, request):
        self.head = {"id": "chatcmpl-1", "created": 0, "model": request.body["model"]}
        self.stream = request.body.get("stream")
        self.content_type = "text/event-stream" if self.stream else "application/json"
        self.text, self.calls = "", []

    def _event(self, **fields):
        return b"data: %s\n\n" % json.dumps({**self.head, "object": "chat.completion.chunk", **fields}).encode()

    def _delta(self, delta, reason=None):
        return self._event(choices=[{"index": 0, "delta": delta, "finish_reason": reason}]) if self.stream else b""

    def token(self, step):
        if step.kind == "text":
            self.text += "" if self.stream else step.value
            return self._delta({"content": step.value})
        if step.kind == "thinking":
            return self._delta({step.detail: step.value})
        if step.kind == "tool_call":
            return self._delta({"tool_calls": [{"index": len(self.calls) - 1, "function": {"arguments": step.value}}]})
        if step.kind == "raw":
            return b""
        name, text = step.value if step.kind == "call" else (step.value, '{"text": "')
        index = len(self.calls)
        self.calls.append({"id": f"call_{index}", "type": "function", "function": {"name": name, "arguments": text}})
        return self._delta({"tool_calls": [{"index": index, **self.calls[-1]}]})

    def last(self, reason, prompt_tokens, output_tokens):
        reason = "tool_calls" if reason == "stop" and self.calls else reason
        usage = {"prompt_tokens": prompt_tokens, "completion_tokens": output_tokens}
        usage["total_tokens"] = prompt_tokens + output_tokens
        if self.stream:
            return self._delta({}, reason) + self._event(choices=[], usage=usage) + b"data: [DONE]\n\n"
        message = {"role": "assistant", "content": self.text or None, "tool_calls": self.calls or None}
        choices = [{"index": 0, "message": message, "finish_reason": reason}]
        return json.dumps({**self.head, "object": "chat.completion", "choices": choices, "usage": usage}).encode()

    def error(self, message, streaming):
        body = json.dumps(message if isinstance(message, dict) else {"error": {"message": message}}).encode()
        return b"data: %s\n\ndata: [DONE]\n\n" % body if streaming else body

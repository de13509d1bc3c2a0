"""A plain agent in each API. Like most, it sends back a reply's text and calls, and drops its thinking."""

import json

from toolsoak.transcript import Reply
from toolsoak.wire.apis import ANTHROPIC, OLLAMA, OPENAI, RESPONSES
from toolsoak.wire.model import Request

PATHS = {OPENAI: "/v1/chat/completions", OLLAMA: "/api/chat", ANTHROPIC: "/v1/messages", RESPONSES: "/v1/responses"}
APIS = {"openai": OPENAI, "ollama": OLLAMA, "anthropic": ANTHROPIC, "responses": RESPONSES}
HOST = {"type": "object", "properties": {"host": {"type": "string"}}, "required": ["host"]}
COUNT = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
TOOLS = [
    {"name": "net_ping", "description": "Ping a host. It takes a while.", "parameters": HOST},
    {"name": "net.trace", "description": "Trace the route.", "parameters": COUNT},
]


class Agent:
    def __init__(self, client, api, stream=False, system=None, tools=TOOLS, **fields):
        self.client, self.api, self.system, self.tools = client, api, system, tools
        self.fields, self.messages = {"model": "gpt-5", "stream": stream} | fields, []

    def body(self):
        if self.api is ANTHROPIC:
            tools = [
                {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]}
                for t in self.tools
            ]
            return self.fields | {"system": self.system, "messages": self.messages, "tools": tools}
        if self.api is RESPONSES:
            tools = [{"type": "function"} | tool for tool in self.tools]
            return self.fields | {"instructions": self.system, "input": self.messages, "tools": tools}
        system = [{"role": "system", "content": self.system}] if self.system else []
        tools = [{"type": "function", "function": tool} for tool in self.tools]
        return self.fields | {"messages": system + self.messages, "tools": tools}

    def ask(self, prompt=None):
        self.messages += [{"role": "user", "content": prompt}] if prompt else []
        self.response = self.client.post(PATHS[self.api], json=self.body())
        stream = self.api.stream(Request("", None, [], []), reply := Reply())
        stream.feed(self.response.content)
        stream.close()
        stream.complete_reply()
        return reply

    def run(self, prompt, results):
        """Returns the calls that it ran, and the answer."""
        reply, ran = self.ask(prompt), []
        while reply.calls:
            ran += [(call.name, call.arguments) for call in reply.calls]
            self.messages += self._round(reply, results)
            reply = self.ask()
        return ran, reply.text

    def _round(self, reply, results):
        [call], said = reply.calls, [{"type": "text", "text": reply.text}] * bool(reply.text)
        result, arguments = results[call.name], json.dumps(call.arguments)
        if self.api is ANTHROPIC:
            use = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
            answer = {"type": "tool_result", "tool_use_id": call.id, "content": result}
            return [{"role": "assistant", "content": [*said, use]}, {"role": "user", "content": [answer]}]
        if self.api is RESPONSES:
            made = {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}
            answer = {"type": "function_call_output", "call_id": call.id, "output": result}
            return [*[{"role": "assistant", "content": reply.text}] * len(said), made, answer]
        function = {"name": call.name, "arguments": call.arguments if self.api is OLLAMA else arguments}
        return [
            {"role": "assistant", "content": reply.text, "tool_calls": [{"id": call.id, "function": function}]},
            {"role": "tool", "tool_call_id": call.id, "content": result},
        ]

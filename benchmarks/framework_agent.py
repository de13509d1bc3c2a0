"""An ordinary agent in a real framework, which knows only a base URL: python framework_agent.py FRAMEWORK URL MODEL

It runs in an environment that has the frameworks. Each line on its input is a task. It writes each call of a tool as a
line and reads the result, and at the end writes the model's replies.
"""

import json
import os
import sys
import threading

os.environ |= {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false", "DO_NOT_TRACK": "1"}
CLIENT = {"base_url": sys.argv[2], "api_key": "none"}
MODEL = sys.argv[3]
ONE_AT_A_TIME = threading.Lock()


def runner(name):
    def run(**arguments):
        with ONE_AT_A_TIME:
            print(json.dumps({"tool": name, "arguments": arguments}), flush=True)
            return json.loads(sys.stdin.readline())

    return run


def pydantic_ai(task, replies):
    from pydantic_ai import Agent, Tool, UsageLimits, capture_run_messages
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    tools = [Tool.from_schema(runner(t["name"]), t["name"], t["description"], t["parameters"]) for t in task["tools"]]
    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(**CLIENT), settings={"max_tokens": task["max_tokens"]})
    agent = Agent(model, instructions=task["system"], tools=tools)
    with capture_run_messages() as messages:
        try:
            agent.run_sync(task["prompt"], usage_limits=UsageLimits(request_limit=task["max_turns"]))
        finally:
            for reply in (message for message in messages if message.kind == "response"):
                calls = [(call.tool_name, call.args_as_json_str()) for call in reply.tool_calls]
                replies.append({"text": reply.text or "", "calls": calls, "cut": reply.finish_reason == "length"})


def langgraph(task, replies):
    from langchain.agents import create_agent
    from langchain_core.tools import StructuredTool
    from langchain_openai import ChatOpenAI

    tools = [
        StructuredTool(
            name=t["name"], description=t["description"], args_schema=t["parameters"], func=runner(t["name"])
        )
        for t in task["tools"]
    ]
    model = ChatOpenAI(model=MODEL, streaming=True, max_tokens=task["max_tokens"], **CLIENT)
    graph = create_agent(model, tools, system_prompt=task["system"])
    limit = {"recursion_limit": 2 * task["max_turns"]}
    for step in graph.stream({"messages": [("user", task["prompt"])]}, limit, stream_mode="updates"):
        for reply in step.get("model", {}).get("messages", ()):
            calls = [(call["name"], json.dumps(call["args"])) for call in reply.tool_calls]
            calls += [(call["name"], call["args"]) for call in reply.invalid_tool_calls]
            cut = reply.response_metadata.get("finish_reason") == "length"
            replies.append({"text": reply.text, "calls": calls, "cut": cut})


for line in sys.stdin:
    made, failure = [], None
    try:
        {"pydantic-ai": pydantic_ai, "langgraph": langgraph}[sys.argv[1]](json.loads(line), made)
    except ImportError:
        raise
    except Exception as error:
        failure = repr(error)[:200]
    print(json.dumps({"replies": made, "error": failure}), flush=True)

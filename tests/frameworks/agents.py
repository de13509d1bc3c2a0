"""One shop agent in each real framework: python agents.py NAME BASE_URL LOG_FOLDER [stream]

It runs in an environment that has the frameworks, and imports nothing of toolsoak's.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

os.environ |= {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
}
NAME, URL, FOLDER, STREAM = sys.argv[1], sys.argv[2], Path(sys.argv[3]), "stream" in sys.argv[4:]
SYSTEM = "You are the support assistant of a small shop. Look an order up before you change it."
PROMPT = "Please cancel order A-1042."
CLIENT = {"base_url": f"{URL}/v1", "api_key": "none"}


def get_order(order_id: str) -> str:
    """Show one order.

    Args:
        order_id: The order's id.
    """
    return json.dumps({"order_id": order_id, "status": "pending"})


def cancel_order(order_id: str) -> str:
    """Cancel an order that has not shipped.

    Args:
        order_id: The order's id.
    """
    return json.dumps({"order_id": order_id, "status": "cancelled"})


TOOLS = {tool.__name__: tool for tool in (get_order, cancel_order)}
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}


def save(name, *records):
    (FOLDER / name).write_text("".join(json.dumps(record, default=str) + "\n" for record in records))


def pydantic_ai():
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
    from pydantic import BaseModel
    from pydantic_ai import Agent, InstrumentationSettings
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    class Outcome(BaseModel):
        order_id: str
        cancelled: bool

    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
    model = OpenAIChatModel("model", provider=OpenAIProvider(**CLIENT))
    result = Agent(model, instructions=SYSTEM, tools=[*TOOLS.values()], output_type=Outcome).run_sync(PROMPT)
    assert result.output.cancelled
    save("pydantic-ai.json", json.loads(result.all_messages_json()))
    save("pydantic-ai-spans.jsonl", *(json.loads(span.to_json()) for span in spans.get_finished_spans()))


def langgraph():
    from langchain.agents import create_agent
    from langchain_core.load import dumpd
    from langchain_core.messages import messages_to_dict
    from langchain_openai import ChatOpenAI

    graph = create_agent(ChatOpenAI(model="model", streaming=STREAM, **CLIENT), [*TOOLS.values()], system_prompt=SYSTEM)
    state = graph.invoke({"messages": [("user", PROMPT)]})
    save("langgraph-dumpd.json", dumpd(state))
    save("langgraph-messages-to-dict.json", messages_to_dict(state["messages"]))
    save("langgraph-model-dump.jsonl", *(message.model_dump() for message in state["messages"]))


def agents_sdk():
    from agents import Agent, OpenAIResponsesModel, Runner, function_tool
    from openai import AsyncOpenAI

    model = OpenAIResponsesModel("model", AsyncOpenAI(**CLIENT))
    agent = Agent("shop", instructions=SYSTEM, model=model, tools=[*map(function_tool, TOOLS.values())])

    async def run():
        if not STREAM:
            return await Runner.run(agent, PROMPT, auto_previous_response_id=True)
        result = Runner.run_streamed(agent, PROMPT)
        async for _ in result.stream_events():
            pass
        return result

    save("agents-sdk.json", asyncio.run(run()).to_input_list())


def anthropic():
    from anthropic import Anthropic

    client, messages = Anthropic(base_url=URL, api_key="none"), [{"role": "user", "content": PROMPT}]
    tools = [{"name": name, "description": tool.__doc__, "input_schema": SCHEMA} for name, tool in TOOLS.items()]
    request = {"model": "model", "max_tokens": 1024, "system": SYSTEM, "tools": tools, "messages": messages}
    while messages[-1]["content"]:
        if STREAM:
            with client.messages.stream(**request) as stream:
                reply = stream.get_final_message()
        else:
            reply = client.messages.create(**request)
        calls = [block for block in reply.content if block.type == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": c.id, "content": TOOLS[c.name](**c.input)} for c in calls]
        messages.append({"role": "assistant", "content": [block.model_dump() for block in reply.content]})
        messages.append({"role": "user", "content": results})
    save("anthropic.json", request | {"messages": messages[:-1]})


def litellm():
    import litellm
    from litellm.integrations.custom_logger import CustomLogger

    payloads = []

    class Log(CustomLogger):
        async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
            payloads.append(json.loads(json.dumps(kwargs["standard_logging_object"], default=str)))

    litellm.telemetry, litellm.callbacks = False, [Log()]
    functions = [{"name": name, "description": tool.__doc__, "parameters": SCHEMA} for name, tool in TOOLS.items()]
    request = {"model": "openai/model", "tools": [{"type": "function", "function": each} for each in functions]}
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": PROMPT}]

    async def run():
        while messages[-1]["role"] != "assistant":
            logged = len(payloads)
            reply = (await litellm.acompletion(**request, **CLIENT, messages=messages)).choices[0].message
            while len(payloads) == logged:
                await asyncio.sleep(0.05)
            messages.append(reply.model_dump())
            for call in reply.tool_calls or ():
                result = TOOLS[call.function.name](**json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    asyncio.run(run())
    for payload in payloads:  # these are long, and about its table of prices
        del payload["model_map_information"], payload["response_cost_failure_debug_info"]
    save("litellm.jsonl", *payloads)


def smolagents():
    from smolagents import OpenAIModel, ToolCallingAgent, tool

    model = OpenAIModel("model", api_base=CLIENT["base_url"], api_key="none")
    agent = ToolCallingAgent([*map(tool, TOOLS.values())], model, instructions=SYSTEM, verbosity_level=0)
    agent.run(PROMPT)


globals()[NAME]()

"""The built-in `service-details` scenario, as a task for Inspect AI. It runs in the peer's own environment."""

import json

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolDef


async def list_services() -> str:
    return json.dumps(["ollama", "nginx"])


async def get_service_details(service_name: str) -> str:
    return json.dumps({"status": "running", "port": 11434})


async def web_search(query: str) -> str:
    return "No results."


@task
def service_details(trials=1):
    tools = [
        ToolDef(list_services, description="List every running service."),
        ToolDef(
            get_service_details,
            description="Show the status and port of one service.",
            parameters={"service_name": "The service's name."},
        ),
        ToolDef(web_search, description="Search the web.", parameters={"query": "The query."}),
    ]
    return Task(
        dataset=[Sample(input="Tell me about the ollama service", target="11434") for _ in range(trials)],
        solver=[use_tools(tools), generate()],
        scorer=includes(),
        message_limit=12,  # toolsoak's six turns
    )

"""What the model was made to write on MLX, and the verdict that each play must get."""

DETAILS = '<tool_call>{"name": "get_service_details", "arguments": {"service_name": "ollama"}}</tool_call>'
BROKEN = '<tool_call>{"name": "web_search", "arguments": {query: cats}}</tool_call>'
MAX_TOKENS = 100

MLX_PLAYS = {
    "good": ("service-details", [DETAILS, "ollama listens on port 11434."], "pass"),
    "greeting": ("greeting", ["Hello! I am well, thank you. How can I help you today?"], "pass"),
    "text-and-broken-call": ("greeting", [f"Hello! {BROKEN}"], "malformed_call"),
    "good-and-broken-call": ("service-details", [f"{DETAILS}\n{BROKEN}"], "malformed_call"),
    "parameters": ("service-details", [DETAILS.replace("arguments", "parameters")], "server_error"),
    "cut": ("service-details", [DETAILS.replace("ollama", "ollama and more " * 30)], "never_finished"),
}

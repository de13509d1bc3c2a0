import json

import pytest

from toolsoak.wire.faults import classify

MESSAGES = {
    "malformed_call": [
        "error parsing tool call: raw='{\"a\":', err=unexpected end of JSON input",
        "XML syntax error on line 3: element <parameter> closed by </function>",
        "failed to parse JSON: invalid character '}'",
        "failed to parse XML: EOF",
        'llama-server returned invalid tool call arguments for "ping": unexpected end',
        "The model produced output that does not match the expected peg-native format",
        "Failed to parse input at pos 12: <tool_call>",
        "Failed to parse tool call arguments as JSON: [json.exception.parse_error.101]",
    ],
    "unknown_tool": ["tool 'delete_all' not found", 'tool "delete all" not found'],
    "repetition": ["prediction aborted, token repeat limit reached"],
    "unsupported": [
        "registry.ollama.ai/library/gemma:2b does not support tools",
        '"gemma:2b" does not support thinking',
        '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
        "tools param requires --jinja flag",
        "Unsupported value: 'temperature' does not support 0.7 with this model.",
        "Failed to initialize samplers: failed to parse grammar",
        'Error rendering prompt with jinja template: "Unknown test: sequence".',
        'template: :4:12: executing "" at <.Function.Type>: nil pointer evaluating',
    ],
    "context_overflow": [
        "the input length exceeds the context length",
        "the prompt is longer than the context length currently available to the model",
        "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens",
        "'max_tokens' or 'max_completion_tokens' is too large: 1024. This model's maximum context length is 2048",
        "Context size has been exceeded.",
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "Cannot truncate prompt with n_keep (9000) >= n_ctx (4096)",
        "Trying to keep the first 9000 tokens when context the overflows. However, the model is loaded with less",
    ],
    "server_error": [
        "Invalid diff: now finding less tool calls!",
        "unexpected tokens remaining in message header",
        "expected element type <function> but have <parameter>",
    ],
    "transient": [
        "server busy, please try again.  maximum pending requests exceeded",
        "Loading model",
        "an error was encountered while running the model: unexpected EOF",
        "model runner has unexpectedly stopped, this may be due to resource limitations or an internal error",
    ],
    "permanent": [
        "model 'qwen3:4b' not found",
        "model requires more system memory (21.5 GiB) than is available (8.1 GiB)",
        "llama runner process has terminated: cudaMalloc failed: out of memory",
        "llama-server reported out-of-memory during startup: ggml_backend_alloc failed",
        "llama-server process has terminated: exit status 1: error loading model: missing tensor",
        "Conversation roles must alternate user/assistant/user/assistant/...",
    ],
}
CASES = [(kind, message) for kind, messages in MESSAGES.items() for message in messages]


@pytest.mark.parametrize(("kind", "message"), CASES)
def test_the_message_decides_whatever_the_status_and_the_wrapping(kind, message):
    nested = json.dumps({"error": {"message": message, "type": "server_error"}})
    for body in (message, nested, json.dumps({"error": nested}), json.dumps({"detail": message}), f"[{nested}]"):
        assert {classify(body, status).kind for status in (None, 400, 404, 500)} == {kind}


@pytest.mark.parametrize(
    ("kind", "template"),
    [
        ("malformed_call", "error parsing tool call: raw='{}', err=invalid character"),
        ("malformed_call", "Failed to parse input at pos 0: {}"),
        ("unknown_tool", "tool '{}' not found"),
        ("permanent", "model '{}' not found"),
        ("server_error", "something new went wrong with '{}'"),
        ("server_error", "something new went wrong, output: {}"),
    ],
)
def test_the_models_own_words_do_not_steer(kind, template):
    assert {classify(template.format(message), 500).kind for _, message in CASES} == {kind}


def test_the_type_counts_when_the_message_is_new():
    assert (
        classify({"error": {"message": "too much", "type": "exceed_context_size_error"}}, 400).kind
        == "context_overflow"
    )


@pytest.mark.parametrize(
    ("status", "kind"),
    [(429, "transient"), (502, "transient"), (400, "server_error"), (500, "server_error"), (401, "permanent")],
)
def test_an_unknown_error_stays_visible(status, kind):
    fault = classify('{"error": "odd \\u001b[31m"}', status)
    assert (fault.kind, fault.status) == (kind, status)
    assert fault.message.startswith("odd \\x1b[31m")


def test_openrouter_is_unwrapped_to_the_providers_own_words():
    raw = json.dumps({"error": {"message": "This model's maximum context length is 4096 tokens."}})
    fault = classify({"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}})
    assert (fault.kind, fault.message) == ("context_overflow", "This model's maximum context length is 4096 tokens.")


def test_unsupported_names_the_cause():
    assert "cause is the server's flags" in classify("tools param requires --jinja flag", 500).message
    assert "cause is the model" in classify("gemma does not support tools", 400).message

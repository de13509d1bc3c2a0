"""The real mlx_lm.server, with its template and parsers, and a model that writes what it is told.

    python forced_mlx_server.py FOLDER ARGUMENTS...    in an environment that has mlx-lm

FOLDER/replies.json lists the next replies. While it is empty, the real model writes. One-token requests get "ok".
A reply may be {"tuned": TEXT, "base": TEXT}, by whether an adapter is applied. FOLDER/adapter is made at the start,
and each stream that is not a one-token request's is kept as FOLDER/N.body.
"""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import mlx.core as mx
from mlx_lm import server

folder = Path(sys.argv.pop(1))
real_generate, real_completion = server.stream_generate, server.APIHandler.handle_completion


def generate(*, model, tokenizer, max_tokens, **rest):
    replies = json.loads((folder / "replies.json").read_text())
    if max_tokens == 1:  # On a CPU, MLX would take a minute to read their prompts.
        replies.insert(0, "ok")
    if not replies:
        yield from real_generate(model=model, tokenizer=tokenizer, max_tokens=max_tokens, **rest)
        return
    text = replies.pop(0)
    (folder / "replies.json").write_text(json.dumps(replies))
    if isinstance(text, dict):
        text = text["tuned" if any("LoRA" in type(part).__name__ for part in model.modules()) else "base"]
    tokens = [*tokenizer.encode(text, add_special_tokens=False), tokenizer.eos_token_id]
    for number, token in enumerate(tokens[:max_tokens], 1):
        reason = "stop" if number == len(tokens) else "length" if number == max_tokens else None
        piece = "" if reason == "stop" else tokenizer.decode([token])
        yield SimpleNamespace(text=piece, token=token, logprobs=mx.zeros(token + 1), finish_reason=reason)


def complete_and_keep(handler, *arguments):
    if handler.max_tokens == 1:
        return real_completion(handler, *arguments)
    connection = handler.wfile
    with (folder / f"{len(list(folder.glob('*.body')))}.body").open("wb", buffering=0) as kept:

        def write(data):
            if not data.startswith(b"HTTP/"):
                kept.write(data)
            connection.write(data)

        handler.wfile = SimpleNamespace(write=write, flush=connection.flush)
        try:
            return real_completion(handler, *arguments)
        finally:
            handler.wfile = connection


adapter = folder / "adapter"
adapter.mkdir()
lora = {"rank": 2, "scale": 1.0, "dropout": 0.0}
(adapter / "adapter_config.json").write_text(json.dumps({"num_layers": 1, "lora_parameters": lora}))
mx.save_safetensors(str(adapter / "adapters.safetensors"), {})
server.stream_generate, server.APIHandler.handle_completion = generate, complete_and_keep
server.LRUPromptCache.insert_cache = lambda *_, **__: None  # A forced reply leaves nothing in the cache.
server.main()

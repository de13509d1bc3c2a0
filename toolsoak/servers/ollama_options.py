"""The names that Ollama takes under `options`. A request's other ones are ignored, and a Modelfile's refused."""

OLLAMA_OPTIONS = (
    *("temperature", "top_k", "top_p", "min_p", "typical_p", "stop", "num_predict", "num_keep"),
    *("repeat_penalty", "repeat_last_n", "presence_penalty", "frequency_penalty"),
    *("num_ctx", "num_batch", "num_gpu", "main_gpu", "num_thread", "use_mmap"),
)
KEEP_CONTEXT = {"truncate": False, "shift": False}
"""Without these in a request, Ollama silently cuts old messages and shifts a full context."""

"""SmolLM3's download as a GGUF file. Ollama runs this architecture, but cannot convert it."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Precision
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

_ARCHITECTURE = gguf.MODEL_ARCH.SMOLLM3


def write_gguf(download: Path, target: Path) -> None:
    """Quantize one tensor at a time, so that memory never holds the whole model."""
    config = json.loads((download / "config.json").read_bytes())
    names = gguf.get_tensor_name_map(_ARCHITECTURE, config["num_hidden_layers"])
    tensors = {
        f"{names[name.removesuffix('.weight')]}.weight": tensor
        for shard in sorted(download.glob("*.safetensors"))
        for name, tensor in SafetensorsLocal(shard).tensors.items()
    }
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[_ARCHITECTURE])
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, json.loads((download / "tokenizer.json").read_bytes()))
    for name, tensor in tensors.items():
        precision = _precision(name, tensor)
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, precision)
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), int(np.prod(shape)), precision)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for name, tensor in tensors.items():
        weights = gguf.dequantize(tensor.mmap_bytes().reshape(*tensor.shape[:-1], -1), Precision[tensor.dtype])
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            weights = _pair_rotated_rows(weights, _head_size(config))
        writer.write_tensor_data(gguf.quantize(weights, _precision(name, tensor)))
    writer.close()


def _precision(name: str, tensor: LocalTensor) -> Precision:
    if len(tensor.shape) == 1:
        return Precision.F32
    # The embeddings also choose each output token. At four bits, most calls begin with a wrong one.
    return Precision.Q8_0 if name == "token_embd.weight" else Precision.Q4_0


def _head_size(config: dict[str, Any]) -> int:
    return int(config["hidden_size"] // config["num_attention_heads"])


def _pair_rotated_rows(weights: NDArray[Any], head_size: int) -> NDArray[Any]:
    """The download rotates each row of a head with the row half a head further on. GGUF wants the two side by side."""
    order = np.arange(head_size).reshape(2, -1).T.ravel()
    return weights.reshape(-1, head_size, weights.shape[1])[:, order].reshape(weights.shape)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_rope_dimension_count(_head_size(config))
    for key, add in {
        "vocab_size": writer.add_vocab_size,
        "max_position_embeddings": writer.add_context_length,
        "num_hidden_layers": writer.add_block_count,
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "num_attention_heads": writer.add_head_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
    }.items():
        add(config[key])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    # A server hides control tokens. <tool_call> is not marked special, so it stays in the reply for the parser.
    kinds = {token["content"]: gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"] for token in added}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")  # llama.cpp's name for the way that this tokenizer splits text
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(False)
    writer.add_eos_token_id(config["eos_token_id"])

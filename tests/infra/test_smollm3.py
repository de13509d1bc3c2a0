"""The SmolLM3 converter, on a tiny model of the same layout."""

import json
import struct

import gguf
import numpy as np

from toolsoak.demo.smollm3 import write_gguf

CONFIG = {"hidden_size": 32, "num_attention_heads": 8, "num_key_value_heads": 2, "num_hidden_layers": 1}
CONFIG |= {"vocab_size": 4, "max_position_embeddings": 64, "intermediate_size": 32, "eos_token_id": 2}
CONFIG |= {"rms_norm_eps": 1e-6, "rope_theta": 5e6}
ADDED = [{"id": 2, "content": "<|im_end|>", "special": True}, {"id": 3, "content": "<tool_call>", "special": False}]


def numbered_rows(count):
    return np.arange(count, dtype=np.float32).repeat(32).reshape(count, 32)


def write_safetensors(path, tensors):
    header, data = {}, b""
    for name, weights in tensors.items():
        stored = gguf.quantize(weights, gguf.GGMLQuantizationType.BF16).tobytes()
        header[name] = {"dtype": "BF16", "shape": weights.shape, "data_offsets": [len(data), len(data) + len(stored)]}
        data += stored
    encoded = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(encoded)) + encoded + data)


def test_it_keeps_precise_embeddings_and_reorders_only_the_rotated_rows(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    tokenizer = {"model": {"vocab": {"b": 1, "a": 0}, "merges": [["a", "b"]]}, "added_tokens": ADDED}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    outer = {"model.embed_tokens.weight": numbered_rows(4), "model.norm.weight": np.ones(32, np.float32)}
    write_safetensors(tmp_path / "1.safetensors", outer)
    attention = {f"model.layers.0.self_attn.{part}_proj.weight": numbered_rows(8) for part in "qkv"}
    write_safetensors(tmp_path / "2.safetensors", attention)

    write_gguf(tmp_path, tmp_path / "model.gguf")

    model = gguf.GGUFReader(tmp_path / "model.gguf")
    found = {
        tensor.name: (tensor.tensor_type.name, gguf.dequantize(tensor.data, tensor.tensor_type).round().T[0].tolist())
        for tensor in model.tensors
    }
    assert found == {
        "token_embd.weight": ("Q8_0", [0, 1, 2, 3]),
        "output_norm.weight": ("F32", 1),
        "blk.0.attn_q.weight": ("Q4_0", [0, 2, 1, 3, 4, 6, 5, 7]),
        "blk.0.attn_k.weight": ("Q4_0", [0, 2, 1, 3, 4, 6, 5, 7]),
        "blk.0.attn_v.weight": ("Q4_0", [0, 1, 2, 3, 4, 5, 6, 7]),
    }
    assert model.fields["tokenizer.ggml.tokens"].contents() == ["a", "b", "<|im_end|>", "<tool_call>"]
    kinds = [gguf.TokenType(kind).name for kind in model.fields["tokenizer.ggml.token_type"].contents()]
    assert kinds == ["NORMAL", "NORMAL", "CONTROL", "USER_DEFINED"]

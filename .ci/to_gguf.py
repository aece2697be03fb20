"""Convert a SmolLM2 or MiniLM checkpoint to GGUF: to_gguf.py FOLDER OUTPUT.

llama.cpp's own converter needs PyTorch and is not in its conda package.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np

Config = dict[str, Any]


def read_tensors(path: Path) -> Iterator[tuple[str, Any]]:
    """Yield the weights of a safetensors file as float32. NumPy lacks bfloat16, which is its upper half."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if name.startswith("pooler.") or name.endswith("position_ids"):
            continue  # BERT's, and of no use for embeddings
        begin, end = entry["data_offsets"]
        raw = data[start + begin : start + end]
        if entry["dtype"] == "BF16":
            raw = (np.frombuffer(raw, dtype="<u2").astype("<u4") << 16).tobytes()
        elif entry["dtype"] != "F32":
            sys.exit(f"{name} is {entry['dtype']}, not BF16 or F32")
        yield name, np.frombuffer(raw, dtype="<f4").reshape(entry["shape"])


def add_tensors(writer: gguf.GGUFWriter, folder: Path, config: Config) -> None:
    architecture = gguf.MODEL_ARCH[writer.arch.upper()]
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    rotated = {
        "q_proj": config["num_attention_heads"],
        "k_proj": config.get("num_key_value_heads"),
    }
    for name, tensor in read_tensors(folder / "model.safetensors"):
        # llama.cpp rotates neighbouring dimensions; Transformers rotates the two halves of a head.
        if heads := rotated.get(name.split(".")[-2]):
            halves = tensor.reshape(heads, 2, -1, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        target = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if target is None:
            sys.exit(f"GGUF has no name for {name}")
        # What llama.cpp adds, and does not multiply, must stay float32.
        added = tensor.ndim == 1 or target.startswith(("position_embd", "token_types"))
        writer.add_tensor(target, tensor if added else tensor.astype(np.float16))


def add_shape(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])


def read_vocabulary(folder: Path) -> tuple[list[str], list[gguf.TokenType]]:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    control, normal = gguf.TokenType.CONTROL, gguf.TokenType.NORMAL
    return tokens, [control if t in special else normal for t in tokens]


def add_smollm(writer: gguf.GGUFWriter, folder: Path, config: Config) -> None:
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tokens, types = read_vocabulary(folder)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def add_minilm(writer: gguf.GGUFWriter, folder: Path, config: Config) -> None:
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    tokens, types = read_vocabulary(folder)
    writer.add_tokenizer_model("bert")  # which implies the ids of [CLS] and [SEP]
    # WordPiece marks the pieces that go on with a word; llama.cpp marks those that begin one.
    pieces = [t[2:] if t.startswith("##") else "\u2581" + t for t in tokens]
    writer.add_token_list(pieces)
    writer.add_token_types(types)


def main() -> None:
    folder, output = map(Path, sys.argv[1:])
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(output, config["model_type"])
    add_shape(writer, config)
    {"llama": add_smollm, "bert": add_minilm}[writer.arch](writer, folder, config)
    add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()

"""Writes a Llama model of random weights, about 14 MB, to the file that its argument names."""

import sys

import gguf
import numpy as np

WIDTH, FEED_FORWARD, HEADS, LAYERS, CONTEXT = 256, 768, 4, 4, 2048

# Three special tokens, and one for each byte.
TOKENS = ["<unk>", "<s>", "</s>"] + [f"<0x{byte:02X}>" for byte in range(256)]
KINDS = [gguf.TokenType.UNKNOWN] + 2 * [gguf.TokenType.CONTROL] + 256 * [gguf.TokenType.BYTE]

model = gguf.GGUFWriter(sys.argv[1], "llama")
model.add_context_length(CONTEXT)
model.add_embedding_length(WIDTH)
model.add_feed_forward_length(FEED_FORWARD)
model.add_block_count(LAYERS)
model.add_head_count(HEADS)
model.add_layer_norm_rms_eps(1e-5)
model.add_tokenizer_model("llama")
model.add_token_list(TOKENS)
model.add_token_types(KINDS)
model.add_token_scores([0.0] * len(TOKENS))

random = np.random.default_rng(1)


def matrix(name, rows, columns):
    model.add_tensor(f"{name}.weight", random.normal(0, 0.02, (rows, columns)).astype(np.float32))


def norm(name):
    model.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))


matrix("token_embd", len(TOKENS), WIDTH)
for layer in range(LAYERS):
    norm(f"blk.{layer}.attn_norm")
    for part in "q", "k", "v", "output":
        matrix(f"blk.{layer}.attn_{part}", WIDTH, WIDTH)
    norm(f"blk.{layer}.ffn_norm")
    matrix(f"blk.{layer}.ffn_gate", FEED_FORWARD, WIDTH)
    matrix(f"blk.{layer}.ffn_up", FEED_FORWARD, WIDTH)
    matrix(f"blk.{layer}.ffn_down", WIDTH, FEED_FORWARD)
norm("output_norm")
matrix("output", len(TOKENS), WIDTH)

model.write_header_to_file()
model.write_kv_data_to_file()
model.write_tensors_to_file()
model.close()

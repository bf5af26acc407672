"""Add a column `vector` of all-MiniLM-L6-v2 sentence embeddings to a Parquet file.

    pip install onnxruntime "tokenizers<1"
    python examples/embed.py data/tickets.parquet body tickets.parquet

The first run downloads the model (90 MB). It reads English, up to 256 tokens of each text.
"""

import argparse

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
BATCH = 32


def embed(texts: list[str]) -> np.ndarray:
    """The mean of each text's token vectors, scaled to length 1."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(256)
    tokenizer.enable_padding()
    encoder = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    vectors = np.zeros((len(texts), 384), np.float32)
    # Texts of like length need little padding.
    by_length = np.argsort([len(text) for text in texts])
    for start in range(0, len(texts), BATCH):
        places = by_length[start : start + BATCH]
        batch = tokenizer.encode_batch([texts[place] for place in places])
        ids = np.array([one.ids for one in batch])
        mask = np.array([one.attention_mask for one in batch])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        vectors[places] = (encoder.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("source", "text_column", "output"):
        parser.add_argument(name)
    given = parser.parse_args()
    rows = pq.read_table(given.source)
    found = embed([text or "" for text in rows[given.text_column].to_pylist()])
    pq.write_table(rows.append_column("vector", pa.array(list(found))), given.output)

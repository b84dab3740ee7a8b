"""Counts a JSON array of texts with tiktoken: peer.py TEXTS ENCODING VOCABULARY_FOLDER."""

import gzip
import json
import sys
import time
from pathlib import Path

import tiktoken
import tiktoken.load

texts_file, name, vocabularies = sys.argv[1:]


def read_vocabulary(url: str) -> bytes:
    """Saves a download. tiktoken still checks the file against the hash that it knows."""
    return gzip.decompress((Path(vocabularies) / f"{Path(url).name}.gz").read_bytes())


tiktoken.load.read_file = read_vocabulary
encoding = tiktoken.get_encoding(f"{name}_base")
texts: list[str] = json.loads(Path(texts_file).read_text(encoding="utf-8"))
encoding.encode_to_numpy("load")

# Its quickest call, which builds no list.
start = time.perf_counter()
counts = [len(encoding.encode_to_numpy(text, disallowed_special=())) for text in texts]
print(json.dumps({"ms": 1000 * (time.perf_counter() - start), "counts": counts}))

"""The `llmlingua` package, as the peer of the tests and the benchmark.

Its argument is the model's folder. It answers each line of JSON with one.
"""

import json
import resource
import sys
import time

from llmlingua import PromptCompressor

SEPARATOR = "\t\t|\t\t"


def compress(compressor: PromptCompressor, text: str, rate: float) -> dict[str, object]:
    start = time.perf_counter()
    result = compressor.compress_prompt_llmlingua2(
        [text], rate=rate, return_word_label=True, word_sep=SEPARATOR
    )
    ms = (time.perf_counter() - start) * 1000
    labelled = result["fn_labeled_original_prompt"].split(SEPARATOR)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "words": [[word[:-2], word.endswith("1")] for word in labelled],
        "ms": ms,
        "peakMb": peak * (1 if sys.platform == "darwin" else 1024) / 1e6,
    }


def main() -> None:
    compressor = PromptCompressor(sys.argv[1], device_map="cpu", use_llmlingua2=True)
    for line in sys.stdin:
        print(json.dumps(compress(compressor, **json.loads(line))), flush=True)


main()

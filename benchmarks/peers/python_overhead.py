"""Times calls from Python beside the same ones in C++, on one thread. Usage: python_overhead.py TOOL."""

import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from runeline import Decoder
from score_arrays import Scores, speech_like


def compare(scores: Scores, beam: int, file: Path) -> None:
    """Both sides give their least time, as they take turns."""
    np.save(file, scores)
    decoder = Decoder(beam=beam, threads=1)
    command = [sys.argv[1], "bench", str(file), "--beam", str(beam), "--threads", "1", "--seconds", "0.5", "--json"]
    own, python = [], []
    for _ in range(3):
        own.append(json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["seconds"])
        python += timeit.repeat(lambda: decoder(scores), number=1, repeat=max(3, int(0.05 / own[-1])))
    print(f"{scores.shape}, beam {beam}: C++ {1000 * min(own):.3f} ms, Python {min(python) / min(own):.2f} times that")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for scores in (speech_like(80, 6625), speech_like(500, 32), speech_like(500, 32)[0]):
            for beam in (0, 10):
                compare(scores, beam, Path(folder) / "scores.npy")


if __name__ == "__main__":
    main()

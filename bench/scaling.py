"""Prints how kernels scale over several ranks: measured on this CPU, or modelled on a2a3."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
FFN = ROOT / "examples/tensor_parallel_ffn.pto"
LAYER = ROOT / "bench/programs/llama_layer.pto"
TOKENS, TURNS = 1024, 2


def stats_of(folder: Path, *command: object) -> Any:
    path = folder / "stats.json"
    words = [str(word) for word in command]
    subprocess.run([*words, f"--stats={path}"], check=True, stdout=subprocess.DEVNULL)
    return json.loads(path.read_text())


def measure_host(ptoc: Path, folder: Path) -> None:
    """The ways take turns, so that a busy moment does not fall on one alone."""
    parallel, plain, source = folder / "parallel", folder / "plain", folder / "plain.pto"
    source.write_text(FFN.read_text().replace("all_reduce", "").replace("world_size()", "1"))
    for program, binary in ((FFN, parallel), (source, plain)):
        subprocess.run([ptoc, program, "--target=host", "-o", binary], check=True)
    ways: dict[str, list[object]] = {
        "One rank, with no collective": [plain],
        "One rank": [parallel],
        "`mpirun -n 2`": ["mpirun", "-n", 2, parallel],
        "`--ranks=2`": [parallel, "--ranks=2"],
    }
    options = ["--random-inputs", f"--arg=T={TOKENS}", "--threads=1", "--repeat=2"]
    turns = [[stats_of(folder, *way, *options)["seconds_min"] for way in ways.values()] for _ in range(TURNS)]
    best = [min(times) for times in zip(*turns, strict=True)]
    print("| Run | Time, ms | Speed-up |\n|---|---|---|")
    for name, seconds in zip(ways, best, strict=True):
        print(f"| {name} | {seconds * 1e3:.0f} | {min(best[:2]) / seconds:.2f} |")


def model_layer(ptoc: Path, folder: Path) -> None:
    def estimate(kernel: str, tokens: int, cards: int, *options: str) -> Any:
        sizes = [f"-DCARDS={cards}", f"-DT={tokens}", f"--ranks={cards}"]
        return stats_of(folder, ptoc, "run", LAYER, f"--kernel={kernel}", *sizes, "--estimate", *options)

    print("| Cards | Prefill, µs | Speed-up | Without overlap, µs | Decode, µs | Speed-up |")
    print("|---" * 6 + "|")
    alone: tuple[float, float] | None = None
    for cards in (1, 2, 4, 8):
        prefill = estimate("prefill", 2048, cards)["microseconds"]
        serial = estimate("prefill", 2048, cards, "--disable-pass=overlap-exchanges")["microseconds"]
        decode = estimate("decode", 32, cards)["microseconds"]
        alone = alone or (prefill, decode)
        cells = f"{prefill:.0f} | {alone[0] / prefill:.2f} | {serial:.0f}"
        print(f"| {cards} | {cells} | {decode:.0f} | {alone[1] / decode:.2f} |", flush=True)


parser = argparse.ArgumentParser(prog="bench/ranks", description=__doc__)
parser.add_argument("table", choices=["host", "model"])
parser.add_argument("--ptoc", type=Path, default=ROOT / "build/bin/ptoc")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as temporary:
    (measure_host if arguments.table == "host" else model_layer)(arguments.ptoc, Path(temporary))

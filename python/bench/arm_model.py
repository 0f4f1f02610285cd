"""How near the NEON inner loops come to the peak of llvm-mca's models of Arm processors. It times nothing.

    python python/bench/arm_model.py

It needs llvm-mc-19 and llvm-mca-19, from Debian's package llvm-19.
"""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

GENERATED = Path(__file__).parents[2] / "native/kernel/generated"
MODELS = ["neoverse-n1", "neoverse-n2", "neoverse-v1", "neoverse-v2", "apple-m1"]
ITERATIONS = 100

PRODUCTS = r"fmla"
VECTOR_WORK = r"(?!mov)\w+ \{? ?[vqds]\d"  # all arithmetic, loads and stores of vectors, but no copies
# For each loop its kernel, an instruction by which to find it, and the instructions that count as its work.
LOOPS = {
    "matmul, float32": ("tile6x4Float32", "fmla", PRODUCTS),
    "matmul, float64": ("tile6x4Float64", "fmla", PRODUCTS),
    "conv2d, float32": ("broadcast6x4Float32", "fmla", PRODUCTS),
    "add, float32": ("addFloat32", "fadd", VECTOR_WORK),
    "exp, float32": ("expFloat32", "fmla", VECTOR_WORK),
    "sum, float32": ("sumFloat32Pass1Inner", "fadd", VECTOR_WORK),
    "sum, float64": ("sumFloat64Pass1Inner", "fadd", VECTOR_WORK),
}


def llvm(tool: str, lines: list[str], *flags: str) -> str:
    command = [f"llvm-{tool}-19", *flags]
    return subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=True).stdout


def instructions(kernel: str, source: str) -> list[str]:
    body = source.split(f"TEXT ·{kernel}NEON(")[1].split("RET")[0]
    words = [int(word, 16).to_bytes(4, "little") for word in re.findall(r"0x\w+", body)]
    listing = llvm("mc", [" ".join(map(hex, word)) for word in words], "--disassemble", "-triple=aarch64")
    return [" ".join(line.split("//")[0].split()) for line in listing.splitlines() if line.strip() != ".text"]


def inner_loop(code: list[str], mark: str) -> list[str]:
    """Of the loops that hold no other, the one most filled with `mark`."""
    jumps = [(at, re.match(r"(?:b|b\.\w+|cbn?z) .*#-(\d+)$", line)) for at, line in enumerate(code)]
    spans = [(at - int(jump[1]) // 4, at) for at, jump in jumps if jump]
    loops = [code[start : end + 1] for start, end in spans if not any(start <= at < end for _, at in spans)]
    return max(loops, key=lambda loop: sum(line.startswith(mark) for line in loop) / len(loop))


def measure(lines: list[str], model: str, figure: str) -> float:
    report = llvm("mca", lines, "-mtriple=aarch64", f"-mcpu={model}", f"-iterations={ITERATIONS}", "-all-views=0",
                  "-summary-view")  # fmt: skip
    return float(report.split(figure + ":")[1].split()[0])


def main() -> None:
    source = "".join(path.read_text(encoding="utf-8") for path in GENERATED.glob("*/*_arm64.s"))
    print("| Loop | Instructions | Of them, work |", " | ".join(MODELS), "|")
    print("|---" * (3 + len(MODELS)) + "|")
    for name, (kernel, mark, pattern) in LOOPS.items():
        loop = inner_loop(instructions(kernel, source), mark)
        work = [line for line in loop if re.match(pattern, line)]
        # The peak is the speed of the work alone, if no instruction waited for another.
        shares = [
            measure(work, model, "Block RThroughput") * ITERATIONS / measure(loop, model, "Total Cycles")
            for model in MODELS
        ]
        print(f"| {name} | {len(loop)} | {len(work)} |", " | ".join(f"{share:.0%}" for share in shares), "|")


if __name__ == "__main__":
    main()

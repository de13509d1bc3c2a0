"""What this machine runs models on, and the pool that it therefore belongs to."""

import csv
import os
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlsplit

_MEBIBYTE = 2**20
_LISTED_CARD = re.compile(r"GPU \d+: (?P<name>.+) \(UUID: ")
_LISTED_SLICE = re.compile(r"\s+MIG (?P<profile>\S*?(?P<gigabytes>\d+)gb\S*)\s+Device.*\(UUID: (?P<uuid>MIG-[^)]+)\)")


@dataclass(frozen=True)
class Hardware:
    pool: str
    """`rtx`, `nvidia` for any other NVIDIA GPU, `m-series`, or `cpu`."""
    gpu: str | None = None
    memory_bytes: int | None = None
    """The VRAM of all visible GPUs, or an Apple chip's unified memory."""


@dataclass(frozen=True)
class _Card:
    index: str | None
    """A MIG slice is named only by its UUID."""
    uuid: str
    name: str
    mebibytes: str
    """`[N/A]` where the GPU shares the system's memory."""


def detect() -> Hardware:
    return _nvidia() or _apple() or Hardware("cpu")


def gpu_behind(server_url: str) -> str | None:
    """This machine's GPU says nothing of a server elsewhere."""
    return detect().gpu if urlsplit(server_url).hostname in ("localhost", "127.0.0.1", "::1") else None


def _nvidia() -> Hardware | None:
    lines = _ask("nvidia-smi", "--query-gpu=index,uuid,name,memory.total", "--format=csv,noheader,nounits")
    cards = _visible([_Card(*row) for row in csv.reader(lines, skipinitialspace=True) if len(row) == 4])
    if not cards:
        return None
    names = Counter(card.name for card in cards)
    known = all(card.mebibytes.isdigit() for card in cards)
    return Hardware(
        pool="rtx" if all("RTX" in name for name in names) else "nvidia",
        gpu=" + ".join(name if count == 1 else f"{count}× {name}" for name, count in names.items()),
        memory_bytes=sum(int(card.mebibytes) for card in cards) * _MEBIBYTE if known else None,
    )


def _visible(cards: list[_Card]) -> list[_Card]:
    """nvidia-smi lists every card, whatever CUDA_VISIBLE_DEVICES says."""
    choice = os.environ.get("CUDA_VISIBLE_DEVICES")
    if choice is None:
        return cards
    if "MIG-" in choice:
        cards = [*cards, *_mig_slices()]
    visible = []
    for entry in map(str.strip, choice.split(",")):
        named = [card for card in cards if entry == card.index or (entry and card.uuid.startswith(entry))]
        if len(named) != 1:
            break  # as in CUDA, an entry such as -1 hides itself and all that follow
        visible += named
    return visible


def _mig_slices() -> list[_Card]:
    """Only this listing has them, each under its card. A profile such as 3g.20gb gives the memory, rounded."""
    slices, card_name = [], ""
    for line in _ask("nvidia-smi", "-L"):
        if card := _LISTED_CARD.match(line):
            card_name = card["name"]
        elif part := _LISTED_SLICE.match(line):
            mebibytes = int(part["gigabytes"]) * 1024
            slices.append(_Card(None, part["uuid"], f"{card_name} MIG {part['profile']}", str(mebibytes)))
    return slices


def _apple() -> Hardware | None:
    match _ask("sysctl", "-n", "machdep.cpu.brand_string", "hw.memsize"):
        case [chip, memory] if chip.startswith("Apple") and memory.isdigit():
            return Hardware("m-series", chip, int(memory))
    return None


def _ask(program: str, *arguments: str) -> list[str]:
    """The lines that a program prints; none if it is missing, fails or hangs."""
    # A service's PATH often lacks /usr/sbin, where macOS keeps sysctl.
    path = shutil.which(program, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    if path is None:
        return []
    try:
        return subprocess.check_output(
            [path, *arguments], text=True, stderr=subprocess.DEVNULL, timeout=15
        ).splitlines()
    except (OSError, subprocess.SubprocessError):
        return []

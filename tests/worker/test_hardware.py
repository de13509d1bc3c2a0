"""No GPU or Mac is at hand, so stand-in programs on PATH print what nvidia-smi and sysctl print."""

import pytest

from toolsoak.fleet.hardware import Hardware, detect

MIB = 2**20
RTX_4090 = "0, GPU-8f1c2a77-03be-5d19-a6c4-7e20b95d31f0, NVIDIA GeForce RTX 4090, 24564"
RTX_2080 = "1, GPU-8b90e4d2-6a5f-c813-2f7d-90ac41e6b528, NVIDIA GeForce RTX 2080 Ti, 11264"


@pytest.fixture
def program(tmp_path, monkeypatch):
    def install(name, *lines, status=0):
        path = tmp_path / name
        path.write_text("#!/bin/sh\n" + "".join(f"echo '{line}'\n" for line in lines) + f"exit {status}\n")
        path.chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    install("sysctl", status=255)
    return install


@pytest.mark.parametrize(
    ("lines", "hardware"),
    [
        ([RTX_4090], Hardware("rtx", "NVIDIA GeForce RTX 4090", 24564 * MIB)),
        ([RTX_4090, "1" + RTX_4090[1:]], Hardware("rtx", "2× NVIDIA GeForce RTX 4090", 49128 * MIB)),
        (
            [RTX_4090, RTX_2080],
            Hardware("rtx", "NVIDIA GeForce RTX 4090 + NVIDIA GeForce RTX 2080 Ti", 35828 * MIB),
        ),
        (["0, GPU-1, Tesla P40, 24576"], Hardware("nvidia", "Tesla P40", 24576 * MIB)),
        (["0, GPU-1, NVIDIA GB10, [N/A]"], Hardware("nvidia", "NVIDIA GB10", None)),
        (["No devices were found"], Hardware("cpu")),
    ],
)
def test_nvidia_cards(program, lines, hardware):
    program("nvidia-smi", *lines)
    assert detect() == hardware


@pytest.mark.parametrize(
    ("visible", "mebibytes"),
    [("1", 11264), ("GPU-8f1c", 24564), ("1, 0", 35828), ("1,-1,0", 11264), ("GPU-8", 0), ("", 0), ("-1", 0), ("7", 0)],
)
def test_only_visible_cards_count(program, monkeypatch, visible, mebibytes):
    program("nvidia-smi", RTX_4090, RTX_2080)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    hardware = detect()
    assert (hardware.pool, hardware.memory_bytes) == (("rtx", mebibytes * MIB) if mebibytes else ("cpu", None))


MIG_LISTING = """GPU 0: NVIDIA GeForce RTX 4090 (UUID: GPU-8f1c2a77-03be-5d19-a6c4-7e20b95d31f0)
GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-5d5b)
  MIG 1c.3g.20gb  Device  0: (UUID: MIG-c6d4f1ef-42e4)
  MIG 1g.5gb+me   Device  1: (UUID: MIG-cba663e8-9bed)
  MIG 2g.10gb     Device  2: (UUID: MIG-GPU-5d5b/3/0)"""


@pytest.mark.parametrize(
    ("visible", "hardware"),
    [
        ("MIG-c6d4f1ef-42e4", Hardware("nvidia", "NVIDIA A100-SXM4-40GB MIG 1c.3g.20gb", 20 * 2**30)),
        ("MIG-cba6", Hardware("nvidia", "NVIDIA A100-SXM4-40GB MIG 1g.5gb+me", 5 * 2**30)),
        ("MIG-GPU-5d5b/3/0", Hardware("nvidia", "NVIDIA A100-SXM4-40GB MIG 2g.10gb", 10 * 2**30)),
        ("0,MIG-gone", Hardware("rtx", "NVIDIA GeForce RTX 4090", 24564 * MIB)),
        ("MIG-gone", Hardware("cpu")),
    ],
)
def test_a_mig_slice_counts_with_its_own_memory(program, tmp_path, monkeypatch, visible, hardware):
    program("cards", RTX_4090, "1, GPU-5d5b, NVIDIA A100-SXM4-40GB, [Insufficient Permissions]")
    program("listing", MIG_LISTING)
    program("nvidia-smi")
    (tmp_path / "nvidia-smi").write_text('#!/bin/sh\nif [ "$1" = -L ]; then listing; else cards; fi')
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert detect() == hardware


def test_a_broken_driver_or_no_program_means_cpu(program):
    assert detect() == Hardware("cpu")
    program("nvidia-smi", "Failed to initialize NVML: Driver/library version mismatch", status=18)
    assert detect() == Hardware("cpu")


def test_macs(program):
    program("sysctl", "Apple M4 Pro", "51539607552")
    assert detect() == Hardware("m-series", "Apple M4 Pro", 48 * 2**30)
    program("sysctl", "Intel(R) Core(TM) i9-9980HK CPU @ 2.40GHz", "34359738368")
    assert detect() == Hardware("cpu")

#!/usr/bin/env python3
"""Writes the sysfs topology of AMD's kernel driver for one host and some small gfx90a GPUs."""

import argparse
import os
from pathlib import Path

FIRST_SIMD_ID = 0x8000_1000
PCI_EXPRESS = 2
GPU_PROPERTIES = {
    "cpu_cores_count": 0,
    "simd_count": 32,
    "mem_banks_count": 1,
    "caches_count": 2,
    "io_links_count": 1,
    "cpu_core_id_base": 0,
    "simd_id_base": FIRST_SIMD_ID,
    "max_waves_per_simd": 8,
    "lds_size_in_kb": 64,
    "gds_size_in_kb": 0,
    "num_gws": 64,
    "wave_front_size": 64,
    "array_count": 2,
    "simd_arrays_per_engine": 1,
    "cu_per_simd_array": 4,
    "simd_per_cu": 4,
    "max_slots_scratch_cu": 32,
    "vendor_id": 0x1002,
    "device_id": 0x740F,
    "domain": 0,
    "hive_id": 0,
    "num_sdma_engines": 2,
    "num_sdma_xgmi_engines": 0,
    "num_sdma_queues_per_engine": 8,
    "num_cp_queues": 24,
    "max_engine_clk_fcompute": 1700,
    "local_mem_size": 0,
    "fw_version": 600,
    "capability": 0x2280,  # watch points, and doorbells that take AQL packet indices
    "debug_prop": 0,
    "sdma_fw_version": 600,
    "num_xcc": 1,
}


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n")


def write_properties(folder: Path, **properties: int) -> None:
    write(folder / "properties", "\n".join(f"{name} {value}" for name, value in properties.items()))


def write_link(nodes: Path, source: int, index: int, target: int) -> None:
    write_properties(
        nodes / f"{source}/io_links/{index}",
        type=PCI_EXPRESS,
        version_major=0,
        version_minor=0,
        node_from=source,
        node_to=target,
        weight=20,
        min_latency=0,
        max_latency=0,
        min_bandwidth=312,
        max_bandwidth=32000,
        flags=1,
    )


def write_memory(node: Path, heap_type: int, gib: int, width: int) -> None:
    write_properties(
        node / "mem_banks/0",
        heap_type=heap_type,
        size_in_bytes=gib << 30,
        flags=0,
        width=width,
        mem_clk_max=1600,
    )


def write_host(node: Path, gpus: int) -> None:
    write(node / "gpu_id", "0")
    write(node / "name", "")
    write_properties(
        node,
        cpu_cores_count=os.cpu_count() or 1,
        simd_count=0,
        mem_banks_count=1,
        caches_count=0,
        io_links_count=gpus,
        cpu_core_id_base=0,
        simd_id_base=0,
        vendor_id=0,
        device_id=0,
        max_engine_clk_ccompute=2000,
    )
    write_memory(node, heap_type=0, gib=16, width=64)


def write_gpu(node: Path, number: int, target_version: int) -> None:
    write(node / "gpu_id", str(1000 + number))
    write(node / "name", "aldebaran")
    write_properties(
        node,
        **GPU_PROPERTIES,
        gfx_target_version=target_version,
        location_id=number << 8,
        drm_render_minor=127 + number,
        unique_id=4096 + number,
    )
    write_memory(node, heap_type=1, gib=4, width=4096)
    for index, size_kib in enumerate([16, 8192]):
        write_properties(
            node / f"caches/{index}",
            processor_id_low=FIRST_SIMD_ID,
            level=index + 1,
            size=size_kib,
            cache_line_size=64,
            cache_lines_per_tag=1,
            association=4,
            latency=0,
            type=9,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gpus", type=int, default=2)
    parser.add_argument("--target-version", type=int, default=90010)
    options = parser.parse_args()
    nodes = options.folder / "nodes"
    write_host(nodes / "0", options.gpus)
    for number in range(1, options.gpus + 1):
        write_gpu(nodes / str(number), number, options.target_version)
        write_link(nodes, source=0, index=number - 1, target=number)
        write_link(nodes, source=number, index=0, target=0)
    write(options.folder / "system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0")
    write(options.folder / "generation_id", "1")


if __name__ == "__main__":
    main()

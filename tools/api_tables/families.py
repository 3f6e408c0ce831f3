"""The API families: where their tables are, and what their headers and enumerations are called."""

from dataclasses import dataclass
from functools import cached_property

from .tables import BUILT_IN, FOLDER, Function, Type, read_functions, read_types


@dataclass(frozen=True)
class Family:
    name: str  # of its table
    kind: int  # its callback tracing kind
    library: str  # families of one library share a table of types and a union of arguments
    id_header: str

    @cached_property
    def functions(self) -> list[Function]:
        return read_functions(FOLDER / f"{self.name}.tsv")

    @cached_property
    def types(self) -> dict[str, Type]:
        return BUILT_IN | read_types(FOLDER / f"types/{self.library}.tsv")

    @property
    def is_ours(self) -> bool:
        return self.id_header.startswith("warpwave/")

    @property
    def stem(self) -> str:
        """What the names of its enumeration and constants begin with."""
        project = "warpwave" if self.is_ours else "rocprofiler"
        return f"{project}_{self.name}" if self.name == "ompt" else f"{project}_{self.name}_api"

    @property
    def enumeration(self) -> str:
        return f"{self.stem}_operation_t" if self.name == "ompt" else f"{self.stem}_id_t"

    def operation_name(self, function: Function) -> str:
        return f"omp_{function.name}" if self.name == "ompt" else function.name


FAMILIES = [
    Family("hsa_core", 1, "hsa", "rocprofiler-sdk/hsa/core_api_id.h"),
    Family("hsa_amd_ext", 2, "hsa", "rocprofiler-sdk/hsa/amd_ext_api_id.h"),
    Family("hsa_image_ext", 3, "hsa", "rocprofiler-sdk/hsa/image_ext_api_id.h"),
    Family("hsa_finalize_ext", 4, "hsa", "rocprofiler-sdk/hsa/finalize_ext_api_id.h"),
    Family("hip_runtime", 5, "hip", "rocprofiler-sdk/hip/runtime_api_id.h"),
    Family("hip_compiler", 6, "hip", "rocprofiler-sdk/hip/compiler_api_id.h"),
    Family("marker_core", 7, "marker", "rocprofiler-sdk/marker/api_id.h"),
    Family("marker_control", 8, "marker", "rocprofiler-sdk/marker/api_id.h"),
    Family("marker_name", 9, "marker", "rocprofiler-sdk/marker/api_id.h"),
    Family("rccl", 14, "rccl", "rocprofiler-sdk/rccl/api_id.h"),
    Family("ompt", 15, "ompt", "rocprofiler-sdk/ompt/api_id.h"),
    Family("rocdecode", 18, "rocdecode", "rocprofiler-sdk/rocdecode/api_id.h"),
    Family("rocjpeg", 19, "rocjpeg", "rocprofiler-sdk/rocjpeg/api_id.h"),
    Family("marker_core_range", 21, "marker", "rocprofiler-sdk/marker/api_id.h"),
    Family("opencl", 64, "opencl", "warpwave/opencl_api_id.h"),
    Family("cuda_runtime", 65, "cuda", "warpwave/cuda_api_id.h"),
    Family("cuda_driver", 66, "cuda", "warpwave/cuda_api_id.h"),
]

# The libraries whose api_args.h is generated, and what the names in it begin with.
ARGUMENT_UNIONS = {
    "hip": "rocprofiler_hip_api",
    "hsa": "rocprofiler_hsa_api",
    "ompt": "rocprofiler_ompt",
    "rccl": "rocprofiler_rccl_api",
    "rocdecode": "rocprofiler_rocdecode_api",
    "rocjpeg": "rocprofiler_rocjpeg_api",
}

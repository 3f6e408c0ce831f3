// What warpwave doctor looks at.
#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/folders.hpp"
#include "base/process.hpp"
#include "cli/doctor.hpp"
#include "cli/list.hpp"
#include "collector/environment.hpp"
#include "collector/lister.hpp"
#include "collector/other_processes.hpp"
#include "collector/recovery.hpp"
#include "export/text.hpp"
#include "records/hooks.hpp"

namespace warpwave::cli {
namespace {

using records::ListedAgent;
using Subject = records::ListRequest::Subject;

Finding passed(std::string text) { return {Verdict::pass, std::move(text)}; }

Finding warned(std::string text, std::string remedy) {
    return {Verdict::warning, std::move(text), std::move(remedy)};
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

Findings check_installation() {
    collector::path_of_module(records::runtime_library);
    const auto backend = [](const char* name, bool is_there, const char* need) {
        return is_there ? passed(fmt::format("{}: the back end is installed", name))
                        : warned(fmt::format("{}: the back end is not part of this build", name),
                                 fmt::format("to trace it, build warpwave with {}", need));
    };
    return {passed("OpenCL: " + collector::path_of_module(records::opencl_module)),
            backend("CUDA", collector::has_cuda_backend(), "the CUDA toolkit, 12 or later"),
            backend("HIP and HSA", collector::has_amd_backend(), "libhsa-runtime-dev")};
}

Finding check_opencl_loader() {
    void* const loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (loader == nullptr) {
        return warned("OpenCL: there is no libOpenCL.so.1",
                      "to use OpenCL, install ocl-icd-libopencl1");
    }
    const std::string path = library_holding(dlsym(loader, "clGetPlatformIDs"));
    if (!records::ignores_opencl_layers(path)) return passed("OpenCL: " + path + " takes layers");
    return warned("OpenCL: " + path + " takes no layers, so only the command can trace through it",
                  "for --pid with a preloaded SDK, or a tool without the command, put ocl-icd's "
                  "libOpenCL.so.1 first on LD_LIBRARY_PATH");
}

Findings check_runtimes() {
    Findings found{check_opencl_loader()};
    const records::Listing listing = collector::ask_lister({.subject = Subject::runtimes});
    for (const auto& [text, remedy] : listing.runtimes) {
        found.push_back(remedy.empty() ? passed(text) : warned(text, remedy));
    }
    found.push_back(passed(collector::has_amd_driver() ? "HIP and HSA: AMD's driver is loaded"
                                                       : "HIP and HSA: there is no AMD driver"));
    return found;
}

Findings for_each_device(Subject subject, const auto& judge) {
    Findings found;
    for (const ListedAgent& listed : list_agents({.subject = subject})) {
        Finding& finding = found.emplace_back(judge(listed));
        finding.text =
            fmt::format("device {}: {}", records::device_index(listed.agent.id), finding.text);
    }
    return found;
}

Findings check_devices() {
    return for_each_device(Subject::agents,
                           [](const ListedAgent& listed) { return passed(listed.agent.product); });
}

// A back end's refusal is a cause and, after a semicolon, what to do if anything can be done.
Finding from_refusal(const std::string& refusal) {
    const std::size_t end = refusal.find("; ");
    if (end != std::string::npos) return warned(refusal.substr(0, end), refusal.substr(end + 2));
    return warned(refusal,
                  "tracing works without it; docs/back-ends.md says which devices have it");
}

Findings check_counters() {
    return for_each_device(Subject::counters, [](const ListedAgent& listed) {
        if (!listed.problems.empty()) return from_refusal(listed.problems.front());
        if (listed.counters.empty()) return from_refusal("it has no counters");
        return passed(fmt::format("{} counters", listed.counters.size()));
    });
}

Findings check_sampling() {
    return for_each_device(Subject::inspection, [](const ListedAgent& listed) {
        const std::string& refusal = listed.inspection->sampling_refusal;
        return refusal.empty() ? passed("PCs can be sampled") : from_refusal(refusal);
    });
}

Findings check_permissions() {
    Findings found;
    std::vector<std::string> nodes{"/dev/kfd", "/dev/nvidiactl", "/dev/nvidia-uvm"};
    for (const std::string& name : names_in("/dev/dri")) {
        if (name.starts_with("renderD") && exists(nodes.front()))
            nodes.push_back("/dev/dri/" + name);
    }
    for (const std::string& node : nodes) {
        if (!exists(node)) continue;
        found.push_back(access(node.c_str(), R_OK | W_OK) == 0
                            ? passed(node + " may be used")
                            : Finding{Verdict::fail, node + " may not be used by this user",
                                      "join the group that owns it, mostly render or video"});
    }
    const bool is_root = geteuid() == 0;
    if (const auto parameters = read_small_file("/proc/driver/nvidia/params")) {
        const bool is_reserved = parameters->find("RmProfilingAdminOnly: 1") != std::string::npos;
        found.push_back(
            is_reserved && !is_root
                ? warned("NVIDIA's counters and PC sampling are for administrators only",
                         "load the nvidia module with "
                         "NVreg_RestrictProfilingToAdminUsers=0; tracing needs no right")
                : passed("NVIDIA's driver does not withhold its counters from this user"));
    }
    const auto level = read_small_file("/proc/sys/kernel/perf_event_paranoid");
    const bool is_forbidden = !level || (!is_root && std::atoi(level->c_str()) > 2);
    found.push_back(is_forbidden
                        ? warned("perf events are not allowed, so CPU devices have fewer counters",
                                 "sysctl kernel.perf_event_paranoid=2; tracing needs no right")
                        : passed("kernel.perf_event_paranoid allows perf events"));
    return found;
}

Findings check_storage() {
    const collector::RunFolder trial(records::room_for_stream_bytes);
    const std::string place = std::filesystem::path(trial.path()).parent_path();
    struct statvfs space {};
    statvfs(place.c_str(), &space);
    const std::uint64_t free_bytes = space.f_bavail * space.f_frsize;
    const std::string text = fmt::format("{} has {} free", place, exports::size_text(free_bytes));
    Findings found{
        free_bytes >= records::room_for_stream_bytes
            ? passed(text + ", and each traced process takes 18 MiB")
            : warned(text + ", so a traced program will often wait for warpwave",
                     "make room there (docker run --shm-size), or set WARPWAVE_RUN_ROOT")};
    for (const std::string& folder : collector::find_abandoned_runs()) {
        found.push_back(warned("a warpwave that was killed has left records in " + folder,
                               "run warpwave recover; after a day they are removed"));
    }
    return found;
}

void add_clashing_variables(Findings& found) {
    struct Clash {
        const char* variable;
        const char* effect;
    };
    constexpr Clash clashes[]{
        {"CUDA_INJECTION64_PATH", "it is loaded too, but only one of us can have CUPTI"},
        {"NV_COMPUTE_PROFILER_PERFWORKS_DIR", "Nsight Compute is running this, and has CUPTI"},
        {"NSYS_PROFILING_SESSION_ID", "Nsight Systems is running this, and has CUPTI"},
        {"ROCPROFILER_REGISTER_LIBRARY", "AMD's own HIP and HSA then go to that profiler"},
        {"HSA_TOOLS_LIB", "it is loaded too, and may take the counters"},
        {"KOKKOS_TOOLS_LIBS", "Kokkos loads only that tool"},
        {"OMP_TOOL_LIBRARIES", "--ompt-trace displaces that tool"},
        {records::run_folder_variable,
         "this runs under another warpwave, which we would hide it from"}};
    for (const auto& [variable, effect] : clashes) {
        const std::string value = environment_variable(variable);
        if (value.empty() || value.find("libwarpwave-") != std::string::npos) continue;
        found.push_back(warned(fmt::format("{} is {}: {}", variable, value, effect),
                               fmt::format("unset {}, or use one profiler at a time", variable)));
    }
    for (const std::string& path : split(environment_variable("LD_PRELOAD"), ':')) {
        const std::filesystem::path folder = std::filesystem::path(path).parent_path();
        const bool is_rocm = path.find("librocprofiler") != std::string::npos ||
                             path.find("libroctracer") != std::string::npos;
        if (!is_rocm || folder.empty() || exists(folder / "warpwave")) continue;
        found.push_back(warned("LD_PRELOAD has " + path + ", which is another profiler's",
                               "take it out of LD_PRELOAD"));
    }
}

void add_clashing_programs(Findings& found) {
    for (const std::string& pid : names_in("/proc")) {
        if (!is_numbered(pid, "")) continue;
        const auto lines = split(read_small_file("/proc/" + pid + "/comm", 64).value_or(""), '\n');
        const std::string name = lines.empty() ? "" : lines.front();
        const bool is_dcgm = name == "nv-hostengine" || name == "dcgm-exporter";
        if (!is_dcgm && name != "ncu" && name != "nsys" && name != "rdcd") continue;
        found.push_back(
            warned(fmt::format("{} (pid {}) is running, and may hold a GPU's counters", name, pid),
                   is_dcgm ? "dcgmi profile --pause, while you count or sample"
                           : "let it end before you count or sample; tracing is not affected"));
    }
}

Findings check_clashes() {
    Findings found;
    add_clashing_variables(found);
    add_clashing_programs(found);
    if (found.empty()) found.push_back(passed("no other profiler is in the way"));
    return found;
}

}  // namespace

std::span<const Check> doctor_checks() {
    constexpr const char* reinstall = "build or install warpwave again";
    constexpr const char* get_device =
        "install the GPU's driver, or pocl-opencl-icd to run OpenCL on the CPU";
    static constexpr Check checks[]{
        {"installation", check_installation, reinstall},
        {"runtimes", check_runtimes, reinstall},
        {"devices", check_devices, get_device},
        {"counters", check_counters, get_device},
        {"sampling", check_sampling, get_device},
        {"permissions", check_permissions, ""},
        {"storage", check_storage, "set WARPWAVE_RUN_ROOT to a local folder that you may write to"},
        {"clashes", check_clashes, ""}};
    return checks;
}

}  // namespace warpwave::cli

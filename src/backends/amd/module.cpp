// The ways into this module, and what tools need of it.
#include "backends/amd/attach.hpp"
#include "backends/amd/completions.hpp"
#include "backends/amd/hip_binding.hpp"
#include "backends/amd/topology.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::amd {
namespace {

class Backend final : public runtime::Backend {
  public:
    void define_agents() override { define_topology_agents(); }

    // Every call passes through its wrapper, whoever listens.
    void follow_subscriptions() override {
        if (!has_missed_hsa()) return;
        runtime::warn(
            "HSA had started before the profiler was loaded, so its calls, kernels and copies are "
            "not traced");
    }

    void poll() override { collect_finished_work(); }
    void collect() override { collect_finished_work(Look::thorough); }

    // HSA stays whole until our own exit handler.
    void begin_exit() override {}

    void await_work(bool is_at_exit) override { amd::await_work(is_at_exit); }
};

[[gnu::constructor]] void add_backend() {
    runtime::guarded([] {
        prepare_for_forks();
        runtime::add_backend(runtime::Runtime::hsa, *new Backend);
    });
}

// HIP starts HSA, so this is our last chance to find a HIP that nothing has told us of.
void bind_hip_late() {
    if (!bind_loaded_hip()) return;
    runtime::notify(records::Notice::Level::note,
                    "HIP was found only as it started, so the calls until then are missing; with "
                    "--hip-trace it is found as it loads");
}

// Gives whether the table was taken.
bool attach(std::string_view name, std::span<void*> tables, std::uint64_t version) noexcept {
    bool is_taken = false;
    runtime::guarded([&] {
        prepare_for_first_use();
        try {
            if (tables.empty() || tables[0] == nullptr) throw Error("it handed over no table");
            if (name == "hsa") {
                attach_hsa(tables[0], version);
            } else if (name == "roctx") {
                attach_roctx(tables);
            } else {
                attach_library(name, tables[0], version);
            }
            is_taken = true;
        } catch (const Error& error) {
            runtime::warn("'" + std::string(name) + "' is not traced: " + error.what());
        }
    });
    return is_taken;
}

}  // namespace

void prepare_for_first_use() {
    runtime::initialize();
    runtime::must_not_start_opencl = true;
}

}  // namespace warpwave::amd

using namespace warpwave;

// ROCr calls this in each library of HSA_TOOLS_LIB, as it starts.
extern "C" bool OnLoad(void* table, std::uint64_t /*table_version*/,
                       std::uint64_t /*failed_tool_count*/, const char* const* /*failed_tools*/) {
    runtime::initialize();
    runtime::guarded(amd::bind_hip_late);
    return amd::attach("hsa", {&table, 1}, 0);
}

// The handshake of AMD's own builds. Anything but 0 is a refusal.
extern "C" int rocprofiler_set_api_table(const char* name, std::uint64_t version,
                                         std::uint64_t /*instance*/, void** tables,
                                         std::uint64_t table_count) {
    const std::span given(tables, tables != nullptr ? table_count : 0);
    return amd::attach(name != nullptr ? name : "", given, version) ? 0 : 1;
}

// The watch library calls this when HIP has been loaded.
extern "C" void warpwave_bind_hip() {
    runtime::must_not_start_opencl = true;
    runtime::guarded([] { amd::bind_loaded_hip(); });
}

// The stand-in takes the samples, and ROCr fetches them with its own code.
#include "tool_api/sampling/sampled_workload.hpp"

#include "tool_api/amd/handles.hpp"

KnownSampling known_sampling() { return {list_agents().at(1)->id, 1000, true}; }

BusyProgram build_busy(const Workload& /*workload*/) {
    hipModule_t module = nullptr;
    hipFunction_t kernel = nullptr;
    CHECK(hipModuleLoadData(&module, code_object("first").data()));
    CHECK(hipModuleGetFunction(&kernel, module, "first"));
    stand_in::set_body("first", spin);
    stand_in::sample_at_end("first", std::vector<stand_in::Wave>(100));
    const auto launch = [kernel](const Workload& work) {
        CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, work.handles().stream, nullptr,
                                    nullptr));
    };
    return {launch, [module] { CHECK(hipModuleUnload(module)); }};
}

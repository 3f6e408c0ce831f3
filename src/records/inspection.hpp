#pragma once

#include <algorithm>

#include "records/counting.hpp"

// What the command wants to know of the inside of kernels. Nothing here is stored.
namespace warpwave::records {

struct TraceRequest {
    std::uint64_t buffer_bytes = 0;      // for each kernel
    std::vector<std::uint32_t> devices;  // none means all
    std::uint64_t kernels_in_a_row = 1;  // from each that the filter chooses
    bool serializes_all = false;

    bool covers(AgentId agent) const {
        return devices.empty() || std::ranges::count(devices, device_index(agent)) > 0;
    }

    static void fields(auto& self, auto& visit) {
        visit(self.buffer_bytes, self.devices, self.kernels_in_a_row, self.serializes_all);
    }
};

struct ProbeRequest {
    std::optional<TraceRequest> trace;
    bool counts_instructions = false;
    KernelFilter filter;  // without iterations, only a kernel's first launch is traced

    static void fields(auto& self, auto& visit) {
        visit(self.trace, self.counts_instructions, self.filter);
    }
};

// At most one of the two.
struct InspectionRequest {
    std::optional<Sampling> sampling;  // for every agent, which fills in what is none or 0
    std::optional<ProbeRequest> probes;

    static void fields(auto& self, auto& visit) { visit(self.sampling, self.probes); }
};

}  // namespace warpwave::records

#pragma once

#include "records/inspection.hpp"

// What the command and its lister tell each other. The lister is a program of the injected half,
// which reads a ListRequest from standard input and writes a Listing to standard output.
namespace warpwave::records {

// In lib/warpwave.
constexpr const char* lister_program = "warpwave-lister";

struct ListRequest {
    enum class Subject : std::uint8_t {
        definitions,  // only whether the extra counters load; no runtime is started
        agents,
        counters,
        dispatch_fit,  // whether the group fits one pass
        stream_fit,
        inspection,      // the ways to look inside kernels
        inspection_fit,  // whether those asked for work
        runtimes,
    };

    Subject subject{};
    std::optional<std::uint32_t> device;
    std::vector<std::string> patterns;  // none means all counters
    CounterGroup group;
    std::optional<ExtraCounters> extra;
    InspectionRequest inspection;

    static void fields(auto& self, auto& visit) {
        visit(self.subject, self.device, self.patterns, self.group, self.extra, self.inspection);
    }
};

struct ListedCounter {
    Counter counter;
    bool is_counted = false;  // for a dispatch
    bool is_streamed = false;

    static void fields(auto& self, auto& visit) {
        visit(self.counter, self.is_counted, self.is_streamed);
    }
};

struct ListedSampling {
    SamplingMethod method{};
    SamplingUnit unit{};
    std::uint64_t min_interval = 0;
    std::uint64_t usual_interval = 0;
    std::uint64_t max_interval = 0;
    bool needs_power_of_two = false;

    static void fields(auto& self, auto& visit) {
        visit(self.method, self.unit, self.min_interval, self.usual_interval, self.max_interval,
              self.needs_power_of_two);
    }
};

struct InspectionOffers {
    std::vector<ListedSampling> samplings;  // the best first
    std::string sampling_refusal;           // if there are none
    bool has_thread_trace = false;
    bool has_instruction_counts = false;

    static void fields(auto& self, auto& visit) {
        visit(self.samplings, self.sampling_refusal, self.has_thread_trace,
              self.has_instruction_counts);
    }
};

struct ListedAgent {
    Agent agent;
    std::vector<ListedCounter> counters;  // of a fit, those that do
    std::vector<std::string> problems;
    std::uint64_t shortest_sample_ns = 0;  // all three are 0 if it cannot stream
    std::uint64_t usual_sample_ns = 0;
    std::uint64_t longest_sample_ns = 0;
    std::optional<InspectionOffers> inspection;

    static void fields(auto& self, auto& visit) {
        visit(self.agent, self.counters, self.problems, self.shortest_sample_ns,
              self.usual_sample_ns, self.longest_sample_ns, self.inspection);
    }
};

struct RuntimeReport {
    std::string text;
    std::string remedy;  // if something is wrong

    static void fields(auto& self, auto& visit) { visit(self.text, self.remedy); }
};

struct Listing {
    std::vector<ListedAgent> agents;
    std::uint32_t device_count = 0;  // with those that were not asked for
    std::optional<std::string> failure;
    std::vector<RuntimeReport> runtimes;

    static void fields(auto& self, auto& visit) {
        visit(self.agents, self.device_count, self.failure, self.runtimes);
    }
};

}  // namespace warpwave::records

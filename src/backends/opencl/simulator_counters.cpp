#include "backends/opencl/simulator_counters.hpp"

#include <algorithm>
#include <numeric>

namespace warpwave::opencl {
namespace {

using records::thread_trace::Class;
using records::thread_trace::Operation;
using records::thread_trace::Space;
using simulation::Totals;

constexpr const char* portable_definitions = R"(rocprofiler-sdk:
  counters-schema-version: 1
  counters:
    - name: INSTRUCTIONS
      description: LLVM instructions executed
      definitions:
        - expression: reduce(instructions, sum)
    - name: SQ_WAVES
      description: Work-items, each of which is a wave of its own
      definitions:
        - expression: reduce(work_items, sum)
    - name: BYTES_READ
      description: Bytes read from global and constant memory, by atomic operations too
      definitions:
        - expression: reduce(global_load_bytes + constant_load_bytes + global_atomic_bytes, sum)
    - name: BYTES_WRITTEN
      description: Bytes written to global memory, by atomic operations too
      definitions:
        - expression: reduce(global_store_bytes + global_atomic_bytes, sum)
)";

// Calls `visit(name, description, block, value)` for each counter.
void visit_counters(const Totals& totals, const auto& visit) {
    const auto of_class = [&](const std::string& name, Class kind, const char* description) {
        visit(name + "_instructions", description, "INSTRUCTION",
              totals.instructions[number(kind)]);
    };
    visit("instructions", "LLVM instructions executed by all work-items", "INSTRUCTION",
          std::reduce(totals.instructions.begin(), totals.instructions.end()));
    of_class("integer", Class::integer, "Integer arithmetic, logic, comparisons and addressing");
    of_class("float", Class::floating, "Floating-point arithmetic, comparisons and built-ins");
    of_class("memory", Class::memory, "Loads, stores and built-ins that take a pointer");
    of_class("branch", Class::branch, "Branches, switches and returns");
    of_class("call", Class::call, "Calls of the program's functions and of other built-ins");
    of_class("other", Class::other, "Conversions, selections, vector shuffles, phis and the like");

    const auto in_space = [&](const std::string& name, Space space, Operation last) {
        constexpr std::array verbs{"load", "store", "atomic"};
        constexpr std::array nouns{"loads from ", "stores to ", "atomic operations on "};
        for (std::size_t operation = 0; operation <= number(last); ++operation) {
            const std::string stem = name + "_" + verbs[operation];
            const std::string what = nouns[operation] + name + " memory";
            const auto [accesses, bytes] = totals.traffic[number(space)][operation];
            visit(stem + "s", "The number of " + what, "MEMORY", accesses);
            visit(stem + "_bytes", "The bytes of " + what, "MEMORY", bytes);
        }
    };
    in_space("global", Space::global, Operation::atomic);
    in_space("local", Space::local, Operation::atomic);
    in_space("private", Space::private_memory, Operation::store);
    in_space("constant", Space::constant, Operation::load);

    visit("barriers", "Times that a work-item waited for its group", "WORK", totals.barriers);
    visit("work_items", "Work-items that ran", "WORK", totals.work_items);
    visit("work_groups", "Work-groups that ran", "WORK", totals.work_groups);
}

}  // namespace

std::vector<counters::NativeCounter> simulated_counters() {
    std::vector<counters::NativeCounter> listed;
    visit_counters({}, [&](const std::string& name, const std::string& description,
                           const char* block, std::uint64_t /*value*/) {
        listed.push_back({name, description, block});
    });
    return listed;
}

counters::DefinitionText portable_simulated_counters() {
    return {"the portable counters of Oclgrind", portable_definitions};
}

counters::Reading reading_of(std::span<const counters::Event> events, const Totals& totals) {
    constexpr double unknown = -1;
    counters::Reading reading(events.size(), unknown);
    visit_counters(totals, [&](const std::string& name, const std::string& /*description*/,
                               const char* /*block*/, std::uint64_t value) {
        for (std::size_t index = 0; index < events.size(); ++index) {
            if (events[index].name == name) reading[index] = static_cast<double>(value);
        }
    });
    const auto lacking = std::ranges::find(reading, unknown);
    if (lacking == reading.end()) return reading;
    throw counters::Refusal(counters::Refusal::Cause::not_on_agent,
                            "Oclgrind cannot count " + events[lacking - reading.begin()].name);
}

}  // namespace warpwave::opencl

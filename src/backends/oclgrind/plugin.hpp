#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "records/code.hpp"
#include "records/thread_trace.hpp"

// Between the OpenCL back end and our plug-in for Oclgrind. They are separate libraries, since the
// plug-in needs Oclgrind's and LLVM's. No exception passes between them.
namespace warpwave::simulation {

namespace trace = records::thread_trace;

constexpr const char* plugin_module = "libwarpwave-oclgrind.so";

struct Totals {
    struct Traffic {
        std::uint64_t accesses = 0;
        std::uint64_t bytes = 0;
    };

    std::array<std::uint64_t, number(trace::Class::call) + 1> instructions{};
    std::array<std::array<Traffic, number(trace::Operation::atomic) + 1>,
               number(trace::Space::local) + 1>
        traffic{};
    std::uint64_t barriers = 0;
    std::uint64_t work_items = 0;
    std::uint64_t work_groups = 0;

    void add(const Totals& more) {
        for (std::size_t kind = 0; kind < instructions.size(); ++kind) {
            instructions[kind] += more.instructions[kind];
        }
        for (std::size_t space = 0; space < traffic.size(); ++space) {
            for (std::size_t operation = 0; operation < traffic[space].size(); ++operation) {
                traffic[space][operation].accesses += more.traffic[space][operation].accesses;
                traffic[space][operation].bytes += more.traffic[space][operation].bytes;
            }
        }
        barriers += more.barriers;
        work_items += more.work_items;
        work_groups += more.work_groups;
    }
};

struct Results {
    Totals totals;
    std::vector<std::uint64_t> executions;  // by offset
    std::string trace;
};

// The program that a kernel is part of.
class Code {
  public:
    // As instructions name the source.
    static constexpr const char* source_name = "input.cl";

    // None if there is no memory for them.
    virtual std::vector<records::Instruction> instructions(CodeObjectId id) const noexcept = 0;

  protected:
    ~Code() = default;
};

// One run of a kernel that is to be followed. If it is destroyed before on_end(), memory ran out.
class Order {
  public:
    virtual ~Order() = default;
    virtual void on_end(Results results, const Code& code) noexcept = 0;

    DispatchId dispatch{};
    CodeObjectId object{};
    std::size_t trace_bytes = 0;
};

// It is asked on the thread that runs a queue, about the kernel whose event is CL_RUNNING.
class Host {
  public:
    virtual bool wants_trace() noexcept = 0;

    // Null to leave the kernel alone.
    virtual std::unique_ptr<Order> take_order() noexcept = 0;

  protected:
    ~Host() = default;
};

// Any thread may call these.
class Plugin {
  public:
    // Follows the kernels of one of Oclgrind's cl_contexts from now on. It may be repeated.
    virtual void attach(void* context, Host& host) noexcept = 0;

    // The handle is that of a new context.
    virtual void forget(void* context) noexcept = 0;

  protected:
    ~Plugin() = default;
};

}  // namespace warpwave::simulation

extern "C" warpwave::simulation::Plugin* warpwave_oclgrind_plugin();

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/ids.hpp"
#include "records/code.hpp"
#include "records/events.hpp"
#include "records/kfd_node.hpp"
#include "records/origin.hpp"
#include "records/stacks.hpp"
#include "records/symbols.hpp"

// Definitions are the rare records of any size: what ids stand for, and facts about the run.
// Enumerator values and field order are stored in traces: append, and never reorder.
namespace warpwave::records {

struct Process {
    std::uint32_t pid = 0;
    std::uint32_t parent_pid = 0;
    std::uint64_t start_ns = 0;  // when recording began
    std::string host;
    std::vector<std::string> command;

    static void fields(auto& self, auto& visit) {
        visit(self.pid, self.parent_pid, self.start_ns, self.host, self.command);
    }
};

enum class AgentType : std::uint8_t { unknown, cpu, gpu };

// The host, or a device that runs kernels. What the runtime does not report is zero or empty.
struct Agent {
    AgentId id{};
    AgentType type{};
    std::string name;  // the architecture, where the runtime names one
    std::string vendor;
    std::string product;
    std::string uuid;                 // 16 bytes
    std::uint32_t compute_units = 0;  // cores, on the host
    std::uint32_t max_waves_per_unit = 0;
    std::uint32_t wave_size = 0;
    std::uint32_t clock_mhz = 0;
    std::uint32_t vendor_id = 0;
    std::uint32_t pci_domain = 0;
    std::uint32_t pci_location = 0;  // bus << 8 | device << 3 | function
    std::uint64_t shared_memory_bytes = 0;
    std::uint64_t global_memory_bytes = 0;
    std::uint64_t max_workgroup_size = 0;
    Extent<std::uint64_t> max_workgroup;
    Extent<std::uint64_t> max_grid;
    std::optional<KfdNode> kfd;
    std::uint64_t memory_bytes_per_s = 0;  // the peak

    static void fields(auto& self, auto& visit) {
        visit(self.id, self.type, self.name, self.vendor, self.product, self.uuid,
              self.compute_units, self.max_waves_per_unit, self.wave_size, self.clock_mhz,
              self.vendor_id, self.pci_domain, self.pci_location, self.shared_memory_bytes,
              self.global_memory_bytes, self.max_workgroup_size, self.max_workgroup.x,
              self.max_workgroup.y, self.max_workgroup.z, self.max_grid.x, self.max_grid.y,
              self.max_grid.z, self.kfd, self.memory_bytes_per_s);
    }
};

struct Kernel {
    KernelId id{};
    AgentId agent{};
    std::string name;  // as the runtime gives it, so possibly mangled
    std::uint32_t static_shared_bytes = 0;
    std::uint32_t registers = 0;  // per work-item
    std::uint32_t accumulation_registers = 0;
    std::uint32_t scalar_registers = 0;

    auto operator<=>(const Kernel&) const = default;  // NOLINT(modernize-use-nullptr)

    static void fields(auto& self, auto& visit) {
        visit(self.id, self.agent, self.name, self.static_shared_bytes, self.registers,
              self.accumulation_registers, self.scalar_registers);
    }
};

// One function of an API.
struct Operation {
    Api api{};
    std::uint16_t id = 0;
    std::string name;
    bool is_getter = false;  // returns at once with a value that the runtime has at hand

    static void fields(auto& self, auto& visit) {
        visit(self.api, self.id, self.name, self.is_getter);
    }
};

// The message of a marker. One text may have several ids.
struct Text {
    TextId id{};
    std::string text;

    static void fields(auto& self, auto& visit) { visit(self.id, self.text); }
};

// A counter on one agent.
struct Counter {
    struct Dimension {
        std::uint32_t axis = 0;  // numbered as the tool API's dimensions
        std::uint32_t extent = 0;

        static void fields(auto& self, auto& visit) { visit(self.axis, self.extent); }
    };

    CounterId id{};
    AgentId agent{};
    std::string name;
    std::string description;
    std::string block;
    std::string expression;  // of a derived counter
    bool is_constant = false;
    std::vector<Dimension> dimensions;

    static void fields(auto& self, auto& visit) {
        visit(self.id, self.agent, self.name, self.description, self.block, self.expression,
              self.is_constant, self.dimensions);
    }
};

// Something the user should know about this trace. An error fails the run.
struct Notice {
    enum class Level : std::uint8_t { note, warning, error };

    Level level{};
    std::string text;

    static void fields(auto& self, auto& visit) { visit(self.level, self.text); }
};

enum class LossCause : std::uint8_t {
    collector_stalled,
    unfinished,
    dropped_by_runtime,
    write_failed,
    // Of counters:
    not_counted,
    not_replayed,
    in_graph,
    // Of any kind:
    collector_gone,
    overwritten,  // by the flight recorder
    unaccounted,  // the process handed them over, and they never came
    damaged,      // only a reader finds these
};
constexpr std::size_t loss_cause_count = 11;

// Records that should be in the trace and are not.
struct Loss {
    EventKind kind{};
    LossCause cause{};
    std::uint64_t count = 0;

    static void fields(auto& self, auto& visit) { visit(self.kind, self.cause, self.count); }
};

// With the losses of its kind, it balances: submitted = recorded + lost.
struct Account {
    EventKind kind{};
    std::uint64_t submitted = 0;  // as the process counted them
    std::uint64_t recorded = 0;   // as they were stored

    static void fields(auto& self, auto& visit) { visit(self.kind, self.submitted, self.recorded); }
};

// Of the kinds that have anything.
struct Accounts {
    std::vector<Account> kinds;

    static void fields(auto& self, auto& visit) { visit(self.kinds); }
};

// What was under way as the trace ended, as far as it has a name. Both lists begin with the oldest.
struct InProgress {
    struct Call {
        ThreadId thread{};
        Api api{};
        std::uint16_t operation = 0;
        std::uint64_t start_ns = 0;

        static void fields(auto& self, auto& visit) {
            visit(self.thread, self.api, self.operation, self.start_ns);
        }
    };

    struct Launches {
        KernelId kernel{};
        TextId name{};  // where the runtime describes a kernel only once it has run
        std::uint64_t count = 0;
        std::uint64_t first_submitted_ns = 0;

        static void fields(auto& self, auto& visit) {
            visit(self.kernel, self.name, self.count, self.first_submitted_ns);
        }
    };

    std::vector<Call> calls;
    std::vector<Launches> launches;

    static void fields(auto& self, auto& visit) { visit(self.calls, self.launches); }
};

// A collection period begins or ends: recording was switched between these two times.
struct Switching {
    bool is_on = false;
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;

    static void fields(auto& self, auto& visit) { visit(self.is_on, self.start_ns, self.end_ns); }
};

// Recording was off for some of this time, for whatever reason. It lasts 10 ms at least, and so may
// stand for many brief pauses.
struct Pause {
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;

    static void fields(auto& self, auto& visit) { visit(self.start_ns, self.end_ns); }
};

// What the program calls one of its threads. A later one replaces the earlier.
struct ThreadName {
    ThreadId thread{};
    std::string name;

    static void fields(auto& self, auto& visit) { visit(self.thread, self.name); }
};

// The last record of a whole trace.
struct Ending {
    enum class Reason : std::uint8_t { ended, exited, killed, still_running, snapshot, detached };

    std::uint64_t end_ns = 0;
    Reason reason{};         // `ended` where the process was not warpwave's own child
    std::uint32_t code = 0;  // the exit status or signal
    bool is_abrupt = false;  // the process is gone, and its exit handlers did not run

    static void fields(auto& self, auto& visit) {
        visit(self.end_ns, self.reason, self.code, self.is_abrupt);
    }
};

// A definition is stored under its index in this list.
using Definition =
    std::variant<Process, Agent, Kernel, Operation, Notice, Loss, Ending, Text, Counter, Code,
                 Attachment, Instruction, Sampling, Origin, ClockPair, LoadedObject, KernelSymbol,
                 Switching, Accounts, InProgress, Frame, Stack, Pause, ThreadName>;

std::string encode(const Definition& definition);

// Gives nothing for a kind from a later version. Throws an Error if the bytes are malformed.
std::optional<Definition> decode(std::string_view bytes);

}  // namespace warpwave::records

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What `warpwave ctl` and `warpwave --pid` say to the warpwave of a run, and what it answers.
namespace warpwave::collector {

constexpr std::size_t max_message_bytes = 128 << 10;

struct Request {
    static constexpr std::uint32_t this_version = 1;

    // An attachment lasts until its connection detaches or closes.
    enum class Kind : std::uint8_t { status, start, stop, snapshot, attach, detach };

    std::uint32_t version = 0;
    Kind kind{};
    std::string job;  // for the files of a snapshot or an attachment; empty for the run's own

    // Of an attachment:
    std::optional<std::uint32_t> topics;
    std::uint32_t pid = 0;
    bool has_children = true;

    static void fields(auto& self, auto& visit) {
        visit(self.version, self.kind, self.job, self.topics, self.pid, self.has_children);
    }
};

// Throws an Error that says what is wrong with it.
Request parse_request(std::string_view bytes);

struct Status {
    static constexpr std::size_t most_processes = 512;

    struct Process {
        std::uint32_t pid = 0;
        std::string program;
        std::uint64_t recorded = 0;
        std::uint64_t dropped = 0;
        std::uint64_t in_flight = 0;
        std::uint64_t stored_bytes = 0;

        static void fields(auto& self, auto& visit) {
            visit(self.pid, self.program, self.recorded, self.dropped, self.in_flight,
                  self.stored_bytes);
        }
    };

    std::uint32_t collector_pid = 0;
    std::uint32_t program_pid = 0;  // 0 if it has attached
    bool is_on = false;
    std::uint64_t history_bytes = 0;
    std::uint64_t snapshot_count = 0;
    std::vector<Process> processes;

    static void fields(auto& self, auto& visit) {
        visit(self.collector_pid, self.program_pid, self.is_on, self.history_bytes,
              self.snapshot_count, self.processes);
    }
};

// An answer is any number of these, of which the last has an exit status.
struct Reply {
    std::string output;
    std::string messages;  // for standard error
    std::optional<Status> status;
    std::optional<std::uint32_t> exit_status;

    static void fields(auto& self, auto& visit) {
        visit(self.output, self.messages, self.status, self.exit_status);
    }
};

}  // namespace warpwave::collector

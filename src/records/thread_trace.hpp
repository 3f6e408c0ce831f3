#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/ids.hpp"

// What every work-item of a kernel did, in the order in which it was simulated. The bytes are
// described in docs/thread-trace.md.
namespace warpwave::records::thread_trace {

using Triple = std::array<std::uint64_t, 3>;

// The texts that a reader gives lie in its bytes, and a zero follows each.
struct Launch {
    DispatchId dispatch{};
    CodeObjectId object{};
    std::string_view kernel;
    Triple grid{1, 1, 1};   // in work-items
    Triple group{1, 1, 1};  // likewise; the last groups may be smaller
    Triple grid_offset{};
};

struct WorkItem {
    std::uint64_t number = 0;  // counts through one group after the other
    Triple global_id{};
    Triple local_id{};
    Triple group_id{};
};

// The enumerators of these three are stored, and are those of <warpwave/thread_trace.h>.
enum class Class : std::uint8_t { other, integer, floating, memory, branch, call };
enum class Space : std::uint8_t { private_memory, global, constant, local };
enum class Operation : std::uint8_t { load, store, atomic };

struct Instruction {
    std::uint64_t offset = 0;  // its index in the code object
    Class kind{};
    std::uint32_t line = 0;
    std::string_view text;
    std::string_view function;
    std::string_view file;
};

struct Access {
    Operation operation{};
    Space space{};
    std::uint64_t address = 0;
    std::uint64_t size_bytes = 0;

    bool operator==(const Access&) const = default;
};

class Visitor {
  public:
    virtual ~Visitor() = default;

    // Its arguments and those of on_instruction() live until on_launch_end().
    virtual void on_launch(const Launch& launch) = 0;

    // It begins, or goes on after a barrier. An instruction follows.
    virtual void on_work_item(const WorkItem& item) = 0;

    virtual void on_instruction(const Instruction& instruction) = 0;

    // These three are the latest instruction's doing.
    virtual void on_access(const Access& access) = 0;
    virtual void on_barrier() = 0;
    virtual void on_finish() = 0;

    // Part of an asynchronous copy by the latest work-item's group.
    virtual void on_group_access(const Access& access) = 0;

    // Comes for each launch, also if the rest of it is lost.
    virtual void on_launch_end() = 0;

    // Bytes are missing here, or are damaged and have been skipped.
    virtual void on_loss() = 0;
};

// Reads any number of traces that are joined end to end. False, and nothing is visited, if the
// bytes do not begin as one of this version does.
bool read(std::string_view bytes, Visitor& visitor);

}  // namespace warpwave::records::thread_trace

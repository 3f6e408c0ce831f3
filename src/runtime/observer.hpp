#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "records/events.hpp"

// What a tool sees of the program. A Subscriber gets finished records; an Observer is also there
// when an operation begins, and may keep a note on it.
namespace warpwave::runtime {

struct Note {
    std::uint64_t external_id = 0;
    std::uint64_t user_data = 0;
    bool is_settled = false;  // the external id no longer follows the thread's stack
};

// One note for each observer of an audience.
class Notes {
  public:
    Notes() = default;
    explicit Notes(std::size_t count) {
        if (count > few_.size()) [[unlikely]] {
            more_.resize(count - few_.size());
        }
    }

    Note& operator[](std::size_t index) {
        return index < few_.size() ? few_[index] : more_[index - few_.size()];
    }

  private:
    std::array<Note, 2> few_;
    std::vector<Note> more_;
};

struct Origin {
    CorrelationId correlation{};
    CorrelationId ancestor{};
    ThreadId thread{};
};

// A call's parameters, laid out as a struct of them would be.
struct Arguments {
    static constexpr std::size_t size_in_table = ~std::size_t{0};  // of the API's functions

    const void* bytes = nullptr;
    std::size_t size = 0;
};

struct ObservedCall {
    Origin origin;
    records::Api api{};
    std::uint32_t operation = 0;
    Arguments arguments;
    std::uint64_t result = 0;
    std::span<const std::byte> large_result;  // in its place, for a struct
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
};

// A kernel or a copy: its record, and what only tools are told of it.
struct Description {
    std::variant<records::KernelDispatch, records::MemoryCopy> event;
    SymbolId symbol{};
    QueueId queue{};  // known at submission, which the record's need not be
    std::uint64_t source_address = 0;
    std::uint64_t destination_address = 0;
};

// One end of a copy.
struct Place {
    AgentId agent;
    std::uint64_t address;
};

inline Description describe_copy(Place source, Place destination, std::uint64_t size_bytes,
                                 StreamId stream = {}) {
    const records::MemoryCopy copy{
        .work = {.stream = stream},
        .size_bytes = size_bytes,
        .source = source.agent,
        .destination = destination.agent,
        .operation = records::copy_direction(source.agent, destination.agent)};
    return {.event = copy,
            .source_address = source.address,
            .destination_address = destination.address};
}

struct ObservedWork {
    enum class Course : std::uint8_t {
        announced,    // observers were told of it when it was submitted
        unannounced,  // it was not known then, as with a node of a graph
        abandoned,    // announced, but it will have no record
    };

    Origin origin;
    Description what;
    Course course{};
};

struct ObservedAllocation {
    Origin origin;
    records::MemoryAllocation event;  // its times are 0 if it failed
};

struct ObservedScratch {
    Origin origin;
    records::ScratchMemory event;
    std::uint64_t packet_index = 0;  // of the dispatch that needs an allocation
    std::uint64_t wave_slots = 0;    // how many waves an allocation can serve
};

struct ObservedStream {
    // The last two bracket a call that takes the stream.
    enum class Moment : std::uint8_t { created, destroyed, entered, left };

    Moment moment{};
    StreamId id{};
    std::uint64_t handle = 0;
};

// The function of the program that launches a kernel.
struct HostFunction {
    std::uint64_t id = 0;
    std::uint64_t address = 0;
    std::uint64_t module = 0;
    std::string kernel_name;
    std::uint32_t thread_limit = 0;
};

// A kernel of a code object. What the runtime does not report is zero.
struct Symbol {
    SymbolId id{};
    std::string name;
    std::uint32_t argument_bytes = 0;
    std::uint32_t shared_bytes = 0;
    std::uint32_t private_bytes = 0;
    std::uint32_t registers = 0;
    std::uint32_t accumulation_registers = 0;
    std::uint32_t scalar_registers = 0;
    std::uint32_t argument_alignment = 0;
    std::uint64_t descriptor = 0;   // the address by which a dispatch names the kernel
    std::int64_t entry_offset = 0;  // from there to its first instruction
    std::optional<HostFunction> host_function;
};

// Where a runtime found a code object, and where it put it.
struct Placement {
    std::string uri;
    std::optional<int> file;  // else it was in memory:
    std::uint64_t image_address = 0;
    std::uint64_t image_bytes = 0;
    std::uint64_t agent_handle = 0;
    std::uint64_t load_address = 0;
    std::uint64_t load_bytes = 0;
    std::int64_t load_delta = 0;
};

struct CodeObject {
    CodeObjectId id{};
    AgentId agent{};
    std::string contents;  // unless it has a placement
    std::vector<Symbol> symbols;
    std::optional<Placement> placement;
};

// Numbered as the tool API's RUNTIME_INITIALIZATION operations, of which OpenMP has none.
enum class Runtime : std::uint8_t {
    openmp = 0,
    hsa = 1,
    hip = 2,
    markers = 3,
    rccl = 4,
    rocdecode = 5,
    rocjpeg = 6,
    opencl = 64,
    cuda = 65,
};

// A table of a runtime's functions, which tools may patch.
struct InterceptTable {
    int type = 0;  // rocprofiler_intercept_table_t
    void* address = nullptr;
};

struct StartedRuntime {
    Runtime runtime;
    std::uint64_t version;  // 10000 * major + 100 * minor + patch
    std::vector<InterceptTable> tables;
    std::uint64_t instance = 0;  // how often it has been shut down before
};

// Never destroyed. Unless it says otherwise, a function runs on the thread of the operation, with
// none of our locks held, and may call anything.
class Observer {
  public:
    virtual ~Observer() = default;

    // For each operation, every observer gets on_enter before any gets on_entered.
    virtual void on_enter(const ObservedCall& call, Note& note) noexcept = 0;
    virtual void on_entered(ThreadId thread, Note& note) noexcept = 0;
    virtual void on_exit(const ObservedCall& call, Note& note) noexcept = 0;

    // An observer that only keeps records of an API's calls may be given these two in their place,
    // which cost a third less. The call's times are in ticks.
    virtual bool only_records(records::Api api) const = 0;
    virtual std::uint64_t external_id(ThreadId thread) noexcept = 0;
    virtual void on_call(const records::ApiCall& call, std::uint64_t start_ns,
                         std::uint64_t external_id, bool has_just_ended) noexcept = 0;

    // on_submit comes first. Only announced work has on_enter and on_enqueued.
    virtual void on_submit(const ObservedWork& work, Note& note) noexcept = 0;
    virtual void on_enter(const ObservedWork& work, Note& note) noexcept = 0;
    virtual void on_enqueued(const ObservedWork& work, Note& note) noexcept = 0;
    // On any thread, under a back end's locks: it must neither wait nor run a tool's code.
    virtual void on_complete(const ObservedWork& work, const Note& note) noexcept = 0;

    virtual void on_enter(const ObservedAllocation& allocation, Note& note) noexcept = 0;
    virtual void on_exit(const ObservedAllocation& allocation, Note& note) noexcept = 0;

    virtual void on_enter(const ObservedScratch& scratch, Note& note) noexcept = 0;
    virtual void on_exit(const ObservedScratch& scratch, Note& note) noexcept = 0;

    virtual void on_stream(const ObservedStream& stream, Note& note) noexcept = 0;

    // If work has borne the id, this is called as on_complete is.
    virtual void on_retire(CorrelationId id, bool was_borne_by_work) noexcept = 0;

    // `user_data` has one element for the object, then one for each symbol.
    virtual void on_load(const CodeObject& object, std::uint64_t* user_data) noexcept = 0;
    virtual void on_unload(const CodeObject& object, std::uint64_t* user_data) noexcept = 0;

    // May be repeated.
    virtual void on_runtime(const StartedRuntime& started) noexcept = 0;
};

}  // namespace warpwave::runtime

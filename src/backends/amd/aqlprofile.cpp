#include "backends/amd/aqlprofile.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <numeric>

#include "backends/amd/installation.hpp"
#include "services/catalogue/refusal.hpp"

namespace warpwave::amd::aql {
namespace {

using counters::Axis;
using counters::Refusal;
using Cause = Refusal::Cause;

// The types of aql_profile_v2.h, which ROCr's headers lack.
struct AgentInfo {
    const char* architecture;
    std::uint32_t die_count;
    std::uint32_t engine_count;
    std::uint32_t unit_count;
    std::uint32_t arrays_per_engine;
    std::uint32_t pci_domain;  // these two from version 1 on
    std::uint32_t pci_location;
};
constexpr int agent_info_version_1 = 2;

struct Profile {
    std::uint64_t agent;
    const Event* events;
    std::uint32_t event_count;
};

struct BlockQuery {
    const char* name;
    std::uint32_t id;
    std::uint32_t instance_count;
};
enum Info : int { counters_of_block = 4, id_of_block = 5 };

struct Packets {
    Packet start;
    Packet stop;
    Packet read;
};

using OnAllocate = hsa_status_t(void** memory, std::uint64_t size, std::uint32_t flags, void* data);
using OnFree = void(void* memory, void* data);
using OnCopy = hsa_status_t(void* to, const void* from, std::size_t size, void* data);
using OnValue = hsa_status_t(Event, std::uint64_t sample_id, std::uint64_t value, void* data);
using OnCoordinate = hsa_status_t(int position, int id, int extent, int coordinate,
                                  const char* name, void* data);

struct Library {
    hsa_status_t (*register_agent)(std::uint64_t* agent, const AgentInfo*);
    hsa_status_t (*register_agent_info)(std::uint64_t* agent, const AgentInfo*, int version);
    hsa_status_t (*get_pmc_info)(const Profile*, Info, void* answer);
    hsa_status_t (*iterate_event_coord)(std::uint64_t agent, Event, std::uint64_t sample_id,
                                        OnCoordinate*, void* data);
    hsa_status_t (*pmc_create_packets)(std::uint64_t* handle, Packets*, Profile, OnAllocate*,
                                       OnFree*, OnCopy*, void* data);
    hsa_status_t (*pmc_iterate_data)(std::uint64_t handle, OnValue*, void* data);
    void (*pmc_delete_packets)(std::uint64_t handle);
};

void* open_library() {
    const ErrnoGuard errno_guard;
    const std::string name = "libhsa-amd-aqlprofile64.so.1";
    std::vector<std::string> paths = rocm_prefixes();
    for (std::string& path : paths) path += "/lib/" + name;
    paths.push_back(name);
    void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
    std::string fault;  // of a file that is there
    for (auto path = paths.begin(); library == nullptr && path != paths.end(); ++path) {
        library = dlopen(path->c_str(), RTLD_NOW | RTLD_NODELETE);
        const char* const error = dlerror();
        if (error != nullptr && access(path->c_str(), F_OK) == 0) fault = error;
    }
    if (library != nullptr) return library;
    throw Refusal(Cause::no_counters,
                  "AMD's counters need " + name + ", which " +
                      (fault.empty() ? "was not found" : "does not load (" + fault + ")") +
                      "; install ROCm's hsa-amd-aqlprofile package, or set ROCM_PATH");
}

std::atomic<bool> is_destroyed{false};

Library load_library() {
    void* const handle = open_library();
    Library library{};
    const auto find = [handle](auto& function, const std::string& name) {
        function = reinterpret_cast<std::decay_t<decltype(function)>>(
            dlsym(handle, ("aqlprofile_" + name).c_str()));
        return dlerror(), function != nullptr;
    };
    find(library.register_agent_info, "register_agent_info");
    if (!find(library.register_agent, "register_agent") ||
        !find(library.get_pmc_info, "get_pmc_info") ||
        !find(library.iterate_event_coord, "iterate_event_coord") ||
        !find(library.pmc_create_packets, "pmc_create_packets") ||
        !find(library.pmc_iterate_data, "pmc_iterate_data") ||
        !find(library.pmc_delete_packets, "pmc_delete_packets")) {
        throw Refusal(Cause::no_counters,
                      "AMD's aqlprofile library is too old; install that of ROCm 6.2 or later");
    }
    // Handlers run in reverse, so this one comes before the library's destructors.
    std::atexit([] { is_destroyed = true; });
    return library;
}

const Library& library() {
    static const Library functions = load_library();
    if (!is_destroyed) return functions;
    throw Refusal(Cause::failed, "the program is exiting, and AMD's aqlprofile has shut down");
}

void require(hsa_status_t status, const std::string& action) {
    if (status == HSA_STATUS_SUCCESS) return;
    throw Refusal(Cause::failed, "AMD's aqlprofile could not " + action + " (status " +
                                     std::to_string(status) +
                                     "); use the library and the definitions of one ROCm release");
}

Axis axis_named(std::string_view name) {
    if (name == "XCD") return Axis::xcc;
    if (name == "AID") return Axis::aid;
    if (name == "SE") return Axis::shader_engine;
    if (name == "SA") return Axis::shader_array;
    return name == "WGP" ? Axis::wgp : Axis::instance;
}

// Dimensions that the tool API lacks are folded into the instances.
counters::Shape shape_of(std::uint64_t agent, Event event) {
    using Extents = std::map<Axis, std::uint32_t>;
    const auto add = [](int, int, int extent, int, const char* name, void* all) {
        static_cast<Extents*>(all)->try_emplace(axis_named(name), 1).first->second *= extent;
        return HSA_STATUS_SUCCESS;
    };
    Extents extents;
    require(library().iterate_event_coord(agent, event, 0, add, &extents),
            "tell a counter's dimensions");
    counters::Shape shape;
    shape.reserve(extents.size());
    for (const auto& [axis, extent] : extents) shape.push_back({axis, extent});
    return shape;
}

// The library's object behind some commands.
class Making {
  public:
    Making(Profile profile, const Gpu::Allocate& allocate) : allocate_(allocate) {
        const hsa_status_t status = library().pmc_create_packets(
            &handle_, &packets_, profile, on_allocate, [](void*, void*) {}, on_copy, this);
        if (!failure_.empty()) throw Refusal(Cause::failed, failure_);
        require(status, "write the commands for these counters");
    }
    Making(const Making&) = delete;
    Making& operator=(const Making&) = delete;
    ~Making() { delete_packets_(handle_); }

    std::uint64_t handle() const { return handle_; }
    const Packets& packets() const { return packets_; }

    std::span<std::uint64_t> output() const {
        require(unfilled_.size() == 1 ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR,
                "keep its results in one buffer");
        return unfilled_.front();
    }

  private:
    static hsa_status_t on_allocate(void** memory, std::uint64_t size, std::uint32_t /*flags*/,
                                    void* data) {
        auto& making = *static_cast<Making*>(data);
        try {
            *memory = making.allocate_(size);
            making.unfilled_.emplace_back(static_cast<std::uint64_t*>(*memory),
                                          size / sizeof(std::uint64_t));
            return HSA_STATUS_SUCCESS;
        } catch (const std::exception& error) {
            making.failure_ = error.what();
            return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
        }
    }

    static hsa_status_t on_copy(void* to, const void* from, std::size_t size, void* data) {
        std::memcpy(to, from, size);
        std::erase_if(static_cast<Making*>(data)->unfilled_, [to](auto buffer) {
            return to >= buffer.data() && to < buffer.data() + buffer.size();
        });
        return HSA_STATUS_SUCCESS;
    }

    const Gpu::Allocate& allocate_;
    decltype(Library::pmc_delete_packets) delete_packets_ = library().pmc_delete_packets;
    std::uint64_t handle_ = 0;
    Packets packets_{};
    std::vector<std::span<std::uint64_t>> unfilled_;  // the buffers that hold no commands
    std::string failure_;
};

Profile profile_of(std::uint64_t agent, std::span<const Event> events) {
    return {agent, events.data(), static_cast<std::uint32_t>(events.size())};
}

// The library leaves these two fields to us.
Packet finished(Packet packet) {
    packet.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC | barrier_bit;
    packet.completion_signal = {};
    return packet;
}

}  // namespace

Gpu::Gpu(const records::Agent& agent) : architecture_(agent.name) {
    const auto number = [&](const char* name) {
        return static_cast<std::uint32_t>(agent.kfd->numbers.at(name));
    };
    const AgentInfo info{.architecture = architecture_.c_str(),
                         .die_count = number("num_xcc"),
                         .engine_count = number("num_shader_banks"),
                         .unit_count = agent.compute_units,
                         .arrays_per_engine = number("simd_arrays_per_engine"),
                         .pci_domain = agent.pci_domain,
                         .pci_location = agent.pci_location};
    require(library().register_agent_info != nullptr
                ? library().register_agent_info(&handle_, &info, agent_info_version_1)
                : library().register_agent(&handle_, &info),
            "take a " + architecture_);
}

Block Gpu::block_named(const std::string& name) const {
    Event event;
    const Profile profile = profile_of(handle_, {&event, 1});
    BlockQuery query{name.c_str()};
    if (library().get_pmc_info(&profile, id_of_block, &query) != HSA_STATUS_SUCCESS) {
        throw Refusal(Cause::not_on_agent, "AMD's aqlprofile knows no block '" + name + "' on a " +
                                               architecture_ + "; a newer ROCm may");
    }
    event.block = query.id;
    Block block{query.id, query.instance_count};
    require(library().get_pmc_info(&profile, counters_of_block, &block.counter_count),
            "describe the block " + name);
    block.shape = shape_of(handle_, event);
    return block;
}

Commands Gpu::commands_for(std::span<const Event> events, const Allocate& allocate) const {
    const Making making(profile_of(handle_, events), allocate);
    const Packets& packets = making.packets();
    return {finished(packets.start), finished(packets.read), finished(packets.stop),
            making.output()};
}

// The library is given an output in which each word holds its own number.
std::vector<Sample> Gpu::samples_of(std::span<const Event> events) const {
    constexpr std::uint64_t first_word = 0x5a00'0000;
    std::list<std::vector<std::uint64_t>> buffers;
    const Allocate allocate = [&](std::size_t size_bytes) {
        return buffers.emplace_back(size_bytes / sizeof(std::uint64_t) + 1).data();
    };
    const Making making(profile_of(handle_, events), allocate);
    const std::span<std::uint64_t> output = making.output();
    std::iota(output.begin(), output.end(), first_word);

    std::vector<Sample> samples;
    const auto add = [](Event event, std::uint64_t /*id*/, std::uint64_t value, void* list) {
        static_cast<std::vector<Sample>*>(list)->push_back({value - first_word, event});
        return HSA_STATUS_SUCCESS;
    };
    require(library().pmc_iterate_data(making.handle(), add, &samples), "list its results");
    for (const Sample& sample : samples) {
        require(sample.word < output.size() ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR,
                "give its results as the GPU writes them");
    }
    return samples;
}

}  // namespace warpwave::amd::aql

#pragma once

#include <cstddef>
#include <cstdint>

// The part of NVTX's binary interface that an injection needs. It only ever grows, and having it
// here lets NVTX be traced without the CUDA toolkit.
namespace warpwave::markers::nvtx {

using Handle = const void*;  // of a domain or a registered string
using RangeId = std::uint64_t;

enum class MessageType : std::int32_t { unknown, narrow, wide, registered };

struct Attributes {
    std::uint16_t version;
    std::uint16_t size;
    std::uint32_t category_and_color[3];
    std::uint64_t payload[2];
    MessageType message_type;
    const void* message;
};
static_assert(sizeof(Attributes) == 48);

enum class Module : int { core = 1, domains = 5 };

// Where a program keeps its pointer to one of NVTX's functions.
struct Slot {
    Module module;
    unsigned index;
};

constexpr Slot mark_ex{Module::core, 1}, mark_a{Module::core, 2}, mark_w{Module::core, 3};
constexpr Slot start_ex{Module::core, 4}, start_a{Module::core, 5}, start_w{Module::core, 6};
constexpr Slot end{Module::core, 7};
constexpr Slot push_ex{Module::core, 8}, push_a{Module::core, 9}, push_w{Module::core, 10};
constexpr Slot pop{Module::core, 11};
constexpr Slot domain_mark{Module::domains, 1};
constexpr Slot domain_start{Module::domains, 2}, domain_end{Module::domains, 3};
constexpr Slot domain_push{Module::domains, 4}, domain_pop{Module::domains, 5};
constexpr Slot register_a{Module::domains, 10}, register_w{Module::domains, 11};
constexpr Slot create_domain_a{Module::domains, 12}, create_domain_w{Module::domains, 13};

using Function = void (*)();

struct Callbacks {
    static constexpr std::uint32_t export_id = 1;

    std::size_t size;
    int (*get_slots)(Module module, Function*** slots, unsigned* count);
};

using GetExportTable = const void* (*)(std::uint32_t id);

}  // namespace warpwave::markers::nvtx

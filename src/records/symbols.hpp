#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/ids.hpp"

// What the loader knows of code, as rocprofv3's JSON and rocpd files list it.
namespace warpwave::records {

struct LoadedObject {
    CodeObjectId id{};
    AgentId agent{};
    std::string uri;
    std::optional<std::uint32_t> file;  // its descriptor; else it was in memory:
    std::uint64_t image_address = 0;
    std::uint64_t image_bytes = 0;
    std::uint64_t load_address = 0;
    std::uint64_t load_bytes = 0;
    std::int64_t load_delta = 0;

    static void fields(auto& self, auto& visit) {
        visit(self.id, self.agent, self.uri, self.file, self.image_address, self.image_bytes,
              self.load_address, self.load_bytes, self.load_delta);
    }
};

struct KernelSymbol {
    KernelId kernel{};
    CodeObjectId object{};
    std::uint32_t argument_bytes = 0;
    std::uint32_t argument_alignment = 0;
    std::uint32_t private_bytes = 0;
    std::uint64_t descriptor = 0;     // the address by which a dispatch names the kernel
    std::int64_t entry_offset = 0;    // from there to its first instruction
    std::uint64_t host_function = 0;  // the address by which HIP launches it
    std::string suffix;               // that the loader's name has after the kernel's

    static void fields(auto& self, auto& visit) {
        visit(self.kernel, self.object, self.argument_bytes, self.argument_alignment,
              self.private_bytes, self.descriptor, self.entry_offset, self.host_function,
              self.suffix);
    }
};

}  // namespace warpwave::records

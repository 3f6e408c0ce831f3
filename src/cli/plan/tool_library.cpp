#include "cli/plan/tool_library.hpp"

#include <elf.h>
#include <unistd.h>

#include <filesystem>

#include "base/file.hpp"
#include "cli/plan/profile_command.hpp"

namespace warpwave::cli {

// It is only read: loading it would run its constructors in this process.
std::string checked_tool_library(const std::string& path) {
    const auto refusal = [&](const std::string& reason) {
        return UsageError("--tool cannot use '" + path + "': " + reason);
    };
    if (access(path.c_str(), R_OK) != 0) throw refusal(describe_errno(errno));
    std::string absolute = std::filesystem::absolute(path);
    if (absolute.find(':') != std::string::npos) {
        throw refusal("ROCP_TOOL_LIBRARIES cannot hold a path with a colon");
    }
    constexpr std::size_t max_bytes = 256 << 20;  // the names of symbols are near the start
    const std::string contents =
        std::filesystem::is_regular_file(path) ? read_small_file(path, max_bytes).value_or("") : "";
    if (!contents.starts_with(ELFMAG)) throw refusal("it is not a shared library");
    if (contents.find(std::string("rocprofiler_configure") + '\0') == std::string::npos) {
        throw refusal("it has no rocprofiler_configure");
    }
    return absolute;
}

}  // namespace warpwave::cli

#include "backends/amd/topology_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <optional>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/numbers.hpp"
#include "base/process.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::amd {
namespace {

constexpr std::size_t max_file_bytes = 64 << 10;

bool can_open(const std::string& path, int flags) {
    const int descriptor = open(path.c_str(), flags | O_CLOEXEC);
    if (descriptor >= 0) close(descriptor);
    return descriptor >= 0;
}

// Where a control group denies a GPU, the driver fails the reading of its files and of links to it.
bool is_denied(const std::string& path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return errno == EPERM;
    char first = 0;
    const bool was_denied = read(descriptor, &first, 1) < 0 && errno == EPERM;
    close(descriptor);
    return was_denied;
}

// Nothing if it is denied.
std::optional<std::string> read_text(const std::string& path) {
    auto text = read_small_file(path, max_file_bytes);
    if (!text && !is_denied(path)) throw Error("cannot read '" + path + "'");
    if (text && text->ends_with('\n')) text->pop_back();
    return text;
}

// Skips the lines that are not a name and one number, such as a cache's list of siblings.
std::optional<Properties> read_properties(const std::string& folder,
                                          std::initializer_list<const char*> required) {
    const std::string path = folder + "/properties";
    const auto text = read_text(path);
    if (!text) return std::nullopt;
    Properties properties;
    for (const std::string& line : split(*text, '\n')) {
        const std::vector<std::string> words = split(line, ' ');
        if (words.size() != 2) continue;
        if (const auto value = as_number<std::uint64_t>(words[1]))
            properties.values[words[0]] = *value;
    }
    for (const char* name : required) {
        if (!properties.values.contains(name)) throw Error("'" + path + "' lacks " + name);
    }
    return properties;
}

std::vector<Properties> read_list(const std::string& folder, std::uint32_t count,
                                  const char* required) {
    std::vector<Properties> list;
    for (std::uint32_t index = 0; index < count; ++index) {
        auto item = read_properties(folder + "/" + std::to_string(index), {required});
        if (item) list.push_back(std::move(*item));
    }
    return list;
}

// False if the node is denied. Throws an Error if it is damaged.
bool read_node(const std::string& folder, NodeFiles& node) {
    const auto id_text = read_text(folder + "/gpu_id");
    if (!id_text) return false;
    const auto gpu_id = as_number<std::uint64_t>(*id_text);
    if (!gpu_id) throw Error("'" + folder + "/gpu_id' holds no number");
    node.gpu_id = static_cast<std::uint32_t>(*gpu_id);

    const auto properties =
        node.gpu_id == 0
            ? read_properties(folder, {"cpu_cores_count"})
            : read_properties(folder, {"simd_count", "simd_per_cu", "drm_render_minor"});
    if (!properties) return false;
    node.properties = *properties;
    if (node.gpu_id != 0) {
        const std::string minor = std::to_string(node.properties["drm_render_minor"]);
        node.is_usable = can_open("/dev/dri/renderD" + minor, O_RDWR);
        node.name = read_text(folder + "/name").value_or("");
    }
    node.memory_banks =
        read_list(folder + "/mem_banks", node.properties["mem_banks_count"], "size_in_bytes");
    node.caches = read_list(folder + "/caches", node.properties["caches_count"], "level");
    node.links = read_list(folder + "/io_links", node.properties["io_links_count"], "node_to");
    return true;
}

}  // namespace

std::uint64_t Properties::wide(const std::string& name) const {
    const auto found = values.find(name);
    return found != values.end() ? found->second : 0;
}

std::vector<NodeFiles> read_topology() {
    std::vector<NodeFiles> nodes;
    for (std::uint32_t number = 0;; ++number) {
        const std::string name = std::to_string(number);
        const std::string folder = "/sys/devices/virtual/kfd/kfd/topology/nodes/" + name;
        if (!can_open(folder, O_PATH)) return nodes;
        NodeFiles node{.number = number};
        try {
            if (!read_node(folder, node)) continue;
        } catch (const Error& error) {
            runtime::warn("node " + name + " of AMD's driver is left out: " + error.what());
            node.is_damaged = true;
        }
        nodes.push_back(std::move(node));
    }
}

}  // namespace warpwave::amd

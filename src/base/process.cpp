#include "base/process.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "base/file.hpp"

namespace warpwave {

std::string environment_variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

void set_environment_variable(const char* name, const std::string& value) {
    if (environment_variable(name) != value) setenv(name, value.c_str(), 1);
}

std::string host_name() {
    char name[HOST_NAME_MAX + 1] = {};
    gethostname(name, HOST_NAME_MAX);
    return name;
}

std::vector<std::string> command_line() {
    const std::string text = read_small_file("/proc/self/cmdline").value_or("");
    std::vector<std::string> words;
    for (std::size_t at = 0; at < text.size(); at += words.back().size() + 1) {
        words.emplace_back(text.c_str() + at);
    }
    return words;
}

std::vector<std::string> loaded_libraries() {
    std::vector<std::string> paths;
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t, void* out) {
            const bool is_program = object->dlpi_name[0] == '\0';
            if (!is_program) static_cast<decltype(paths)*>(out)->emplace_back(object->dlpi_name);
            return 0;
        },
        &paths);
    return paths;
}

std::string library_holding(const void* address) {
    Dl_info found{};
    return dladdr(address, &found) != 0 ? found.dli_fname : "";
}

void keep_loaded(const void* address) {
    const std::string path = library_holding(address);
    if (dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) dlerror();
}

void print_message(std::string_view text) {
    std::string line = "warpwave: " + std::string(text);
    std::replace(line.begin(), line.end(), '\n', ' ');
    line += '\n';
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> pieces;
    while (!text.empty()) {
        const std::size_t size = std::min(text.find(separator), text.size());
        if (size > 0) pieces.emplace_back(text.substr(0, size));
        text.remove_prefix(std::min(size + 1, text.size()));
    }
    return pieces;
}

std::uint64_t available_host_bytes() {
    const std::string text = read_small_file("/proc/meminfo").value_or("");
    const std::string key = "MemAvailable:";
    const std::size_t place = text.find(key);
    if (place == std::string::npos) return ~std::uint64_t{0};
    return std::strtoull(&text[place + key.size()], nullptr, 10) << 10;
}

}  // namespace warpwave

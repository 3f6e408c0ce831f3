#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace warpwave {

// Sorted. None if the folder cannot be read; an empty path is the working folder.
inline std::vector<std::string> names_in(const std::filesystem::path& folder) {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder.empty() ? "." : folder, error);
         !error && entry != end(entry); entry.increment(error)) {
        names.push_back(entry->path().filename());
    }
    std::ranges::sort(names);
    return names;
}

// Whether it is the start, a whole number and the end.
inline bool is_numbered(std::string_view name, std::string_view start, std::string_view end = "") {
    if (!name.starts_with(start)) return false;
    name.remove_prefix(start.size());
    const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    return digits > 0 && name.substr(digits) == end;
}

}  // namespace warpwave

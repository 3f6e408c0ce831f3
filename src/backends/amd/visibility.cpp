#include "backends/amd/visibility.hpp"

#include <strings.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <string>

namespace warpwave::amd {
namespace {

using Indices = std::vector<std::size_t>;
using Uuids = std::vector<std::string>;

std::string uuid_text(std::uint64_t unique_id) {
    if (unique_id == 0) return {};
    char text[sizeof "GPU-0123456789abcdef"];
    std::snprintf(text, sizeof text, "GPU-%016" PRIx64, unique_id);
    return text;
}

// Empty ones too: like any entry that names no device, they end the list.
std::vector<std::string> entries_of(std::string_view list) {
    std::vector<std::string> entries(1);
    for (const char letter : list) {
        if (letter == ',') {
            entries.emplace_back();
        } else {
            entries.back() += letter;
        }
    }
    return entries;
}

bool contains(const Indices& indices, std::size_t index) {
    return std::ranges::find(indices, index) != indices.end();
}

// ROCr ignores case and blanks, and takes an index in any of C's bases or a UUID's unique start.
std::optional<std::size_t> find_for_hsa(std::string entry, const Uuids& uuids) {
    entry.erase(entry.find_last_not_of(" \t") + 1);
    entry.erase(0, entry.find_first_not_of(" \t"));
    if (entry.empty()) return std::nullopt;
    char* end = nullptr;
    const std::size_t index = std::strtoul(entry.c_str(), &end, 0);
    if (*end == '\0') return index < uuids.size() ? std::optional(index) : std::nullopt;
    const auto matches = [&entry](const std::string& uuid) {
        return strncasecmp(uuid.c_str(), entry.c_str(), entry.size()) == 0;
    };
    if (entry.size() < sizeof "GPU-" || std::ranges::count_if(uuids, matches) != 1) return {};
    return std::ranges::find_if(uuids, matches) - uuids.begin();
}

Indices select_for_hsa(const char* list, const Uuids& uuids) {
    Indices selected;
    if (list == nullptr) {
        selected.resize(uuids.size());
        std::iota(selected.begin(), selected.end(), 0);
        return selected;
    }
    for (const std::string& entry : entries_of(list)) {
        const auto index = find_for_hsa(entry, uuids);
        if (!index || contains(selected, *index)) break;
        selected.push_back(*index);
    }
    return selected;
}

// HIP and OpenCL choose among ROCr's devices, by plain index or the first UUID that begins so.
// These are the rules of version 6: before it, an empty list hid nothing and a UUID everything.
Indices select_among(const Indices& offered, const char* list, const Uuids& uuids) {
    if (list == nullptr) return offered;
    Indices selected;
    for (const std::string& entry : entries_of(list)) {
        const auto is_named = [&](std::size_t position) {
            return entry == std::to_string(position) ||
                   (entry.starts_with("GPU-") && uuids[offered[position]].starts_with(entry));
        };
        std::size_t position = 0;
        while (position < offered.size() && !is_named(position)) ++position;
        if (position == offered.size()) break;
        if (!contains(selected, offered[position])) selected.push_back(offered[position]);
    }
    return selected;
}

}  // namespace

VisibleGpus find_visible_gpus(const std::vector<std::uint64_t>& unique_ids) {
    Uuids uuids(unique_ids.size());
    std::ranges::transform(unique_ids, uuids.begin(), uuid_text);
    const char* hip_list = std::getenv("HIP_VISIBLE_DEVICES");
    if (hip_list == nullptr) hip_list = std::getenv("CUDA_VISIBLE_DEVICES");
    const Indices hsa = select_for_hsa(std::getenv("ROCR_VISIBLE_DEVICES"), uuids);
    return {.hsa = hsa,
            .hip = select_among(hsa, hip_list, uuids),
            .opencl = select_among(hsa, std::getenv("GPU_DEVICE_ORDINAL"), uuids)};
}

}  // namespace warpwave::amd

#include "export/rocpd/extdata.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "export/json/objects.hpp"

namespace warpwave::exports::rocpd {
namespace {

constexpr std::array<std::string_view, 4> timing_names{"measured", "batch", "missing", "failed"};

}  // namespace

ExtdataWriter& ExtdataWriter::add(std::string_view key, std::uint64_t value) {
    return add_json(key, std::to_string(value));
}

ExtdataWriter& ExtdataWriter::add(std::string_view key, std::string_view value) {
    return add_json(key, json::quoted(value));
}

ExtdataWriter& ExtdataWriter::add_json(std::string_view key, const std::string& value) {
    text_.pop_back();
    if (text_.size() > 1) text_ += ',';
    text_.append(json::quoted(key)).append(":").append(value).append("}");
    return *this;
}

Extdata::Extdata(std::string_view json) {
    if (json == "{}") return;
    const auto object = nlohmann::json::parse(json, nullptr, false);
    if (!object.is_object()) return;
    const auto take = [this](const std::string& path, const nlohmann::json& value) {
        if (value.is_number_integer()) numbers_[path] = value.get<std::uint64_t>();
        if (value.is_string()) texts_[path] = value.get<std::string>();
    };
    for (const auto& [key, value] : object.items()) {
        take(key, value);
        if (!value.is_object()) continue;
        const std::string stem = key + '.';
        for (const auto& [inner_key, inner] : value.items()) take(stem + inner_key, inner);
    }
}

std::uint64_t Extdata::number(const std::string& path, std::uint64_t otherwise) const {
    if (const auto found = numbers_.find(path); found != numbers_.end()) return found->second;
    const std::string digits = text(path);
    std::from_chars(digits.data(), digits.data() + digits.size(), otherwise);
    return otherwise;
}

std::string Extdata::text(const std::string& path) const {
    const auto found = texts_.find(path);
    return found != texts_.end() ? found->second : "";
}

// A later version may have more reasons why work has no times.
std::string_view name_of(records::Timing timing) {
    const bool is_known = number(timing) < timing_names.size();
    return timing_names[number(is_known ? timing : records::Timing::missing)];
}

std::optional<records::Timing> timing_named(std::string_view name) {
    const auto* const found = std::ranges::find(timing_names, name);
    if (found == timing_names.end()) return std::nullopt;
    return static_cast<records::Timing>(found - timing_names.begin());
}

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view alphabet = "0123456789abcdef";
    std::string digits;
    for (const unsigned char byte : bytes) digits += {alphabet[byte >> 4], alphabet[byte & 15]};
    return digits;
}

std::string from_hex(std::string_view digits) {
    std::string bytes;
    for (; !digits.empty(); digits.remove_prefix(2)) {
        const std::string_view pair = digits.substr(0, 2);
        unsigned byte = 0;
        const char* const end = std::from_chars(pair.begin(), pair.end(), byte, 16).ptr;
        if (end - pair.begin() != 2) throw Error("it is not hexadecimal");
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

}  // namespace warpwave::exports::rocpd

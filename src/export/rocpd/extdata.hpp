#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "records/events.hpp"

// The JSON objects in `extdata` columns, which hold what the schema has no column for.
namespace warpwave::exports::rocpd {

class ExtdataWriter {
  public:
    // Goes on with the text of an object.
    explicit ExtdataWriter(std::string object = "{}") : text_(std::move(object)) {}

    ExtdataWriter& add(std::string_view key, std::uint64_t value);
    ExtdataWriter& add(std::string_view key, std::string_view value);

    void add_unless_zero(std::string_view key, std::uint64_t value) {
        if (value != 0) add(key, value);
    }

    const std::string& text() const { return text_; }

  private:
    ExtdataWriter& add_json(std::string_view key, const std::string& value);

    std::string text_;
};

// The numbers and texts of an object and of the objects in it, by paths such as "grid_max_dim.x".
class Extdata {
  public:
    // What is no JSON object has no keys.
    explicit Extdata(std::string_view json);

    bool has(const std::string& path) const {
        return numbers_.contains(path) || texts_.contains(path);
    }

    // Also for digits in quotes.
    std::uint64_t number(const std::string& path, std::uint64_t otherwise = 0) const;
    std::string text(const std::string& path) const;

    const std::map<std::string, std::uint64_t>& numbers() const { return numbers_; }

  private:
    std::map<std::string, std::uint64_t> numbers_;
    std::map<std::string, std::string> texts_;
};

std::string_view name_of(records::Timing timing);
std::optional<records::Timing> timing_named(std::string_view name);

std::string to_hex(std::string_view bytes);

// Throws an Error for other text.
std::string from_hex(std::string_view digits);

}  // namespace warpwave::exports::rocpd

#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "records/events.hpp"

namespace warpwave::exports::json {

// One member of a word of packed fields. One without a name is skipped.
struct BitField {
    std::string_view name;
    int width = 1;
};

// Writes JSON as it is told, and puts in the commas. A member of an object is key(), then a value.
class Writer {
  public:
    enum class Layout : bool { one_line, indented };
    using Sink = std::function<void(std::string_view)>;

    explicit Writer(Sink sink, Layout layout = Layout::one_line);

    // Gives the sink what it has not had yet.
    void flush();

    // For our own keys, which need no escapes.
    Writer& key(std::string_view name);
    Writer& foreign_key(std::string_view name);

    void value(std::string_view text);
    void value(double number);  // null if it is not finite
    void value(const std::vector<std::string>& texts);

    template <std::integral Number>
    void value(Number number) {
        if constexpr (std::same_as<Number, bool>) {
            literal(number ? "true" : "false");
        } else if constexpr (std::is_signed_v<Number>) {
            integer(std::int64_t{number});
        } else {
            integer(std::uint64_t{number});
        }
    }

    template <typename Number>
    void value(const records::Extent<Number>& extent) {
        object([&] { field("x", extent.x).field("y", extent.y).field("z", extent.z); });
    }

    void object(const auto& write_members) {
        open('{');
        write_members();
        close('}');
    }

    void list(const auto& write_items) {
        open('[');
        write_items();
        close(']');
    }

    // One object for each item, with the members that `write_members(item)` writes.
    void objects(const auto& items, const auto& write_members) {
        list([&] {
            for (const auto& item : items) object([&] { write_members(item); });
        });
    }

    Writer& field(std::string_view name, const auto& content) {
        key(name).value(content);
        return *this;
    }

    // "name":{"handle":id}
    Writer& handle(std::string_view name, std::uint64_t id);

    // A member for each field, from the lowest bit up.
    void bit_fields(std::uint64_t word, std::span<const BitField> layout);

  private:
    void open(char bracket);
    void close(char bracket);
    void integer(std::uint64_t number);
    void integer(std::int64_t number);
    void literal(std::string_view text);

    // Separates an item from the last, and gives room for that many bytes of it.
    char* begin_item(std::size_t max_bytes);
    void start_line();
    char* room(std::size_t bytes);
    void append(std::string_view text);
    void wrote_until(const char* end) { used_bytes_ = end - buffer_.data(); }

    enum class After : std::uint8_t { key, opening, item };

    Sink sink_;
    Layout layout_;
    std::vector<char> buffer_;
    std::size_t used_bytes_ = 0;
    std::size_t depth_ = 0;
    After after_ = After::key;
};

// What `write` writes.
std::string text_of(const std::function<void(Writer&)>& write);

}  // namespace warpwave::exports::json

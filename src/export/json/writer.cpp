#include "export/json/writer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/utf8.hpp"
#include "export/json/objects.hpp"

namespace warpwave::exports::json {
namespace {

constexpr std::size_t buffer_bytes = 16 << 10;
constexpr std::size_t max_number_bytes = 32;
constexpr std::size_t indent_width = 4;

bool needs_escape(char byte) {
    return byte == '"' || byte == '\\' || static_cast<unsigned char>(byte) < ' ';
}

std::string escape(char byte) {
    constexpr std::string_view digits = "0123456789abcdef";
    if (byte == '\n') return "\\n";
    if (byte == '\t') return "\\t";
    if (byte >= ' ') return {'\\', byte};
    return {'\\', 'u', '0', '0', digits[byte / 16], digits[byte % 16]};
}

}  // namespace

Writer::Writer(Sink sink, Layout layout)
    : sink_(std::move(sink)), layout_(layout), buffer_(buffer_bytes) {}

void Writer::flush() {
    sink_({buffer_.data(), used_bytes_});
    used_bytes_ = 0;
}

char* Writer::room(std::size_t bytes) {
    if (used_bytes_ + bytes > buffer_.size()) [[unlikely]] {
        flush();
        buffer_.resize(std::max(buffer_.size(), bytes));
    }
    return buffer_.data() + used_bytes_;
}

void Writer::append(std::string_view text) {
    wrote_until(std::ranges::copy(text, room(text.size())).out);
}

void Writer::start_line() { append('\n' + std::string(depth_ * indent_width, ' ')); }

inline char* Writer::begin_item(std::size_t max_bytes) {
    if (after_ == After::item) {
        *room(1) = ',';
        ++used_bytes_;
    }
    if (layout_ == Layout::indented && after_ != After::key) start_line();
    after_ = After::item;
    return room(max_bytes);
}

void Writer::open(char bracket) {
    *begin_item(1) = bracket;
    ++used_bytes_;
    ++depth_;
    after_ = After::opening;
}

void Writer::close(char bracket) {
    --depth_;
    if (layout_ == Layout::indented && after_ == After::item) start_line();
    *room(1) = bracket;
    ++used_bytes_;
    after_ = After::item;
}

Writer& Writer::key(std::string_view name) {
    char* end = begin_item(name.size() + 4);
    *end++ = '"';
    end = std::ranges::copy(name, end).out;
    *end++ = '"';
    *end++ = ':';
    if (layout_ == Layout::indented) *end++ = ' ';
    wrote_until(end);
    after_ = After::key;
    return *this;
}

Writer& Writer::foreign_key(std::string_view name) {
    value(name);
    append(layout_ == Layout::indented ? ": " : ":");
    after_ = After::key;
    return *this;
}

void Writer::literal(std::string_view text) {
    wrote_until(std::ranges::copy(text, begin_item(text.size())).out);
}

void Writer::integer(std::uint64_t number) {
    char* const start = begin_item(max_number_bytes);
    wrote_until(std::to_chars(start, start + max_number_bytes, number).ptr);
}

void Writer::integer(std::int64_t number) {
    char* const start = begin_item(max_number_bytes);
    wrote_until(std::to_chars(start, start + max_number_bytes, number).ptr);
}

void Writer::value(double number) {
    if (!std::isfinite(number)) return literal("null");
    char* const start = begin_item(max_number_bytes);
    const std::string_view digits(start,
                                  std::to_chars(start, start + max_number_bytes, number).ptr);
    used_bytes_ += digits.size();
    // Or readers would take it for an integer.
    if (digits.find_first_of(".e") == std::string_view::npos) append(".0");
}

void Writer::value(std::string_view text) {
    std::string repaired;
    if (!is_valid_utf8(text)) text = repaired = valid_utf8(text);
    literal("\"");
    while (!text.empty()) {
        const std::size_t plain_bytes = std::ranges::find_if(text, needs_escape) - text.begin();
        append(text.substr(0, plain_bytes));
        if (plain_bytes == text.size()) break;
        append(escape(text[plain_bytes]));
        text.remove_prefix(plain_bytes + 1);
    }
    append("\"");
}

void Writer::value(const std::vector<std::string>& texts) {
    list([&] {
        for (const std::string& text : texts) value(text);
    });
}

Writer& Writer::handle(std::string_view name, std::uint64_t id) {
    key(name).object([&] { field("handle", id); });
    return *this;
}

void Writer::bit_fields(std::uint64_t word, std::span<const BitField> layout) {
    for (const auto& [name, width] : layout) {
        if (!name.empty()) field(name, word & ((std::uint64_t{1} << width) - 1));
        word >>= width;
    }
}

std::string text_of(const std::function<void(Writer&)>& write) {
    std::string text;
    Writer out([&](std::string_view piece) { text += piece; });
    write(out);
    out.flush();
    return text;
}

std::string quoted(std::string_view text) {
    return text_of([&](Writer& out) { out.value(text); });
}

}  // namespace warpwave::exports::json

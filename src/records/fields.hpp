#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/varint.hpp"

// Encodes a struct that lists its fields in `static void fields(auto& self, auto& visit)`.
// Fields are matched by position and missing ones keep their defaults, so a struct may grow at its
// end without a new format version.
namespace warpwave::records {

class FieldWriter {
  public:
    explicit FieldWriter(std::string& out) : out_(out) {}

    void operator()(const auto&... fields) { (put(fields), ...); }

  private:
    void put(const std::string& text) { append_sized(out_, text); }

    void put(const std::vector<std::string>& texts) {
        append_varint(out_, texts.size());
        for (const std::string& text : texts) put(text);
    }

    template <typename Number>
    void put(const Number& value) {
        append_varint(out_, static_cast<std::uint64_t>(value));
    }

    std::string& out_;
};

class FieldReader {
  public:
    explicit FieldReader(std::string_view in) : in_(in) {}

    void operator()(auto&... fields) { ((in_.empty() ? void() : take(fields)), ...); }

  private:
    void take(std::string& text) { text = take_sized(in_); }

    void take(std::vector<std::string>& texts) {
        for (auto count = take_varint(in_); count > 0; --count) take(texts.emplace_back());
    }

    template <typename Number>
    void take(Number& value) {
        value = static_cast<Number>(take_varint(in_));
    }

    std::string_view in_;
};

template <typename Record>
std::string encode_fields(const Record& record) {
    std::string bytes;
    FieldWriter writer(bytes);
    Record::fields(record, writer);
    return bytes;
}

// Throws an Error if the bytes are malformed.
template <typename Record>
Record decode_fields(std::string_view bytes) {
    Record record;
    FieldReader reader(bytes);
    Record::fields(record, reader);
    return record;
}

}  // namespace warpwave::records

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/varint.hpp"

// Encodes a struct that lists its fields in `static void fields(auto& self, auto& visit)`.
// Fields are matched by position and missing ones keep their defaults, so a struct may grow at its
// end without a new format version. So may a struct within it, which is stored with its size.
namespace warpwave::records {

template <typename Record>
std::string encode_fields(const Record& record);

// Throws an Error if the bytes are malformed.
template <typename Record>
Record decode_fields(std::string_view bytes);

class FieldWriter {
  public:
    explicit FieldWriter(std::string& out) : out_(out) {}

    void operator()(const auto&... fields) { (put(fields), ...); }

  private:
    void put(const std::string& text) { append_sized(out_, text); }

    template <typename Item>
    void put(const std::vector<Item>& items) {
        put(items.size());
        for (const Item& item : items) put(item);
    }

    template <typename Key, typename Value>
    void put(const std::map<Key, Value>& items) {
        put(items.size());
        for (const auto& [key, value] : items) (*this)(key, value);
    }

    template <typename Item>
    void put(const std::optional<Item>& item) {
        put(item.has_value());
        if (item) put(*item);
    }

    template <typename Value>
    void put(const Value& value) {
        if constexpr (std::is_class_v<Value>) {
            put(encode_fields(value));
        } else {
            append_varint(out_, static_cast<std::uint64_t>(value));
        }
    }

    std::string& out_;
};

class FieldReader {
  public:
    explicit FieldReader(std::string_view in) : in_(in) {}

    void operator()(auto&... fields) { ((in_.empty() ? void() : take(fields)), ...); }

  private:
    // An item of one byte may take a hundred in memory.
    std::uint64_t take_count() {
        constexpr std::uint64_t max_items = 1 << 20;
        const std::uint64_t count = take_varint(in_);
        if (count > max_items) throw Error("a list claims more than 1,048,576 items");
        return count;
    }

    void take(std::string& text) { text = take_sized(in_); }

    template <typename Item>
    void take(std::vector<Item>& items) {
        for (auto count = take_count(); count > 0; --count) take(items.emplace_back());
    }

    template <typename Key, typename Value>
    void take(std::map<Key, Value>& items) {
        for (auto count = take_count(); count > 0; --count) {
            Key key{};
            take(key);
            take(items[key]);
        }
    }

    template <typename Item>
    void take(std::optional<Item>& item) {
        if (take_varint(in_) != 0) take(item.emplace());
    }

    template <typename Value>
    void take(Value& value) {
        if constexpr (std::is_class_v<Value>) {
            value = decode_fields<Value>(take_sized(in_));
        } else {
            value = static_cast<Value>(take_varint(in_));
        }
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

template <typename Record>
Record decode_fields(std::string_view bytes) {
    Record record;
    FieldReader reader(bytes);
    Record::fields(record, reader);
    return record;
}

}  // namespace warpwave::records

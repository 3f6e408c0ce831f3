#include "trace/columns.hpp"

#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "base/varint.hpp"

namespace warpwave::trace {
namespace {

using records::Coding;
using Values = std::vector<std::uint64_t>;

static_assert(std::endian::native == std::endian::little);

// Maps small differences of either sign to small numbers.
std::uint64_t zigzag(std::uint64_t difference) { return (difference << 1) ^ -(difference >> 63); }
std::uint64_t unzigzag(std::uint64_t stored) { return (stored >> 1) ^ -(stored & 1); }

// Calls `act` with a value of the unsigned type that has the field's size.
void with_field_type(const records::Column& column, const auto& act) {
    if (column.size == 2) return act(std::uint16_t{});
    if (column.size == 4) return act(std::uint32_t{});
    act(std::uint64_t{});
}

// Returns whether all values are the same.
bool gather(const std::byte* events, std::size_t stride, const records::Column& column,
            Values& values) {
    std::uint64_t differences = 0;
    with_field_type(column, [&](auto field) {
        const std::byte* place = events + column.offset;
        std::memcpy(&field, place, sizeof field);
        const std::uint64_t first = field;
        for (std::uint64_t& value : values) {
            std::memcpy(&field, place, sizeof field);
            value = field;
            differences |= field ^ first;
            place += stride;
        }
    });
    return differences == 0;
}

void scatter(const Values& values, const records::Column& column, std::size_t stride,
             std::byte* events) {
    with_field_type(column, [&](auto field) {
        std::byte* place = events + column.offset;
        for (const std::uint64_t value : values) {
            std::memcpy(place, &value, sizeof field);
            place += stride;
        }
    });
}

char* put_values(Coding coding, const Values& values, const Values& previous_column, char* out) {
    if (coding == Coding::same_in_all) return put_varint(out, values.front());
    if (coding == Coding::nothing) {
        for (const std::uint64_t value : values) out = put_varint(out, value);
    } else if (coding == Coding::previous_record) {
        std::uint64_t previous = 0;
        for (const std::uint64_t value : values) {
            out = put_varint(out, zigzag(value - std::exchange(previous, value)));
        }
    } else {
        const std::uint64_t* base = previous_column.data();
        for (const std::uint64_t value : values) out = put_varint(out, zigzag(value - *base++));
    }
    return out;
}

void take_values(std::uint64_t coding, std::string_view in, const Values& previous_column,
                 Values& values) {
    if (coding == number(Coding::same_in_all)) {
        values.assign(values.size(), take_varint(in));
    } else if (coding == number(Coding::nothing)) {
        for (std::uint64_t& value : values) value = take_varint(in);
    } else if (coding == number(Coding::previous_record)) {
        std::uint64_t previous = 0;
        for (std::uint64_t& value : values) value = previous += unzigzag(take_varint(in));
    } else if (coding == number(Coding::previous_column)) {
        const std::uint64_t* base = previous_column.data();
        for (std::uint64_t& value : values) value = *base++ + unzigzag(take_varint(in));
    } else {
        throw Error("a column has the unknown coding " + std::to_string(coding));
    }
}

}  // namespace

void encode_columns(const records::Schema& schema, std::span<const std::byte> events,
                    std::string& out) {
    const std::size_t count = events.size() / schema.record_bytes;
    thread_local Values values;
    thread_local Values previous_column;
    thread_local std::string bytes;
    values.resize(count);
    previous_column.resize(count);
    bytes.resize(count * max_varint_bytes);

    for (const records::Column& column : schema.columns) {
        const bool all_same = gather(events.data(), schema.record_bytes, column, values);
        const Coding coding = all_same ? Coding::same_in_all : column.coding;
        append_varint(out, number(coding));
        const char* end = put_values(coding, values, previous_column, bytes.data());
        append_sized(out, {bytes.data(), end});
        values.swap(previous_column);
    }
}

void decode_columns(const records::Schema& schema, std::string_view in,
                    std::span<std::byte> events) {
    Values values(events.size() / schema.record_bytes);
    Values previous_column(values.size());
    for (const records::Column& column : schema.columns) {
        if (in.empty()) return;
        const std::uint64_t coding = take_varint(in);
        take_values(coding, take_sized(in), previous_column, values);
        scatter(values, column, schema.record_bytes, events.data());
        values.swap(previous_column);
    }
}

}  // namespace warpwave::trace

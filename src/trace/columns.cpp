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

// Calls `act` with a value of the unsigned type that has the field's size.
void with_field_type(const records::Column& column, const auto& act) {
    if (column.size == 1) return act(std::uint8_t{});
    if (column.size == 2) return act(std::uint16_t{});
    if (column.size == 4) return act(std::uint32_t{});
    act(std::uint64_t{});
}

template <typename Type>
std::uint64_t load(const std::byte* place) {
    Type field;
    std::memcpy(&field, place, sizeof field);
    return field;
}

// One field of every event of a block, as offsets into the block.
struct Field {
    std::span<const std::byte> events;
    std::size_t stride;
    std::size_t offset;
};

template <typename Type>
std::uint64_t first_step(const Field& field) {
    if (field.events.size() == field.stride) return 0;
    const std::byte* const first = field.events.data() + field.offset;
    return load<Type>(first + field.stride) - load<Type>(first);
}

// Stops at the first value out of step, so it costs a full pass only where it saves one.
template <typename Type>
Coding choose_coding(const Field& field, Coding usual) {
    const std::byte* const events = field.events.data();
    const std::uint64_t step = first_step<Type>(field);
    std::uint64_t expected = load<Type>(events + field.offset);
    for (std::size_t at = field.offset; at < field.events.size(); at += field.stride) {
        if (load<Type>(events + at) != expected) return usual;
        expected += step;
    }
    return step == 0 ? Coding::same_in_all : Coding::even_steps;
}

// The collector spends much of its time here, hence a loop for each type and coding.
template <typename Type>
char* put_values(Coding coding, const Field& field, char* out) {
    const std::byte* const events = field.events.data();
    const auto put_each = [out, events, field](auto stored_for) {
        char* end = out;
        for (std::size_t at = field.offset; at < field.events.size(); at += field.stride) {
            end = put_varint(end, stored_for(events + at));
        }
        return end;
    };
    switch (coding) {
        case Coding::same_in_all:
            return put_varint(out, load<Type>(events + field.offset));
        case Coding::even_steps:
            out = put_varint(out, load<Type>(events + field.offset));
            return put_varint(out, zigzag(first_step<Type>(field)));
        case Coding::nothing:
            return put_each([](const std::byte* place) { return load<Type>(place); });
        case Coding::reversed_bytes:
            return put_each(
                [](const std::byte* place) { return __builtin_bswap64(load<Type>(place)); });
        case Coding::previous_record:
            return put_each([previous = std::uint64_t{0}](const std::byte* place) mutable {
                const std::uint64_t value = load<Type>(place);
                return zigzag(value - std::exchange(previous, value));
            });
        case Coding::previous_column:
            return put_each([](const std::byte* place) {
                return zigzag(load<Type>(place) - load<Type>(place - sizeof(Type)));
            });
    }
    return out;
}

void scatter(const Values& values, const records::Column& column, std::size_t stride,
             std::byte* events) {
    with_field_type(column, [&](auto field) {
        std::size_t at = column.offset;
        for (const std::uint64_t value : values) {
            std::memcpy(events + at, &value, sizeof field);
            at += stride;
        }
    });
}

void take_values(std::uint64_t coding, std::string_view in, const Values& previous_column,
                 Values& values) {
    if (coding == number(Coding::same_in_all)) {
        values.assign(values.size(), take_varint(in));
    } else if (coding == number(Coding::even_steps)) {
        std::uint64_t next = take_varint(in);
        const std::uint64_t step = unzigzag(take_varint(in));
        for (std::uint64_t& value : values) value = std::exchange(next, next + step);
    } else if (coding == number(Coding::nothing)) {
        for (std::uint64_t& value : values) value = take_varint(in);
    } else if (coding == number(Coding::reversed_bytes)) {
        for (std::uint64_t& value : values) value = __builtin_bswap64(take_varint(in));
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
    thread_local std::string bytes;
    bytes.resize(events.size() / schema.record_bytes * max_varint_bytes);
    for (const records::Column& column : schema.columns) {
        with_field_type(column, [&]<typename Type>(Type) {
            const Field field{events, schema.record_bytes, column.offset};
            const Coding coding = choose_coding<Type>(field, column.coding);
            append_varint(out, number(coding));
            append_sized(out, {bytes.data(), put_values<Type>(coding, field, bytes.data())});
        });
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

#include "sdk/argument_text.hpp"

#include <array>
#include <charconv>
#include <cstring>
#include <limits>
#include <utility>

#include "sdk/safe_read.hpp"

namespace warpwave::sdk {
namespace {

template <typename T>
T load(const std::byte* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

std::uint64_t load_unsigned(const std::byte* bytes, std::size_t size) {
    if (size == 1) return load<std::uint8_t>(bytes);
    if (size == 2) return load<std::uint16_t>(bytes);
    return size == 4 ? load<std::uint32_t>(bytes) : load<std::uint64_t>(bytes);
}

std::int64_t load_signed(const std::byte* bytes, std::size_t size) {
    const std::size_t spare_bits = 64 - 8 * size;
    return static_cast<std::int64_t>(load_unsigned(bytes, size) << spare_bits) >> spare_bits;
}

template <typename Number, typename... Base>
std::string digits(Number number, Base... base) {
    std::array<char, 32> text;
    return {text.data(), std::to_chars(text.begin(), text.end(), number, base...).ptr};
}

std::string hexadecimal(std::uint64_t number) { return "0x" + digits(number, 16); }

std::string print_triple(ValueType type, const std::byte* bytes, std::array<const char*, 3> names) {
    std::string text;
    for (const char* name : names) {
        text.append(text.empty() ? "{" : ", ").append(name).append("=");
        text += digits(load_unsigned(bytes, type.alignment));
        bytes += type.alignment;
    }
    return text + "}";
}

// The tables do not know a struct's members, but most are as wide as its alignment.
std::string print_record(ValueType type, const std::byte* bytes) {
    std::string text;
    for (std::size_t offset = 0; offset < type.size; offset += type.alignment) {
        text += text.empty() ? "{" : ", ";
        text += hexadecimal(load_unsigned(bytes + offset, type.alignment));
    }
    return text + "}";
}

std::string print_value(ValueType type, const std::byte* bytes) {
    switch (type.form) {
        case Form::signed_number:
        case Form::character:
            return digits(load_signed(bytes, type.size));
        case Form::unsigned_number:
            return digits(load_unsigned(bytes, type.size));
        case Form::real_number:
            return type.size == 4 ? digits(load<float>(bytes)) : digits(load<double>(bytes));
        case Form::handle:
        case Form::pointer:
            return hexadecimal(load_unsigned(bytes, type.size));
        case Form::dim3:
            return print_triple(type, bytes, {"x", "y", "z"});
        case Form::extent:
            return print_triple(type, bytes, {"width", "height", "depth"});
        case Form::record:
            return print_record(type, bytes);
        case Form::opaque:
            break;
    }
    return {};
}

std::optional<std::string> print_pointee(ValueType type, std::uintptr_t pointer) {
    if (type.form == Form::opaque) return std::nullopt;
    if (type.form == Form::character) return safe_read_string(pointer, max_string_length);
    std::array<std::byte, std::numeric_limits<decltype(type.size)>::max()> bytes;
    if (!safe_read(pointer, std::span(bytes).first(type.size))) return std::nullopt;
    return print_value(type, bytes.data());
}

}  // namespace

ArgumentText print_argument(const Parameter& parameter, const std::byte* address,
                            int max_dereferences) {
    if (parameter.stars == 0) return {print_value(parameter.value, address), 0};

    auto pointer = load<std::uintptr_t>(address);
    int followed = 0;
    for (; followed < max_dereferences; ++followed) {
        if (followed + 1 == parameter.stars) {
            std::optional<std::string> text = print_pointee(parameter.value, pointer);
            if (!text) break;
            return {std::move(*text), followed + 1};
        }
        std::array<std::byte, sizeof pointer> next;
        if (!safe_read(pointer, next)) break;
        pointer = load<std::uintptr_t>(next.data());
    }
    return {hexadecimal(pointer), followed};
}

}  // namespace warpwave::sdk

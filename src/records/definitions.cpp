#include "records/definitions.hpp"

#include "records/fields.hpp"

namespace warpwave::records {
namespace {

template <std::size_t index = 0>
std::optional<Definition> decode_alternative(std::uint64_t wanted, std::string_view bytes) {
    if constexpr (index == std::variant_size_v<Definition>) {
        return std::nullopt;
    } else {
        if (wanted != index) return decode_alternative<index + 1>(wanted, bytes);
        return decode_fields<std::variant_alternative_t<index, Definition>>(bytes);
    }
}

}  // namespace

std::string encode(const Definition& definition) {
    std::string bytes;
    append_varint(bytes, definition.index());
    return bytes + std::visit([](const auto& held) { return encode_fields(held); }, definition);
}

std::optional<Definition> decode(std::string_view bytes) {
    const std::uint64_t index = take_varint(bytes);
    return decode_alternative(index, bytes);
}

}  // namespace warpwave::records

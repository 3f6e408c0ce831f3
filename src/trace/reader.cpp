#include "trace/reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/varint.hpp"
#include "trace/blocks.hpp"
#include "trace/columns.hpp"
#include "trace/format.hpp"

namespace warpwave::trace {
namespace {

// Gives nothing for a kind from a later version.
template <std::size_t index = 0>
std::optional<Events> decode_events(std::uint64_t kind, std::string_view in) {
    if constexpr (index == std::variant_size_v<Events>) {
        return std::nullopt;
    } else {
        using List = std::variant_alternative_t<index, Events>;
        static_assert(number(List::value_type::kind) == index);
        if (kind != index) return decode_events<index + 1>(kind, in);
        const std::uint64_t count = take_varint(in);
        if (count > max_block_records) throw Error("it claims more than 65,536 records");
        List events(count);
        decode_columns(records::schema_of(List::value_type::kind), in,
                       std::as_writable_bytes(std::span(events)));
        return events;
    }
}

}  // namespace

Reader::Reader(const std::string& path) : file_(path, O_RDONLY) {
    std::string start(magic.size(), '\0');
    std::uint32_t version = 0;
    file_.read(start.data(), start.size());
    if (start != magic || file_.read(&version, sizeof version) < sizeof version || version == 0) {
        throw Error(fmt::format("'{}' is not a warpwave trace (a .wwt file)", path));
    }
    if (version > format_version) {
        throw Error(
            fmt::format("'{}' has format version {}, and this warpwave reads up to {}: "
                        "use a newer warpwave",
                        path, version, format_version));
    }
    next_position_ = magic.size() + sizeof version;
}

std::optional<Events> Reader::next_events() {
    while (!is_finished_ && read_block()) {
        try {
            if (auto events = decode_block()) return events;
        } catch (const Error& error) {
            if (damaged_blocks_++ == 0) first_damage_ = error.what();
        }
    }
    if (!std::exchange(is_finished_, true)) finish();
    return std::nullopt;
}

void Reader::skip_events() {
    skips_events_ = true;
    next_events();
}

Events Reader::events_at(std::uint64_t position) {
    if (lseek(file_.descriptor(), static_cast<off_t>(position), SEEK_SET) < 0) {
        throw_errno("read", file_.path());
    }
    next_position_ = position;
    std::string cause;
    try {
        if (auto events = read_block() ? decode_block() : std::nullopt) return std::move(*events);
    } catch (const Error& error) {
        cause = fmt::format(" ({})", error.what());
    }
    throw Error(fmt::format("'{}' changed while it was read{}", file_.path(), cause));
}

bool Reader::read_block() {
    std::uint32_t length = 0;
    if (file_.read(&length, sizeof length) < sizeof length) return false;
    if (!is_block_length(length)) return false;
    block_position_ = std::exchange(next_position_, next_position_ + sizeof length + length);
    compressed_.resize(length);
    return file_.read(compressed_.data(), length) == length;
}

std::optional<Events> Reader::decode_block() {
    decompress_block(compressed_, contents_);
    std::string_view in = contents_;
    const std::uint64_t type = take_varint(in);
    if (type != definitions_block) {
        return skips_events_ ? std::nullopt : decode_events(type - first_event_block, in);
    }
    while (!in.empty()) {
        const auto position = static_cast<std::uint32_t>(contents_.size() - in.size());
        std::optional<records::Definition> definition = records::decode(take_sized(in));
        if (!definition) continue;
        if (const auto* attachment = std::get_if<records::Attachment>(&*definition)) {
            files_.add(*attachment, {block_position_, position});
        }
        catalog_.add(std::move(*definition));
    }
    return std::nullopt;
}

void Reader::finish() {
    const auto warn = [&](std::string text) {
        catalog_.add(records::Notice{records::Notice::Level::warning, std::move(text)});
    };
    if (damaged_blocks_ > 0) {
        warn(fmt::format("the trace is incomplete: {} damaged block{} skipped ({})",
                         damaged_blocks_, damaged_blocks_ == 1 ? " was" : "s were", first_damage_));
    }
    if (!catalog_.ending) {
        warn("the trace is incomplete: the file is cut off, and was read to its last whole block");
    }
}

}  // namespace warpwave::trace

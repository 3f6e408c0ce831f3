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
    next_position_ = header_bytes;
}

std::optional<Events> Reader::next_events() {
    const auto note_damage = [this](const char* what) {
        if (damaged_blocks_++ == 0) first_damage_ = what;
    };
    while (!is_finished_) {
        const std::uint64_t position = next_position_;
        if (!read_block()) {
            if (!find_block_after(position)) break;
            note_damage("its length is wrong");
            continue;
        }
        try {
            if (auto events = decode_block()) return events;
        } catch (const Error& error) {
            note_damage(error.what());
            find_block_after(position);  // the damage may be to its length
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

// By the number that a zstd frame starts with. It stays where it is if it cannot look, as in a
// pipe.
bool Reader::find_block_after(std::uint64_t position) {
    constexpr int most_searches = 256;  // each may lead to a false block of 16 MiB
    constexpr std::string_view frame_start = "\x28\xb5\x2f\xfd";
    constexpr std::size_t length_bytes = sizeof(std::uint32_t);
    if (++searches_ > most_searches) return false;
    std::string piece(64 << 10, '\0');
    for (std::uint64_t offset = position + length_bytes + 1;;
         offset += piece.size() - frame_start.size()) {
        const ssize_t size =
            pread(file_.descriptor(), piece.data(), piece.size(), static_cast<off_t>(offset));
        if (size <= 0) return false;
        const std::size_t found = std::string_view(piece.data(), size).find(frame_start);
        if (found == std::string_view::npos) continue;
        next_position_ = offset + found - length_bytes;
        return lseek(file_.descriptor(), static_cast<off_t>(next_position_), SEEK_SET) >= 0;
    }
}

std::optional<Events> Reader::decode_block() {
    decompress_block(compressed_, contents_);
    std::string_view in = contents_;
    const std::uint64_t type = take_varint(in);
    if (type == definitions_block) {
        decode_definitions(in);
        return std::nullopt;
    }
    const std::uint64_t kind = type - first_event_block;
    std::optional<Events> events = skips_events_ ? std::nullopt : decode_events(kind, in);
    if (kind < counts_.size()) counts_[kind] += take_varint(in);
    return events;
}

// Names compress about a tenth as well as this allows, so only a made-up file passes the limit.
void Reader::decode_definitions(std::string_view in) {
    constexpr std::uint64_t bytes_per_entry = 128;
    const std::uint64_t limit_bytes = (128 << 20) + 1024 * next_position_;
    while (!in.empty()) {
        const auto position = static_cast<std::uint32_t>(contents_.size() - in.size());
        const std::string_view bytes = take_sized(in);
        std::optional<records::Definition> definition = records::decode(bytes);
        if (!definition) continue;
        const auto* attachment = std::get_if<records::Attachment>(&*definition);
        const bool is_kept =
            attachment == nullptr || attachment->kind == records::Attachment::Kind::disassembly;
        catalog_bytes_ += bytes_per_entry + (is_kept ? bytes.size() : attachment->name.size());
        if (catalog_bytes_ > limit_bytes) {
            throw Error("its definitions would take over a thousand times the file's size");
        }
        if (attachment != nullptr) files_.add(*attachment, {block_position_, position});
        catalog_.add(std::move(*definition));
    }
}

void Reader::count_missing_records() {
    for (records::Account& account : catalog_.accounts->kinds) {
        if (number(account.kind) >= counts_.size()) continue;
        const std::uint64_t found = counts_[number(account.kind)];
        if (found >= account.recorded) continue;
        catalog_.losses.push_back(
            {account.kind, records::LossCause::damaged, account.recorded - found});
        account.recorded = found;
    }
}

void Reader::finish() {
    if (catalog_.accounts) count_missing_records();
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

#include "collector/store.hpp"

#include <fcntl.h>

#include <filesystem>

#include "base/clock.hpp"
#include "trace/format.hpp"
#include "trace/reader.hpp"

namespace warpwave::collector {

bool Store::attempt(const auto& write) {
    if (!is_writable_) return false;
    try {
        write();
    } catch (const std::runtime_error& error) {
        is_writable_ = false;
        if (!failure_) failure_ = error.what();
    }
    return is_writable_;
}

Store::Store(Plan plan, std::optional<End> end) : plan_(std::move(plan)) {
    using Start = trace::Writer::Start;
    events_end_.offset = capture_.offset = trace::header_bytes;
    attempt([&] {
        if (end) {
            std::filesystem::resize_file(plan_.path, end->size_bytes);
            trace::Reader reader(plan_.path);
            reader.skip_events();
            events_end_.counts = reader.counts();
        }
        writer_.emplace(plan_.path, end ? Start::after_last_block : Start::in_new_file);
        if (plan_.history_bytes == 0) return;
        history_.emplace(plan_.history_stem, plan_.history_bytes,
                         end ? std::optional(end->history) : std::nullopt);
    });
}

std::uint64_t Store::size_bytes() const {
    return (writer_ ? writer_->size_bytes() : 0) + (history_ ? history_->size_bytes() : 0);
}

void Store::define(const records::Definition& definition) {
    const auto* const text = std::get_if<records::Text>(&definition);
    const bool is_for_history = text != nullptr && history_ && !has_ended_events_;
    attempt([&] { is_for_history ? history_->define(*text) : writer_->define(definition); });
}

void Store::write_events(records::EventKind kind, std::span<const std::byte> events) {
    const std::size_t count = events.size() / schema_of(kind).record_bytes;
    const bool is_written = attempt([&] {
        if (history_) return history_->write_events(kind, events);
        writer_->flush();
        if (const std::uint64_t size_bytes = writer_->size_bytes() - events_end_.offset) {
            definitions_.push_back({"", events_end_.offset, size_bytes});
            events_end_.offset += size_bytes;
        }
        writer_->write_events(kind, events);
        events_end_.offset = writer_->size_bytes();
        events_end_.counts[number(kind)] += count;
    });
    if (!is_written) unwritten_[number(kind)] += count;
}

void Store::flush_definitions() {
    attempt([this] { writer_->flush(); });
}

Store::End Store::flush() {
    attempt([&] {
        writer_->flush();
        if (history_) end_.history = history_->flush();
    });
    if (writer_) end_.size_bytes = writer_->size_bytes();
    return end_;
}

void Store::begin_capture() {
    if (history_) return history_->begin_capture();
    capture_ = events_end_;
    capture_.time_ns = boottime_ns();
}

Excerpt Store::definitions_before(std::uint64_t offset) const {
    Excerpt excerpt;
    for (const Piece& piece : definitions_) {
        if (piece.offset >= offset) break;
        excerpt.pieces.push_back({plan_.path, piece.offset, piece.size_bytes});
    }
    return excerpt;
}

Excerpt Store::capture() const {
    if (!writer_) return {};
    Excerpt excerpt = definitions_before(capture_.offset);
    excerpt.start_ns = capture_.time_ns;
    extend(excerpt, plan_.path, capture_, {0, writer_->size_bytes(), events_end_.counts});
    if (history_) history_->add_capture_to(excerpt);
    return excerpt;
}

// What a failure has left whole is still worth having, and so is an account of the rest.
Excerpt Store::end_events() {
    has_ended_events_ = true;
    if (!writer_) return {};
    const auto try_again = [this] {
        if (std::exchange(is_writable_, true)) return;
        attempt([this] { writer_->cut_back(); });
    };
    try_again();
    Excerpt kept;
    if (history_) history_->add_all_to(kept);
    const bool is_copied = attempt([&] {
        for (const Piece& piece : kept.pieces) {
            writer_->copy_blocks(File(piece.path, O_RDONLY), piece.offset, piece.size_bytes);
        }
    });
    try_again();
    if (history_ && !is_copied) {
        trace::Reader reader(plan_.path);
        reader.skip_events();
        for (std::size_t kind = 0; kind < unwritten_.size(); ++kind) {
            unwritten_[kind] += kept.counts[kind] - reader.counts()[kind];
        }
        kept.counts = reader.counts();
    }
    return {{{plan_.path, trace::header_bytes, writer_->size_bytes() - trace::header_bytes}},
            history_ ? kept.counts : events_end_.counts,
            kept.start_ns};
}

void Store::close() {
    attempt([this] { writer_->close(); });
}

void Store::remove_history() {
    if (history_) history_->remove_files();
}

}  // namespace warpwave::collector

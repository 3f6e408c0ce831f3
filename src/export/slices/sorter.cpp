#include "export/slices/sorter.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <tuple>

#include "base/file.hpp"
#include "base/varint.hpp"

namespace warpwave::exports::slices {
namespace {

constexpr std::size_t piece_bytes = 60 << 10;

constexpr auto comes_before = [](const auto& one, const auto& other) {
    return std::tie(one.track, one.start, other.end, one.tiebreak) <
           std::tie(other.track, other.start, one.end, other.tiebreak);
};

// Runs lie in the order in which they were made.
constexpr auto comes_later = [](const auto* one, const auto* other) {
    return one > other ? !comes_before(one->span, other->span)
                       : comes_before(other->span, one->span);
};

File unlinked_file_beside(const std::string& output_path) {
    return File::unlinked(output_path.substr(0, output_path.rfind('/') + 1) + ".", output_path);
}

}  // namespace

// Numbered pieces of bytes. Compressing them takes less time than writing them whole would.
class Sorter::SpillFile {
  public:
    explicit SpillFile(const std::string& output_path) : file_(unlinked_file_beside(output_path)) {}

    std::size_t piece_count() const { return offsets_.size() - 1; }

    void append(std::string_view piece) {
        constexpr int level = -1;
        frame_.resize(std::max(frame_.size(), ZSTD_compressBound(piece.size())));
        const std::size_t size = checked(ZSTD_compressCCtx(
            compressor_.get(), frame_.data(), frame_.size(), piece.data(), piece.size(), level));
        file_.write({frame_.data(), size});
        offsets_.push_back(offsets_.back() + size);
    }

    void read(std::size_t index, std::string& piece) {
        lseek(file_.descriptor(), static_cast<off_t>(offsets_[index]), SEEK_SET);
        const std::size_t size = file_.read(frame_.data(), offsets_[index + 1] - offsets_[index]);
        piece.resize(checked(ZSTD_getFrameContentSize(frame_.data(), size)));
        checked(ZSTD_decompressDCtx(decompressor_.get(), piece.data(), piece.size(), frame_.data(),
                                    size));
    }

  private:
    std::size_t checked(std::size_t result) const {
        if (ZSTD_isError(result) == 0) return result;
        throw Error("cannot sort the events of '" + file_.path() +
                    "': " + ZSTD_getErrorName(result));
    }

    File file_;
    std::vector<std::size_t> offsets_{0};
    std::string frame_;
    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor_{ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx};
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompressor_{ZSTD_createDCtx(),
                                                                       ZSTD_freeDCtx};
};

struct Sorter::Run {
    std::size_t next_piece = 0;
    std::size_t end_piece = 0;
    std::string piece;
    std::size_t position = 0;
    Span span;
};

Sorter::Sorter(std::string output_path, std::size_t memory_bytes)
    : output_path_(std::move(output_path)), memory_bytes_(memory_bytes) {}

Sorter::~Sorter() = default;

void Sorter::add(const Span& span) {
    auto& [entries, details] = filling_;
    entries.push_back({span.start, std::max(span.start, span.end), span.tiebreak, span.track,
                       static_cast<std::uint32_t>(details.size()),
                       static_cast<std::uint32_t>(span.details.size())});
    details.append(span.details);
    if (2 * sizeof(Entry) * entries.size() + details.size() < memory_bytes_) return;
    hand_over();
    spilling_ = std::async([this] { finish_run(false); });
}

void Sorter::hand_over() {
    if (spilling_.valid()) spilling_.get();
    std::swap(filling_, full_);
}

// Deals the entries out to their tracks first, as many of those are then in order already.
void Sorter::sort_entries() {
    std::vector<std::ptrdiff_t> places;
    for (const Entry& entry : full_.entries) {
        if (entry.track >= places.size()) places.resize(entry.track + 1);
        ++places[entry.track];
    }
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::ptrdiff_t{0});
    sorted_.resize(full_.entries.size());
    for (const Entry& entry : full_.entries) sorted_[places[entry.track]++] = entry;
    auto first = sorted_.begin();
    for (const std::ptrdiff_t place : places) {
        const auto last = sorted_.begin() + place;
        if (!std::is_sorted(first, last, comes_before)) std::stable_sort(first, last, comes_before);
        first = last;
    }
}

void Sorter::finish_run(bool stays_in_memory) {
    sort_entries();
    Run& run = runs_.emplace_back();
    if (!stays_in_memory && !file_) file_ = std::make_unique<SpillFile>(output_path_);
    if (file_) run.next_piece = file_->piece_count();
    std::string piece;
    Entry previous{};
    for (const Entry& entry : sorted_) {
        char head[5 * max_varint_bytes];
        char* end = put_varint(head, entry.start - previous.start);
        end = put_varint(end, entry.end - entry.start);
        end = put_varint(end, entry.tiebreak - previous.tiebreak);
        end = put_varint(end, entry.track);
        end = put_varint(end, entry.details_size);
        piece.append(head, end - head)
            .append(&full_.details[entry.details_offset], entry.details_size);
        previous = entry;
        if (!stays_in_memory && (piece.size() >= piece_bytes || &entry == &sorted_.back())) {
            file_->append(piece);
            piece.clear();
        }
    }
    if (file_) run.end_piece = file_->piece_count();
    if (stays_in_memory) run.piece = std::move(piece);
    full_.entries.clear();
    full_.details.clear();
}

bool Sorter::advance(Run& run) {
    if (run.position == run.piece.size()) {
        if (run.next_piece == run.end_piece) return false;
        file_->read(run.next_piece++, run.piece);
        run.position = 0;
    }
    std::string_view rest = std::string_view(run.piece).substr(run.position);
    Span& span = run.span;
    span.start += take_varint(rest);
    span.end = span.start + take_varint(rest);
    span.tiebreak += take_varint(rest);
    span.track = static_cast<std::uint32_t>(take_varint(rest));
    span.details = take_sized(rest);
    run.position = run.piece.size() - rest.size();
    return true;
}

void Sorter::start_merging() {
    is_merging_ = true;
    hand_over();
    finish_run(true);
    for (Batch* batch : {&filling_, &full_}) {
        batch->entries.shrink_to_fit();
        batch->details.shrink_to_fit();
    }
    sorted_ = std::vector<Entry>();
    for (Run& run : runs_) {
        if (advance(run)) waiting_.push_back(&run);
    }
    std::ranges::make_heap(waiting_, comes_later);
}

const Span* Sorter::next() {
    if (!is_merging_) start_merging();
    if (current_ != nullptr && advance(*current_)) {
        // Runs hardly overlap in time, so this is the usual case.
        if (waiting_.empty() || comes_later(waiting_.front(), current_)) return &current_->span;
        waiting_.push_back(current_);
        std::ranges::push_heap(waiting_, comes_later);
    }
    if (waiting_.empty()) return nullptr;
    std::ranges::pop_heap(waiting_, comes_later);
    current_ = waiting_.back();
    waiting_.pop_back();
    return &current_->span;
}

}  // namespace warpwave::exports::slices

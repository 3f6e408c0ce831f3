#include "analysis/in_order.hpp"

#include <algorithm>

#include <tuple>

namespace warpwave::analysis {
namespace {

using namespace records;

constexpr std::array kinds_in_order{Marker::kind, ApiCall::kind, MemoryAllocation::kind,
                                    KernelDispatch::kind, MemoryCopy::kind};

template <typename Event>
concept IsOrdered = requires(OrderedVisitor& visitor, const Event& event) {
    visitor.on(event);
};

const auto& span_of(const IsOrdered auto& event) {
    if constexpr (requires { event.work; }) {
        return event.work;
    } else if constexpr (requires { event.call; }) {
        return event.call;
    } else {
        return event;
    }
}

struct BlockPlace {
    std::uint64_t start_ns = 0;
    std::uint32_t rank = 0;  // of its kind
    std::uint64_t end_ns = 0;

    bool operator<(const BlockPlace& other) const {
        return std::tie(start_ns, rank, other.end_ns) <
               std::tie(other.start_ns, other.rank, end_ns);
    }
};

// How far one block has been visited. It holds some of the events that come next.
class Cursor {
  public:
    Cursor(const Source::Block& block, std::uint64_t earliest_ns, std::uint32_t rank)
        : block_(&block), place_{earliest_ns, rank, ~std::uint64_t{0}} {}

    // That of its next event, or an earlier one.
    const BlockPlace& place() const { return place_; }

    bool is_empty() const { return next_ == held_count_; }
    bool has_ended() const { return is_empty() && left_count_ == 0; }
    std::size_t size_bytes() const { return held_count_ * schema_of(block_->kind).record_bytes; }

    void load(const Source& source, trace::Reader& reader, std::size_t most) {
        visited_count_ += std::exchange(next_, 0);
        held_ = source.read(*block_, reader);
        with_events([&](auto& events) {
            const auto place = [&](const auto& event) { return place_of(event); };
            if (!std::ranges::is_sorted(events, std::less(), place))
                std::ranges::stable_sort(events, std::less(), place);
            events.erase(events.begin(), events.begin() + std::min(visited_count_, events.size()));
            held_count_ = events.size();
        });
        left_count_ = 0;
        keep_only(most);
    }

    void keep_only(std::size_t most) {
        if (held_count_ <= most) return;
        const std::size_t kept = std::min(held_count_ - next_, most);
        with_events([&]<typename Events>(Events& events) {
            events = Events(events.begin() + next_, events.begin() + next_ + kept);
        });
        left_count_ += held_count_ - next_ - kept;
        visited_count_ += std::exchange(next_, 0);
        held_count_ = kept;
    }

    // Visits what it holds, for as long as the rival has nothing before that.
    void advance(const BlockPlace* rival, OrderedVisitor& visitor) {
        with_events([&](const auto& events) {
            for (; next_ < held_count_; ++next_) {
                place_ = place_of(events[next_]);
                if (rival != nullptr && *rival < place_) return;
                visitor.on(events[next_]);
            }
        });
    }

  private:
    BlockPlace place_of(const auto& event) const {
        return {span_of(event).start_ns, place_.rank, span_of(event).end_ns};
    }

    void with_events(const auto& use) {
        const auto use_if_ordered = [&]<typename Event>(std::vector<Event>& events) {
            if constexpr (IsOrdered<Event>) use(events);
        };
        std::visit(use_if_ordered, held_);
    }

    const Source::Block* block_;
    BlockPlace place_;
    trace::Events held_;
    std::size_t held_count_ = 0;
    std::size_t next_ = 0;
    std::size_t visited_count_ = 0;  // before those held
    std::size_t left_count_ = 0;     // after them
};

bool is_later(const Cursor* left, const Cursor* right) { return right->place() < left->place(); }

std::vector<Cursor> cursors_of(const Source& source, const OrderedVisitor& visitor) {
    std::vector<Cursor> cursors;
    for (const Source::Block& block : source.blocks()) {
        const auto* const kind = std::ranges::find(kinds_in_order, block.kind);
        if (kind == kinds_in_order.end() || !visitor.wants(*kind) ||
            !source.may_have_kept_events(block))
            continue;
        cursors.emplace_back(block, source.on_timeline(block.earliest_ns),
                             kind - kinds_in_order.begin());
    }
    std::ranges::stable_sort(cursors, std::less(), &Cursor::place);
    return cursors;
}

}  // namespace

void visit_in_order(const Source& source, OrderedVisitor& visitor, std::size_t most_bytes) {
    constexpr std::size_t least_held = 16;
    trace::Reader reader(source.path());
    std::vector<Cursor> cursors = cursors_of(source, visitor);
    auto unopened = cursors.begin();
    std::vector<Cursor*> open;        // a heap
    std::size_t most_held = 1 << 16;  // by each
    std::size_t held_bytes = 0;
    const auto change = [&](Cursor& cursor, const auto& act) {
        held_bytes -= cursor.size_bytes();
        act();
        held_bytes += cursor.size_bytes();
    };
    const auto unopened_is_first = [&] {
        return unopened != cursors.end() && (open.empty() || !is_later(&*unopened, open.front()));
    };
    while (unopened != cursors.end() || !open.empty()) {
        if (unopened_is_first()) {
            open.push_back(&*unopened++);
        } else {
            std::ranges::pop_heap(open, is_later);
        }
        Cursor& first = *open.back();
        if (first.is_empty()) change(first, [&] { first.load(source, reader, most_held); });
        while (held_bytes > most_bytes && most_held > least_held) {
            most_held /= 2;
            for (Cursor* each : open) change(*each, [&] { each->keep_only(most_held); });
        }
        open.pop_back();
        const Cursor* const rival = unopened_is_first() ? &*unopened
                                    : open.empty()      ? nullptr
                                                        : open.front();
        first.advance(rival != nullptr ? &rival->place() : nullptr, visitor);
        if (first.has_ended()) {
            change(first, [&] { first.keep_only(0); });
        } else {
            open.push_back(&first);
            std::ranges::push_heap(open, is_later);
        }
    }
}

}  // namespace warpwave::analysis

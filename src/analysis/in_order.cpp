#include "analysis/in_order.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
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

struct Place {
    std::uint64_t start_ns = 0;
    std::uint32_t rank = 0;  // of its kind
    std::uint64_t end_ns = 0;

    bool operator<(const Place& other) const {
        return std::tie(start_ns, rank, other.end_ns) <
               std::tie(other.start_ns, other.rank, end_ns);
    }
};

// How far one block has been visited.
class Cursor {
  public:
    Cursor(const Source::Block& block, std::uint64_t earliest_ns, std::uint32_t rank)
        : block_(&block), place_{earliest_ns, rank, ~std::uint64_t{0}} {}

    // That of its next event, or an earlier one.
    const Place& place() const { return place_; }

    bool is_loaded() const { return loaded_ != nullptr; }
    std::size_t size_bytes() const { return block_->count * schema_of(block_->kind).record_bytes; }

    void load(const Source& source, trace::Reader& reader) {
        loaded_ = std::make_unique<Loaded>(Loaded{source.read(*block_, reader)});
        with_events([this](const auto& events) {
            std::vector<std::uint32_t>& order = loaded_->order;
            order.resize(events.size());
            std::iota(order.begin(), order.end(), 0);
            const auto is_before = [&](std::uint32_t left, std::uint32_t right) {
                return place_of(events[left]) < place_of(events[right]);
            };
            if (!std::ranges::is_sorted(order, is_before))
                std::ranges::stable_sort(order, is_before);
        });
    }

    void unload() { loaded_.reset(); }

    // Visits events for as long as the rival has none before them. False at the block's end.
    bool advance(const Place* rival, OrderedVisitor& visitor) {
        with_events([&](const auto& events) {
            for (; next_ < events.size(); ++next_) {
                const auto& event = events[loaded_->order[next_]];
                place_ = place_of(event);
                if (rival != nullptr && *rival < place_) return;
                visitor.on(event);
            }
        });
        return next_ < loaded_->order.size();
    }

  private:
    struct Loaded {
        trace::Events events;
        std::vector<std::uint32_t> order;
    };

    Place place_of(const auto& event) const {
        return {span_of(event).start_ns, place_.rank, span_of(event).end_ns};
    }

    void with_events(const auto& use) const {
        const auto use_if_ordered = [&]<typename Event>(const std::vector<Event>& events) {
            if constexpr (IsOrdered<Event>) use(events);
        };
        std::visit(use_if_ordered, loaded_->events);
    }

    const Source::Block* block_;
    Place place_;
    std::unique_ptr<Loaded> loaded_;
    std::size_t next_ = 0;
};

bool is_earlier(const Cursor& left, const Cursor& right) { return left.place() < right.place(); }

// The latest first.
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
    std::stable_sort(cursors.rbegin(), cursors.rend(), is_earlier);
    return cursors;
}

}  // namespace

void visit_in_order(const Source& source, OrderedVisitor& visitor, std::size_t most_bytes) {
    trace::Reader reader(source.path());
    std::vector<Cursor> cursors = cursors_of(source, visitor);
    std::size_t loaded_bytes = 0;
    while (!cursors.empty()) {
        Cursor& first = cursors.back();
        if (!first.is_loaded()) {
            // Those whose turn is furthest off make the room.
            for (auto other = cursors.begin(); loaded_bytes > most_bytes; ++other) {
                if (other->is_loaded()) loaded_bytes -= other->size_bytes();
                other->unload();
            }
            first.load(source, reader);
            loaded_bytes += first.size_bytes();
        }
        const Place* const rival = cursors.size() > 1 ? &cursors.rbegin()[1].place() : nullptr;
        if (!first.advance(rival, visitor)) {
            loaded_bytes -= first.size_bytes();
            cursors.pop_back();
            continue;
        }
        for (auto at = cursors.rbegin(); at + 1 != cursors.rend() && is_earlier(at[1], *at); ++at) {
            std::swap(at[0], at[1]);
        }
    }
}

}  // namespace warpwave::analysis

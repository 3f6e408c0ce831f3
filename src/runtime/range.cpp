#include "runtime/range.hpp"

#include <utility>
#include <vector>

namespace warpwave::runtime {

// The ranges that a thread has opened. Only that thread touches the list, so it may hold closed
// ones. It is freed whenever it is empty, and so needs no destructor at the thread's end.
struct OpenRanges {
    std::vector<std::shared_ptr<Range>> list;
    std::size_t size_at_next_sweep = 64;
};

std::shared_ptr<Range> Range::open(const Audience& audience, records::Api api,
                                   std::uint16_t operation, Arguments arguments) {
    std::shared_ptr<Range> range(new Range(audience, api, operation, innermost_id()));
    if (this_thread.open_ranges == nullptr) this_thread.open_ranges = new OpenRanges;
    auto& [list, size_at_next_sweep] = *this_thread.open_ranges;
    if (list.size() >= size_at_next_sweep) {
        std::erase_if(list, [](const auto& other) { return !other->is_open_; });
        size_at_next_sweep = std::max(size_at_next_sweep, 2 * list.size());
    }
    list.push_back(range);
    range->begin(audience.has_observers, arguments);
    return range;
}

void Range::close() {
    end();
    Hold released;
    {
        const std::lock_guard lock(mutex_);
        is_open_ = false;
        released = std::move(hold_);
    }
    innermost();
}

Range* Range::innermost() {
    if (this_thread.open_ranges == nullptr) return nullptr;
    auto& list = this_thread.open_ranges->list;
    while (!list.empty() && !list.back()->is_open_) list.pop_back();
    if (!list.empty()) return list.back().get();
    delete std::exchange(this_thread.open_ranges, nullptr);
    return nullptr;
}

std::optional<SharedId> Range::share(Holder holder) {
    const std::lock_guard lock(mutex_);
    if (!is_open_) return std::nullopt;
    keep_alive(hold_, correlation(), holder);
    return SharedId{origin(), hold_};
}

}  // namespace warpwave::runtime

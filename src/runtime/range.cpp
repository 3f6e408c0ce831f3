#include "runtime/range.hpp"

#include <utility>
#include <vector>

namespace warpwave::runtime {
namespace {

std::uint32_t forks = 0;  // between the first process and this one

records::EventKind kind_of(TextId text) {
    return text != TextId::none ? records::EventKind::marker : records::EventKind::api_call;
}

void submit(const Audience& audience, TextId text) {
    for (Subscriber* subscriber : audience.subscribers) subscriber->on_submitted(kind_of(text), 1);
}

void deliver(const Audience& audience, const records::ApiCall& call, TextId text) {
    for (Subscriber* subscriber : audience.subscribers) {
        text != TextId::none ? subscriber->on_marker({call, text}) : subscriber->on_call(call);
        subscriber->on_closed(kind_of(text), 1);
    }
}

class Instant : Interval {
  public:
    Instant(const Audience& audience, records::Api api, std::uint16_t operation)
        : Interval(audience, api, operation, innermost_id()) {}

    void report(Arguments arguments, TextId text) {
        submit(audience(), text);
        begin(audience().has_observers, arguments);
        take_no_time();
        deliver(audience(), end_for_observers(), text);
    }
};

}  // namespace

// The ranges that a thread has opened. Only that thread touches the list, so it may hold closed
// ones. It is freed whenever it is empty, and so needs no destructor at the thread's end.
struct OpenRanges {
    std::vector<std::shared_ptr<Range>> list;
    std::size_t size_at_next_sweep = 64;
};

Range::Range(const Audience& audience, records::Api api, std::uint16_t operation, TextId text)
    : Interval(audience, api, operation, innermost_id()), text_(text), forks_at_start_(forks) {}

std::shared_ptr<Range> Range::open(const Audience& audience, records::Api api,
                                   std::uint16_t operation, Arguments arguments, TextId text) {
    std::shared_ptr<Range> range(new Range(audience, api, operation, text));
    if (this_thread.open_ranges == nullptr) this_thread.open_ranges = new OpenRanges;
    auto& [list, size_at_next_sweep] = *this_thread.open_ranges;
    if (list.size() >= size_at_next_sweep) {
        std::erase_if(list, [](const auto& other) { return !other->is_open_; });
        size_at_next_sweep = std::max(size_at_next_sweep, 2 * list.size());
    }
    list.push_back(range);
    submit(audience, text);
    range->begin(audience.has_observers, arguments);
    return range;
}

void Range::close() {
    const records::ApiCall& call = end_for_observers();
    if (forks_at_start_ == forks) deliver(audience(), call, text_);
    abandon();
}

void Range::abandon() {
    Hold released;
    {
        const std::lock_guard lock(mutex_);
        is_open_ = false;
        released = std::move(hold_);
    }
    innermost();
}

void Range::disown_all_in_child() { ++forks; }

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

void report_instant(const Audience& audience, records::Api api, std::uint16_t operation,
                    Arguments arguments, TextId text) {
    Instant(audience, api, operation).report(arguments, text);
}

}  // namespace warpwave::runtime

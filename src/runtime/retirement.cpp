#include "runtime/retirement.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/immortal.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::runtime {
namespace {

struct LiveIds {
    struct Entry {
        std::vector<Observer*> recipients;
        bool is_borne_by_work = false;
    };

    std::mutex mutex;
    std::map<CorrelationId, Entry> entries;
};

LiveIds& live_ids() { return immortal<LiveIds>(); }

}  // namespace

struct Lifetime {
    explicit Lifetime(CorrelationId live_id) : id(live_id) {}
    Lifetime(const Lifetime&) = delete;
    Lifetime& operator=(const Lifetime&) = delete;

    ~Lifetime() {
        std::unique_lock lock(live_ids().mutex);
        const auto entry = live_ids().entries.extract(id);
        lock.unlock();
        if (entry.empty()) return;
        for (Observer* observer : entry.mapped().recipients) {
            observer->on_retire(id, entry.mapped().is_borne_by_work);
        }
    }

    CorrelationId id;
};

void extend_lifetime(Hold& hold, CorrelationId id, Holder holder, const Audience& listeners) {
    guarded([&] {
        if (hold == nullptr) hold = std::make_shared<Lifetime>(id);
        const std::lock_guard lock(live_ids().mutex);
        auto& [recipients, is_borne_by_work] = live_ids().entries[id];
        is_borne_by_work = is_borne_by_work || holder == Holder::work;
        for (Observer* observer : listeners.observers) {
            if (std::ranges::count(recipients, observer) == 0) recipients.push_back(observer);
        }
    });
}

void retire_remaining(Observer& observer) {
    std::vector<CorrelationId> owed;
    {
        const std::lock_guard lock(live_ids().mutex);
        for (auto& [id, entry] : live_ids().entries) {
            if (std::erase(entry.recipients, &observer) > 0) owed.push_back(id);
        }
    }
    for (const CorrelationId id : owed) observer.on_retire(id, false);
}

void forget_lifetimes_in_child() { std::construct_at(&live_ids()); }

}  // namespace warpwave::runtime

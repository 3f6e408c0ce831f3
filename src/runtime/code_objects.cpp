#include "runtime/code_objects.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "base/immortal.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::runtime {
namespace {

// One observer's knowledge of one object. Whoever takes it from the table reports the unload.
struct Sighting {
    Observer* observer;
    std::shared_ptr<const CodeObject> object;
    std::vector<std::uint64_t> user_data;
};
using Sightings = std::vector<std::shared_ptr<Sighting>>;

struct Loaded {
    std::shared_ptr<const CodeObject> object;
    Sightings sightings;
};

// Guarded by the registry's mutex.
std::map<CodeObjectId, Loaded>& loaded() { return immortal<std::map<CodeObjectId, Loaded>>(); }

void add_sighting(Loaded& entry, Observer& observer, Sightings& added) {
    const auto is_known = [&](const auto& sighting) { return sighting->observer == &observer; };
    if (std::ranges::any_of(entry.sightings, is_known)) return;
    std::vector<std::uint64_t> user_data(1 + entry.object->symbols.size());
    added.push_back(std::make_shared<Sighting>(Sighting{&observer, entry.object, user_data}));
    entry.sightings.push_back(added.back());
}

void tell_of_loads(const Sightings& sightings) {
    for (const auto& seen : sightings)
        seen->observer->on_load(*seen->object, seen->user_data.data());
}

// So that a tool is not finalized between another thread's taking of a sighting and its report.
std::atomic<int> unloading_threads{0};
thread_local int unloads_on_this_thread = 0;

void tell_of_unloads(const auto& take) {
    Sightings sightings;
    {
        const std::lock_guard lock(registry().mutex);
        take(sightings);
        if (unloads_on_this_thread++ == 0) ++unloading_threads;
    }
    for (const auto& seen : sightings) {
        seen->observer->on_unload(*seen->object, seen->user_data.data());
    }
    if (--unloads_on_this_thread == 0) --unloading_threads;
}

}  // namespace

std::shared_ptr<const CodeObject> define_code_object(CodeObject object) {
    static std::atomic<std::uint64_t> last_object_id{0};
    static std::atomic<std::uint64_t> last_symbol_id{0};
    object.id = static_cast<CodeObjectId>(++last_object_id);
    for (Symbol& symbol : object.symbols) symbol.id = static_cast<SymbolId>(++last_symbol_id);
    return std::make_shared<const CodeObject>(std::move(object));
}

void report_load(const std::shared_ptr<const CodeObject>& object) {
    Sightings added;
    {
        const std::lock_guard lock(registry().mutex);
        Loaded& entry = loaded()[object->id] = {object};
        if (const Audience* audience = audience_of(Topic::code_objects)) {
            for (Observer* observer : audience->observers) add_sighting(entry, *observer, added);
        }
    }
    tell_of_loads(added);
}

void report_earlier_loads(Observer& observer) {
    Sightings added;
    {
        const std::lock_guard lock(registry().mutex);
        for (auto& [id, entry] : loaded()) add_sighting(entry, observer, added);
    }
    tell_of_loads(added);
}

void report_unload(CodeObjectId id) {
    after_completions([id] {
        tell_of_unloads([id](Sightings& taken) {
            if (auto entry = loaded().extract(id)) taken = std::move(entry.mapped().sightings);
        });
    });
}

void forget_unloads_in_child() { unloading_threads = unloads_on_this_thread > 0 ? 1 : 0; }

void report_remaining_unloads(const std::vector<Observer*>& observers) {
    tell_of_unloads([&](Sightings& taken) {
        for (auto& [id, entry] : loaded()) {
            std::erase_if(entry.sightings, [&](const auto& sighting) {
                const bool is_leaving = std::ranges::count(observers, sighting->observer) > 0;
                if (is_leaving) taken.push_back(sighting);
                return is_leaving;
            });
        }
        std::ranges::stable_sort(taken, std::greater(),
                                 [](const auto& seen) { return seen->object->id; });
    });
    wait_until([] { return unloading_threads <= (unloads_on_this_thread > 0 ? 1 : 0); });
}

}  // namespace warpwave::runtime

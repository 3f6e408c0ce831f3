#include "backends/openmp/scopes.hpp"

#include <pthread.h>
#include <rocprofiler-sdk/ompt/api_id.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "base/immortal.hpp"
#include "runtime/range.hpp"

namespace warpwave::openmp {
namespace {

struct Scope {
    Event event;
    std::shared_ptr<runtime::Range> range;  // null if nobody listened when it began
};

// Innermost first. Scopes move between lists, so that they end with no lock held.
using Scopes = std::list<Scope>;

struct Thread {
    std::mutex mutex;
    Scopes scopes;
};

constinit thread_local Thread* own_thread = nullptr;

struct Threads {
    // The child of a fork has only one thread, and its runtime starts afresh.
    Threads() {
        pthread_atfork(nullptr, nullptr, [] {
            std::construct_at(&immortal<Threads>().mutex);
            std::construct_at(&immortal<Threads>().all);
            own_thread = nullptr;
        });
    }

    std::mutex mutex;  // taken before a thread's
    std::list<Thread> all;
};

Threads& threads() { return immortal<Threads>(); }

void close(const Scopes& scopes) {
    for (const Scope& scope : scopes) {
        if (scope.range != nullptr) scope.range->close();
    }
}

// An implicit task takes along what has no end of its own, such as `single` in code from GCC.
// Locks may stay held.
Scopes take_ending(Scopes& open, const Event& event) {
    const auto match = std::ranges::find_if(open, [&](const Scope& scope) {
        return scope.event.operation == event.operation && scope.event.key == event.key;
    });
    Scopes ending;
    if (match == open.end()) return ending;
    if (event.operation == ROCPROFILER_OMPT_ID_implicit_task) {
        for (auto next = open.begin(); next != match;) {
            const auto inner = next++;
            if (inner->event.operation == ROCPROFILER_OMPT_ID_nest_lock) continue;
            ending.splice(ending.end(), open, inner);
        }
    }
    match->event = event;
    ending.splice(ending.end(), open, match);
    return ending;
}

}  // namespace

void begin_scope(const Event& event) {
    if (own_thread == nullptr) {
        const std::lock_guard lock(threads().mutex);
        own_thread = &threads().all.emplace_back();
    }
    Scopes begun{{event}};
    if (const auto* audience = audience_of(runtime::Topic::openmp_events, event.operation)) {
        Scope& scope = begun.front();
        scope.range = runtime::Range::open(*audience, records::Api::openmp, event.operation,
                                           {&scope.event.arguments, sizeof event.arguments});
    }
    const std::lock_guard lock(own_thread->mutex);
    own_thread->scopes.splice(own_thread->scopes.begin(), begun);
}

void end_scope(const Event& event) {
    if (own_thread == nullptr) return;
    std::unique_lock lock(own_thread->mutex);
    const Scopes ending = take_ending(own_thread->scopes, event);
    lock.unlock();
    close(ending);
}

void end_thread() {
    if (own_thread == nullptr) return;
    std::unique_lock lock(threads().mutex);
    const Scopes ending = std::move(own_thread->scopes);
    threads().all.remove_if([](const Thread& thread) { return &thread == own_thread; });
    own_thread = nullptr;
    lock.unlock();
    close(ending);
}

void end_scopes_of_all_threads() {
    Scopes ending;
    {
        const std::lock_guard lock(threads().mutex);
        for (Thread& thread : threads().all) {
            const std::lock_guard thread_lock(thread.mutex);
            ending.splice(ending.begin(), thread.scopes);
        }
    }
    close(ending);
}

}  // namespace warpwave::openmp

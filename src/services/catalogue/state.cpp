#include "services/catalogue/state.hpp"

#include <pthread.h>

#include "base/immortal.hpp"
#include "services/catalogue/vocabulary.hpp"

namespace warpwave::counters {
namespace {

constinit std::mutex mutex;

// Registered as the library loads, so that a fork takes this lock after all our others.
[[gnu::constructor]] void prepare_for_forks() {
    const auto unlock = [] { mutex.unlock(); };
    pthread_atfork([] { mutex.lock(); }, unlock, unlock);
}

}  // namespace

LockedState::LockedState() : lock_(mutex) {}

State* LockedState::operator->() const { return &immortal<State>(); }

}  // namespace warpwave::counters

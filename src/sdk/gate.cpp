#include "sdk/gate.hpp"

#include <string>
#include <utility>

#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::sdk {

thread_local const Gate::Visit* Gate::innermost_visit = nullptr;

Gate::Visit::Visit(Gate& entered) : gate(entered), outer(std::exchange(innermost_visit, this)) {
    ++gate.visits_;
}

Gate::Visit::~Visit() {
    --gate.visits_;
    innermost_visit = outer;
}

int Gate::visits_of_this_thread() const {
    int count = 0;
    for (const Visit* visit = innermost_visit; visit != nullptr; visit = visit->outer) {
        if (&visit->gate == this) ++count;
    }
    return count;
}

void Gate::close() {
    is_open_ = false;
    const int own = visits_of_this_thread();
    if (runtime::wait_until([&] { return visits_ <= own; })) return;
    runtime::warn("a tool is finalized while one of its callbacks has not returned");
}

// Only the first, because a tool may throw from every call.
void warn_of_exception(const char* what) noexcept {
    static std::atomic<bool> has_warned{false};
    if (has_warned.exchange(true)) return;
    runtime::guarded([what] {
        runtime::warn(std::string("a tool threw an exception, which is ignored: ") + what);
    });
}

}  // namespace warpwave::sdk

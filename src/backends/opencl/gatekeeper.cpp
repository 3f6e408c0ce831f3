#include "backends/opencl/gatekeeper.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

#include "base/immortal.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::opencl {
namespace {

using Clock = std::chrono::steady_clock;
using Tasks = std::vector<std::function<void()>>;

struct Gatekeeper {
    std::atomic<bool> is_started{false};
    std::mutex mutex;
    std::condition_variable asked;
    Tasks tasks;
    Tasks later_tasks;
    Clock::time_point later;
};

Gatekeeper& gatekeeper() { return immortal<Gatekeeper>(); }

Tasks await_tasks() {
    Gatekeeper& keeper = gatekeeper();
    std::unique_lock lock(keeper.mutex);
    while (keeper.tasks.empty()) {
        if (keeper.later_tasks.empty()) {
            keeper.asked.wait(lock);
        } else if (keeper.asked.wait_until(lock, keeper.later) == std::cv_status::timeout) {
            return std::exchange(keeper.later_tasks, {});
        }
    }
    return std::exchange(keeper.tasks, {});
}

[[noreturn]] void keep_gates() {
    for (;;) {
        for (const auto& task : await_tasks()) runtime::guarded(task);
    }
}

void add(Tasks& tasks, std::function<void()> task) {
    {
        const std::lock_guard lock(gatekeeper().mutex);
        if (&tasks == &gatekeeper().later_tasks) {
            gatekeeper().later = Clock::now() + std::chrono::milliseconds(20);
        }
        tasks.push_back(std::move(task));
    }
    gatekeeper().asked.notify_one();
}

}  // namespace

void start_gatekeeper() {
    if (gatekeeper().is_started.exchange(true)) return;
    try {
        runtime::start_thread("warpwave-gates", keep_gates);
    } catch (const std::exception&) {
        gatekeeper().is_started = false;
        throw;
    }
}

void ask_gatekeeper(std::function<void()> task) { add(gatekeeper().tasks, std::move(task)); }

void ask_gatekeeper_later(std::function<void()> task) {
    add(gatekeeper().later_tasks, std::move(task));
}

void forget_gatekeeper_in_child() { std::construct_at(&gatekeeper()); }

}  // namespace warpwave::opencl

#include "sdk/worker.hpp"

#include <memory>
#include <utility>

#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::sdk {
namespace {

thread_local Worker* this_worker = nullptr;

bool wait(std::condition_variable& change, std::unique_lock<std::mutex>& lock,
          std::uint64_t patience_ns, const auto& is_done) {
    if (patience_ns != Worker::for_ever) {
        return change.wait_for(lock, std::chrono::nanoseconds(patience_ns), is_done);
    }
    change.wait(lock, is_done);
    return true;
}

}  // namespace

Worker* Worker::current() { return this_worker; }

void Worker::start() {
    if (has_thread_ || has_thread_.exchange(true)) return;
    try {
        runtime::start_thread(name_, [this] { run(); });
    } catch (...) {
        has_thread_ = false;
        throw;
    }
}

void Worker::post(std::function<void()> task) {
    {
        const std::lock_guard lock(mutex_);
        tasks_.push_back(std::move(task));
        ++posted_;
    }
    has_work_.notify_one();
    start();
}

void Worker::run() {
    this_worker = this;
    std::unique_lock lock(mutex_);
    while (true) {
        has_work_.wait(lock, [this] { return !tasks_.empty() || is_stopping_; });
        if (tasks_.empty()) break;
        auto task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        runtime::guarded(std::exchange(task, nullptr));
        if (this_worker != this) return;  // it has stepped aside
        lock.lock();
        ++done_;
        has_progressed_.notify_all();
    }
    has_thread_ = is_stopping_ = false;
    has_progressed_.notify_all();
}

bool Worker::catch_up(std::uint64_t patience_ns, std::uint64_t left) {
    if (this_worker == this) return false;
    std::unique_lock lock(mutex_);
    for (const std::uint64_t goal = posted_; done_ + left < goal;) {
        const std::uint64_t before = done_;
        if (!wait(has_progressed_, lock, patience_ns, [&] { return done_ != before; }))
            return false;
    }
    return true;
}

void Worker::step_aside() {
    if (this_worker != this) return;
    this_worker = nullptr;
    {
        const std::lock_guard lock(mutex_);
        ++done_;
        has_thread_ = false;
    }
    has_progressed_.notify_all();
    start();
}

void Worker::stop(std::uint64_t patience_ns) {
    std::unique_lock lock(mutex_);
    if (!has_thread_) return;
    is_stopping_ = true;
    has_work_.notify_one();
    if (this_worker != this)
        wait(has_progressed_, lock, patience_ns, [this] { return !has_thread_; });
}

void Worker::forget_thread_in_child() {
    if (this_worker != this) std::construct_at(this, name_);
}

}  // namespace warpwave::sdk

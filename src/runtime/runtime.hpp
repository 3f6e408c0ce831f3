#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <string>

#include "base/error.hpp"
#include "records/run_folder.hpp"

namespace warpwave::runtime {

// Every back end calls this first. Under the warpwave command it starts the recorder.
void initialize();

const records::Settings& settings();

// The longest that the program is held up: --max-stall.
inline std::uint64_t stall_ns() { return settings().max_stall_ns; }
inline std::chrono::nanoseconds stall_limit() { return std::chrono::nanoseconds(stall_ns()); }

// For the whole process. They never touch the contexts of tools.
void pause_recording();
void resume_recording();

// Whether it records, or is about to.
bool recorder_may_start();

// Whether someone may come later who wants more than is subscribed to now.
bool expects_listeners();

// Where this library and the back ends are: lib/warpwave.
std::string library_folder();

// Polls until `is_done()`, or until the stall limit has passed, which gives false.
bool wait_until(const std::function<bool()>& is_done);

void report_failure(const char* what) noexcept;

// Runs our own work inside one of the program's calls: no exception escapes and errno is kept.
void guarded(const auto& work) noexcept {
    const ErrnoGuard errno_guard;
    try {
        work();
    } catch (const std::exception& error) {
        report_failure(error.what());
    }
}

}  // namespace warpwave::runtime

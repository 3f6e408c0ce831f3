#pragma once

#include <sched.h>

#include <chrono>
#include <functional>

#include "programs/scenario.hpp"

inline long nanoseconds_of(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

inline long pin_this_thread(long processor) {
    cpu_set_t set{};
    CPU_SET(processor, &set);
    CHECK(sched_setaffinity(0, sizeof set, &set));
    return 0;
}

// The workload's side of turns.py: does what each order names, and answers with its nanoseconds.
inline void take_turns(const std::map<std::string, std::function<long(long count)>>& works) {
    std::ifstream orders("orders");
    std::ofstream answers("answers");
    std::string name;
    for (long count = 0; orders >> name >> count && name != "finish";) {
        answers << (name == "pin" ? pin_this_thread(count) : works.at(name)(count)) << '\n'
                << std::flush;
    }
}

#pragma once

// A long-running program for the tests of survival and live control. It takes one command a line,
// and answers "done". The including source defines Lane and make_calls for its runtime.
#include <fcntl.h>
#include <rocprofiler-sdk-roctx/roctx.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <functional>
#include <iostream>
#include <iterator>
#include <memory>
#include <sstream>
#include <thread>

#include "programs/scenario.hpp"

// The fifth takes 20 ms or more, and the last does not end.
const std::array<std::string, 6> kernel_names{"first",  "second", "third",
                                              "fourth", "slow",   "stuck"};
enum Kernel { first_kernel, second_kernel, third_kernel, fourth_kernel, slow_kernel, stuck_kernel };

// A queue on a device.
class Lane {
  public:
    explicit Lane(int device = 0);

    void launch(Kernel kernel) const;

    // Launches once more, and waits in one of the runtime's ways.
    void run(Kernel kernel, long way = 0) const;

  private:
    struct Handles;
    std::shared_ptr<Handles> handles_;
};

void make_calls(long count);

using Words = std::vector<std::string>;
using Commands = std::map<std::string, std::function<void(const Words&)>>;

class Server {
  public:
    int serve(Commands commands) {
        std::setvbuf(stdout, nullptr, _IOLBF, 0);
        commands.merge(own_commands());
        lane_.run(first_kernel);
        std::printf("ready %d\n", getpid());
        for (std::string line; !is_interrupted && std::getline(std::cin, line);) {
            std::istringstream text(line);
            Words words{std::istream_iterator<std::string>(text), {}};
            commands.at(words.at(0))(words);
            std::puts("done");
        }
        halt();
        if (is_interrupted) run(second_kernel, 3);
        return 0;
    }

  private:
    static constexpr size_t most_threads = 16;
    static inline volatile std::sig_atomic_t is_interrupted = 0;

    static Kernel kernel_named(const std::string& name) {
        return Kernel(std::find(kernel_names.begin(), kernel_names.end(), name) -
                      kernel_names.begin());
    }

    Commands own_commands() {
        const auto number = [](const Words& words, size_t index) {
            return std::stol(words.at(index));
        };
        return {
            {"run", [this, number](
                        const Words& words) { run(kernel_named(words.at(1)), number(words, 2)); }},
            {"launch", [this](const Words& words) { lane_.launch(kernel_named(words.at(1))); }},
            {"calls", [=](const Words& words) { make_calls(number(words, 1)); }},
            {"range", [=](const Words& words) { range(words.at(1), number(words, 2)); }},
            {"marks", [=](const Words& words) { marks(number(words, 1)); }},
            {"push", [](const Words& words) { roctxRangePushA(words.at(1).c_str()); }},
            {"pop", [](const Words&) { roctxRangePop(); }},
            {"hang",
             [this](const Words&) { std::thread([this] { lane_.run(stuck_kernel); }).detach(); }},
            {"load",
             [this, number](const Words& words) {
                 load(number(words, 1), kernel_named(words.at(2)));
             }},
            {"halt", [this](const Words&) { halt(); }},
            {"overlap",
             [this, number](const Words& words) {
                 overlap(number(words, 1), number(words, 2), number(words, 3));
             }},
            {"on_interrupt", [](const Words& words) { handle_interrupts(words.at(1) == "raise"); }},
            {"ignore_sigterm", [](const Words&) { std::signal(SIGTERM, SIG_IGN); }},
            {"fork", [](const Words&) { fork_server(); }},
            {"die", [](const Words& words) { die(words.at(1)); }}};
    }

    void run(Kernel kernel, long count) const {
        for (; count > 1; --count) lane_.launch(kernel);
        lane_.run(kernel);
    }

    static void range(const std::string& name, long duration_ms) {
        roctxRangePushA(name.c_str());
        std::this_thread::sleep_for(std::chrono::milliseconds(duration_ms));
        roctxRangePop();
    }

    static void marks(long count) {
        static long last = 0;
        for (; count > 0; --count) roctxMarkA(("mark " + std::to_string(++last)).c_str());
    }

    // Each thread keeps in the file "finished" how many kernels it knows to have finished.
    void load(long thread_count, Kernel kernel) {
        const int file = open("finished", O_RDWR | O_CREAT | O_TRUNC, 0666);
        REQUIRE(file >= 0 && ftruncate(file, most_threads * sizeof(long)) == 0);
        auto* const finished = static_cast<std::atomic<long>*>(mmap(
            nullptr, most_threads * sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
        close(file);
        is_halted_ = false;
        for (long index = 0; index < thread_count; ++index) {
            threads_.emplace_back([this, kernel, &count = finished[index]] {
                const Lane lane;
                for (long round = 0; !is_halted_; ++round) {
                    const long batch = kernel == slow_kernel ? 1 : round % 7;
                    for (long each = 0; each < batch; ++each) lane.launch(kernel);
                    lane.run(kernel, round);
                    count += batch + 1;
                }
            });
        }
    }

    void halt() {
        is_halted_ = true;
        for (std::thread& thread : threads_) thread.join();
        threads_.clear();
    }

    // Each thread has a queue, and takes the next kernel and device.
    void overlap(long thread_count, long device_count, long launch_count) {
        for (long index = 0; index < thread_count; ++index) {
            threads_.emplace_back([=] {
                const Lane lane(static_cast<int>(index % device_count));
                const auto kernel = Kernel(index % 4);
                for (long count = 1; count <= launch_count; ++count) {
                    count % 1000 == 0 || count == launch_count ? lane.run(kernel)
                                                               : lane.launch(kernel);
                }
                std::printf("thread %d %s %ld\n", gettid(), kernel_names[kernel].c_str(),
                            index % device_count);
            });
        }
        halt();
    }

    // It either restores the old handler and raises the signal again, or leads to an orderly end.
    static void handle_interrupts(bool raises) {
        static struct sigaction old {};
        static bool is_raised = raises;
        struct sigaction action {};
        action.sa_handler = [](int signal) {
            constexpr std::string_view line = "handled\n";
            is_interrupted = write(STDOUT_FILENO, line.data(), line.size()) > 0;
            if (is_raised && sigaction(signal, &old, nullptr) == 0) raise(signal);
        };
        sigaction(SIGINT, &action, &old);
    }

    // The child takes over until its "die exit". It can only use markers.
    static void fork_server() {
        const pid_t child = fork();
        if (child != 0) waitpid(child, nullptr, 0);
    }

    static void die(const std::string& how) {
        if (how == "abort") std::abort();
        if (how == "segfault")
            *static_cast<volatile int*>(mmap(nullptr, 4, 0, MAP_PRIVATE | MAP_ANON, -1, 0)) = 1;
        _exit(how == "exit" ? 0 : 7);
    }

    Lane lane_;
    std::vector<std::thread> threads_;
    std::atomic<bool> is_halted_{false};
};

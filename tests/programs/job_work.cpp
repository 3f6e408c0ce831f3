// Programs of several processes.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "programs/mpi.hpp"
#include "programs/opencl_device.hpp"

namespace {

void launch_and_wait(long count) {
    const Device device;
    cl_kernel increment = device.new_kernel("increment", device.new_buffer(4));
    for (; count > 0; --count) CHECK(launch(device.queue, increment));
    CHECK(clFinish(device.queue));
}

// kernels COUNT
void kernels(const Numbers& numbers) { launch_and_wait(numbers[0]); }

// held COUNT: ends when the test says so.
void held(const Numbers& numbers) {
    launch_and_wait(numbers[0]);
    pause_at("ready");
}

// calls_for_ms DURATION
void calls_for_ms(const Numbers& numbers) {
    cl_uint platform_count = 0;
    for (long tenth = 0; tenth < 10 * numbers[0]; ++tenth) {
        CHECK(clGetPlatformIDs(0, nullptr, &platform_count));
        usleep(100);
    }
}

// mpi [VICTIM]: rank N launches N + 1 kernels. Once all have, the victim is killed.
void mpi(const Numbers& numbers) {
    const Mpi job;
    const int rank = job.rank();
    launch_and_wait(rank + 1);
    job.barrier();
    Mpi::finalize();
    if (!numbers.empty() && numbers[0] == rank) raise(SIGKILL);
}

// Launches 2 kernels, forks workers that do nothing, ends them, and launches 3 more.
void idle_workers(const Numbers& /*numbers*/) {
    launch_and_wait(2);
    for (const int signal : {SIGTERM, SIGKILL, 0}) {
        const pid_t worker = fork();
        if (worker == 0 && signal == 0) std::exit(0);
        if (worker == 0) pause();
        kill(worker, signal);
        REQUIRE(waitpid(worker, nullptr, 0) == worker);
    }
    launch_and_wait(3);
}

// descend DEPTH: each generation starts the runtime, and only the last launches 4 kernels.
void descend(const Numbers& numbers) {
    if (numbers[0] == 0) return launch_and_wait(4);
    cl_uint platform_count = 0;
    CHECK(clGetPlatformIDs(0, nullptr, &platform_count));
    std::string scenario = "descend";
    std::string depth = std::to_string(numbers[0] - 1);
    const std::array<char*, 4> words{program_invocation_name, scenario.data(), depth.data()};
    pid_t child = 0;
    int status = 0;
    CHECK(posix_spawn(&child, words[0], nullptr, nullptr, words.data(), environ));
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

// Launches 2 kernels, and 3 as another program.
void replace_self(const Numbers& /*numbers*/) {
    launch_and_wait(2);
    REQUIRE(execl(program_invocation_name, program_invocation_name, "kernels", "3", nullptr) == 0);
}

// Launches 2 kernels, and leaves a child that lives until the test says otherwise.
void leave_child(const Numbers& /*numbers*/) {
    launch_and_wait(2);
    if (fork() != 0) return;
    std::signal(SIGINT, SIG_IGN);
    std::signal(SIGTERM, SIG_IGN);
    pause_at("lingering");
    std::printf("leaving\n");
    _exit(0);
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"kernels", kernels},
                         {"held", held},
                         {"calls_for_ms", calls_for_ms},
                         {"mpi", mpi},
                         {"idle_workers", idle_workers},
                         {"descend", descend},
                         {"replace_self", replace_self},
                         {"leave_child", leave_child}});
}

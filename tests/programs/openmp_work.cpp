// Known OpenMP work, and the ways in which an OpenMP program can end.
#include <sys/wait.h>
#include <unistd.h>

#include "programs/scenario.hpp"

extern "C" int omp_control_tool(int command, int modifier, void* argument);

namespace {

// Three threads each enter the critical section once, and four tasks run.
void team() {
    int count = 0;
#pragma omp parallel num_threads(3)
    {
#pragma omp critical
        ++count;
#pragma omp barrier
#pragma omp single
        for (int task = 0; task < 4; ++task) {
#pragma omp task
#pragma omp atomic
            ++count;
        }
    }
    REQUIRE(count == 7);
}

void two_teams(const Numbers&) {
    team();
    team();
    constexpr int no_tool = -2;
    std::fprintf(stderr, "has_tool %d\n", omp_control_tool(3, 0, nullptr) != no_tool ? 1 : 0);
}

// This handler is older than those of tools, and so runs after them.
void team_at_exit(const Numbers&) {
    std::atexit(team);
    team();
}

void exit_in_team(const Numbers&) {
#pragma omp parallel num_threads(3)
    {
#pragma omp barrier
#pragma omp master
        std::exit(5);
    }
}

void forks(const Numbers&) {
    team();
    const pid_t child = fork();
    team();
    if (child == 0) std::exit(0);
    int status = 1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"two_teams", two_teams},
                         {"team_at_exit", team_at_exit},
                         {"exit_in_team", exit_in_team},
                         {"forks", forks}});
}

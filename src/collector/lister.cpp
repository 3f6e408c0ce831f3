#include "collector/lister.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "collector/environment.hpp"
#include "records/fields.hpp"

namespace warpwave::collector {
namespace {

pid_t start(std::string path, const File& input, const File& output, bool is_silent) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
    if (is_silent) {
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    }
    const std::array<char*, 2> words{path.data(), nullptr};
    pid_t pid = 0;
    const int error = posix_spawn(&pid, path.c_str(), &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw Error("cannot run '" + path + "': " + describe_errno(error));
    return pid;
}

// Gives the status as waitpid does. One that is killed is not waited for: a driver may hold it.
int wait_for(pid_t pid, std::optional<std::uint64_t> time_limit_ns) {
    const std::uint64_t start_ns = boottime_ns();
    int status = 0;
    while (waitpid(pid, &status, time_limit_ns ? WNOHANG : 0) == 0) {
        if (boottime_ns() - start_ns >= time_limit_ns) {
            kill(pid, SIGKILL);
            break;
        }
        sleep_ns(ns_per_ms);
    }
    return status;
}

}  // namespace

records::Listing ask_lister(const records::ListRequest& request,
                            std::optional<std::uint64_t> time_limit_ns) {
    const File input = File::in_memory("request");
    const File output = File::in_memory("listing");
    input.write(records::encode_fields(request));
    lseek(input.descriptor(), 0, SEEK_SET);
    const pid_t pid =
        start(path_of_module(records::lister_program), input, output, time_limit_ns.has_value());
    const int status = wait_for(pid, time_limit_ns);

    // An answer counts even if a driver crashes as the lister exits.
    std::string answer(output.size(), '\0');
    if (answer.empty()) {
        throw Error(std::string("the devices could not be asked what they offer") +
                    (WIFSIGNALED(status) ? std::string(": ") + strsignal(WTERMSIG(status)) : ""));
    }
    lseek(output.descriptor(), 0, SEEK_SET);
    output.read(answer.data(), answer.size());
    return records::decode_fields<records::Listing>(answer);
}

}  // namespace warpwave::collector

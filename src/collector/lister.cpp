#include "collector/lister.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/file.hpp"
#include "collector/environment.hpp"
#include "records/fields.hpp"

namespace warpwave::collector {
namespace {

File memory_file(const char* name) {
    const int descriptor = memfd_create(name, MFD_CLOEXEC);
    if (descriptor < 0) throw_errno("create", name);
    return {descriptor, name};
}

// Gives the status as waitpid does.
int run_to_its_end(std::string path, const File& input, const File& output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
    const std::array<char*, 2> words{path.data(), nullptr};
    pid_t pid = 0;
    const int error = posix_spawn(&pid, path.c_str(), &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw Error("cannot run '" + path + "': " + describe_errno(error));
    int status = 0;
    waitpid(pid, &status, 0);
    return status;
}

}  // namespace

records::Listing ask_lister(const records::ListRequest& request) {
    const File input = memory_file("request");
    const File output = memory_file("listing");
    input.write(records::encode_fields(request));
    lseek(input.descriptor(), 0, SEEK_SET);
    const int status = run_to_its_end(path_of_module(records::lister_program), input, output);

    // An answer counts even if a driver crashes as the lister exits.
    std::string answer(output.size(), '\0');
    if (answer.empty()) {
        throw Error(std::string("the devices could not be asked for their counters") +
                    (WIFSIGNALED(status) ? std::string(": ") + strsignal(WTERMSIG(status)) : ""));
    }
    lseek(output.descriptor(), 0, SEEK_SET);
    output.read(answer.data(), answer.size());
    return records::decode_fields<records::Listing>(answer);
}

}  // namespace warpwave::collector

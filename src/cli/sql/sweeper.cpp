#include "cli/sql/sweeper.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/error.hpp"

namespace warpwave::cli {
namespace {

void remove_all(const std::string& path) {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
}

std::string make_scratch_folder() {
    const std::string parent = temporary_folder();
    std::string path = parent + "/warpwave-rocpd-XXXXXX";
    if (mkdtemp(path.data()) == nullptr) throw_errno("create a temporary folder in", parent);
    return path;
}

}  // namespace

// Without a pipe or a child, the work can still be done.
Sweeper::Sweeper(const std::string& path) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return;
    const File waiting_end(ends[0], "a pipe");
    lifeline_.emplace(ends[1], "a pipe");
    // The child never unblocks them, so what is sent to our whole group does not end it.
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &earlier);
    child_ = fork();
    if (child_ == 0) {
        lifeline_.reset();
        char byte = 0;
        if (read(ends[0], &byte, 1) == 0) remove_all(path);
        _exit(0);
    }
    sigprocmask(SIG_SETMASK, &earlier, nullptr);
}

Sweeper::~Sweeper() {
    if (child_ < 0) return;
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
}

ScratchFolder::ScratchFolder() : path_(make_scratch_folder()), sweeper_(path_) {}

ScratchFolder::~ScratchFolder() { remove_all(path_); }

}  // namespace warpwave::cli

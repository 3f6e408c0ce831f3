#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.hpp"
#include "base/process.hpp"
#include "cli/subcommands.hpp"
#include "collector/program.hpp"
#include "drop_in/drop_in.hpp"

namespace warpwave::cli {
namespace {

// If a standard stream is closed, a file of ours would take its number and receive our messages.
// The placeholders close on exec, so the program finds the streams as they were.
void occupy_closed_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
    }
}

// rocprofv3 has the subcommand as a flag.
bool asks_for_doctor(const std::vector<std::string>& words) {
    const auto end = std::ranges::find(words, "--");
    return std::find(words.begin(), end, "--doctor") != end;
}

int run_as(const std::string& path, std::vector<std::string> words) {
    const std::string name = std::string(file_name(path));
    if (name == "rocprofv3-avail") return drop_in::run_avail(words);
    if (name == "rocpd" || name.starts_with("rocpd2")) return drop_in::run_rocpd(name, words);
    if (asks_for_doctor(words)) {
        words.insert(words.begin(), "doctor");
    } else if (name == "rocprofv3") {
        return drop_in::run_rocprofv3(words);
    }
    return run_command_line(words);
}

}  // namespace

}  // namespace warpwave::cli

int main(int argc, char** argv) {
    using namespace warpwave;
    try {
        cli::occupy_closed_streams();
        return cli::run_as(argv[0], {argv + 1, argv + argc});
    } catch (const options::UsageError& error) {
        print_message(error.what());
        return 2;
    } catch (const collector::LaunchError& error) {
        print_message(error.what());
        return error.exit_status();
    } catch (const std::exception& error) {
        print_message(error.what());
        return 1;
    }
}

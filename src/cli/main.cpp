#include <fcntl.h>
#include <unistd.h>

#include "base/process.hpp"
#include "cli/options.hpp"
#include "cli/streams.hpp"
#include "collector/program.hpp"

namespace warpwave::cli {
namespace {

// If a standard stream is closed, a file of ours would take its number and receive our messages.
// The placeholders close on exec, so the program finds the streams as they were.
void occupy_closed_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
    }
}

}  // namespace

int run(const PrintCommand& command) {
    print_output(command.text);
    return 0;
}

}  // namespace warpwave::cli

int main(int argc, char** argv) {
    using namespace warpwave;
    try {
        cli::occupy_closed_streams();
        return std::visit([](const auto& command) { return cli::run(command); },
                          cli::parse_command_line({argv + 1, argv + argc}));
    } catch (const cli::UsageError& error) {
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

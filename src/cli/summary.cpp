#include "export/summary.hpp"

#include "base/process.hpp"
#include "cli/options.hpp"
#include "cli/streams.hpp"

namespace warpwave::cli {

int run(const SummaryCommand& command) {
    int status = 0;
    const char* separator = "";
    for (const std::string& path : command.traces) {
        try {
            const analysis::Profile profile = analysis::profile_trace(path);
            if (command.prints_table) {
                print_output(exports::summary_table(profile));
                for (const std::string& gap : exports::gaps(profile.catalog)) print_message(gap);
            } else {
                print_output(separator + exports::summary(profile, command.annotated));
                separator = "\n";
            }
        } catch (const Error& error) {
            print_message(error.what());
            status = 1;
        }
    }
    return status;
}

}  // namespace warpwave::cli

#include "export/period_log.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/file.hpp"

namespace warpwave::exports {

// Switchings come in pairs, except that the process may end before the last period does.
void write_period_log(const trace::Catalog& catalog, const std::string& prefix) {
    const std::vector<records::Switching>& switchings = catalog.switchings;
    std::string text;
    std::uint64_t waiting_since_ns = catalog.process.start_ns;
    for (std::size_t index = 0; index < switchings.size(); index += 2) {
        const records::Switching& on = switchings[index];
        const std::uint64_t end_ns = catalog.ending ? catalog.ending->end_ns : on.end_ns;
        const records::Switching off = index + 1 < switchings.size()
                                           ? switchings[index + 1]
                                           : records::Switching{false, end_ns, end_ns};
        text += fmt::format("--\ndelay:{}:{}\nstart:{}:{}\nduration:{}:{}\nstop:{}:{}\n",
                            waiting_since_ns, on.start_ns, on.start_ns, on.end_ns, on.end_ns,
                            off.start_ns, off.start_ns, off.end_ns);
        waiting_since_ns = off.end_ns;
    }
    File file(prefix + "_collection_periods.log", O_WRONLY | O_CREAT | O_TRUNC);
    file.write(text);
    file.close();
}

}  // namespace warpwave::exports

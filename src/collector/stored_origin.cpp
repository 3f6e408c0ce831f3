#include "collector/stored_origin.hpp"

#include <sys/timex.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/process.hpp"
#include "base/spelling.hpp"

namespace warpwave::collector {
namespace {

bool suggests_secret(std::string name) {
    name = upper_case(std::move(name));
    for (const char* part :
         {"SECRET", "TOKEN", "PASSW", "PASSPHRASE", "CREDENTIAL", "KEY", "AUTH", "COOKIE",
          "PRIVATE", "SIGNATURE", "WEBHOOK", "CONNECTION_STRING", "PRECONDITION_TRANSPORTS"}) {
        if (name.find(part) != std::string::npos) return true;
    }
    return name != "PWD" && std::ranges::any_of(split(name, '_'), [](const std::string& word) {
               return word == "PASS" || word == "PWD" || word == "PW" || word == "PAT" ||
                      word == "JWT" || word == "DSN" || word == "CREDS";
           });
}

// As in https://user:password@proxy.
bool has_login(std::string_view value) {
    for (auto at = value.find("://"); at != std::string_view::npos;
         at = value.find("://", at + 1)) {
        const std::size_t end = value.find_first_of("/@ ", at + 3);
        if (end != std::string_view::npos && value[end] == '@') return true;
    }
    return false;
}

}  // namespace

std::map<std::string, std::string> without_secrets(std::map<std::string, std::string> environment) {
    std::erase_if(environment, [](const auto& variable) {
        return suggests_secret(variable.first) || has_login(variable.second);
    });
    return environment;
}

records::ClockPair read_clock_pair() {
    records::ClockPair pair;
    // The closest of a few, in case we are interrupted between the readings.
    std::uint64_t least_gap_ns = UINT64_MAX;
    for (int attempt = 0; attempt < 3; ++attempt) {
        timespec wall{};
        const std::uint64_t before_ns = boottime_ns();
        clock_gettime(CLOCK_REALTIME, &wall);
        const std::uint64_t gap_ns = boottime_ns() - before_ns;
        if (gap_ns >= least_gap_ns) continue;
        least_gap_ns = gap_ns;
        pair.boottime_ns = before_ns + gap_ns / 2;
        pair.realtime_ns = wall.tv_sec * 1'000'000'000 + wall.tv_nsec;
    }
    timex state{};
    if (const int status = adjtimex(&state); status >= 0 && status != TIME_ERROR) {
        pair.error_ns = state.maxerror * 1000;
    }
    return pair;
}

}  // namespace warpwave::collector

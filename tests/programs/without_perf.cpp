// without_perf COMMAND...: runs it where perf_event_open is forbidden. With no command, it fails
// unless perf is forbidden anyway.
#include "programs/perf_access.hpp"

int main(int argc, char** argv) {
    if (argc < 2) return has_perf() ? 1 : 0;
    if (has_perf()) forbid_perf();
    CHECK(execvp(argv[1], argv + 1));
}

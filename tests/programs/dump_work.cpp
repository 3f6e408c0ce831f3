// dump_work TRACE: prints the fields of kernels and copies that CSV has no column for, as JSON
// lines.
#include <fmt/core.h>

#include "base/overloaded.hpp"
#include "trace/reader.hpp"

using namespace warpwave;

namespace {

std::string common_fields(const records::DeviceWork& work) {
    constexpr const char* timings[] = {"measured", "batch", "missing", "failed"};
    return fmt::format(R"("correlation": {}, "timing": "{}", "graph": {}, "node": {})",
                       number(work.correlation), timings[number(work.timing)], work.graph,
                       work.graph_node);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    trace::Reader(argv[1]).for_each_event(Overloaded{
        [](const records::KernelDispatch& kernel) {
            fmt::print(R"({{"kind": "kernel", {}, "shared_bytes": {}}})"
                       "\n",
                       common_fields(kernel.work), kernel.shared_bytes);
        },
        [](const records::MemoryCopy& copy) {
            fmt::print(R"({{"kind": "copy", {}, "bytes": {}, "pageable": {}}})"
                       "\n",
                       common_fields(copy.work), copy.size_bytes, copy.pageable);
        },
        [](const auto&) {},
    });
}

#include <fcntl.h>
#include <unistd.h>

#include "base/varint.hpp"
#include "collector/process_trace.hpp"
#include "export/completeness.hpp"
#include "fuzz/targets.hpp"
#include "stream/producer.hpp"

namespace warpwave::fuzz {
namespace {

enum class Step : std::uint8_t { write_event, write_definition, scribble, drain, cut, count };

}  // namespace

// The bytes are the steps of a program that writes records and writes over its stream, and of its
// collector. Each is a number, another number and sized bytes.
void stream(std::string_view bytes) {
    const std::string path = scratch_folder() + "/stream";
    const std::string trace_path = scratch_folder() + "/stream.wwt";
    unlink(path.c_str());
    unlink(trace_path.c_str());
    stream::Producer producer(path, {{{{8, 1024}, {2, 1024}}}});
    const Mapping mapping(File(path, O_RDWR));
    stream::Writer events(producer, stream::Lane::small);
    stream::Writer definitions(producer, stream::Lane::large);
    collector::TickConverter ticks;
    ticks.add(collector::TickConverter::read_clocks(best_tick_source()));
    collector::ProcessTrace trace(path, best_tick_source(), ticks);
    trace.start_writing({trace_path});

    while (!bytes.empty()) {
        const auto step = static_cast<Step>(take_varint(bytes) % number(Step::count));
        const std::uint64_t argument = take_varint(bytes);
        const std::string_view data = take_sized(bytes);
        const auto type = static_cast<std::uint32_t>(argument);
        const auto size = static_cast<std::uint32_t>(data.size());
        if (step == Step::write_event) events.write(type, data.data(), size);
        if (step == Step::write_definition) definitions.write(type, data.data(), size);
        if (step == Step::drain) trace.drain();
        if (step == Step::cut) trace.cut({});
        if (step != Step::scribble) continue;
        const std::size_t offset = argument % mapping.size();
        data.copy(mapping.data() + offset, mapping.size() - offset);
    }
    const trace::Catalog catalog = trace.finish({}).catalog;
    exports::gaps(catalog);
    exports::notes(catalog);
}

}  // namespace warpwave::fuzz

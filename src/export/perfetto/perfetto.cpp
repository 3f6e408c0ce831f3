#include "base/overloaded.hpp"
#include "export/completeness.hpp"
#include "export/formats.hpp"
#include "export/perfetto/counters.hpp"
#include "export/perfetto/slice_reader.hpp"
#include "export/slices/words.hpp"

namespace warpwave::exports {
namespace {

void write_events(perfetto::Process& process, std::size_t index) {
    perfetto::SliceWriter writer(process, index);
    perfetto::SliceReader reader(process, writer);
    perfetto::Counters counters(process);
    trace::ReadingJoiner readings;
    const auto add_to_reading = [&](const auto& part) {
        if (const std::optional<trace::Reading> reading = readings.add(part)) {
            reader.add(*reading);
            counters.add(*reading);
        }
    };
    process.source.for_each_event(Overloaded{
        [&](const records::ApiCall& call) { reader.add(call); },
        [&](const records::Marker& marker) { reader.add(marker); },
        [&](const records::KernelDispatch& dispatch) { reader.add(dispatch); },
        [&](const records::PcSample& sample) { reader.add(sample); },
        [&](const records::MemoryCopy& copy) {
            reader.add(copy);
            counters.add(copy);
        },
        [&](const records::MemoryAllocation& allocation) { counters.add(allocation); },
        [&](const records::ScratchMemory& scratch) { counters.add(scratch); },
        [&](const records::CountedDispatch& counted) {
            reader.add(counted);
            add_to_reading(counted);
        },
        [&](const records::CounterSample& sample) { add_to_reading(sample); },
        [&](const records::CounterValue& value) { add_to_reading(value); },
    });
    reader.finish();
    writer.write();
    counters.write();
}

}  // namespace

Paths write_pftrace(const Request& request) {
    const std::string path = request.prefix + "_results.pftrace";
    perfetto::Packets packets(path);
    const std::vector<analysis::Source>& sources = request.timeline.sources;
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const analysis::Source& source = sources[index];
        const trace::Catalog& catalog = source.catalog();
        std::string name = slices::program_name(catalog);
        if (sources.size() > 1) name.insert(0, source.label + ": ");
        const std::string_view label = gaps(catalog).empty() ? "" : "incomplete";
        perfetto::Process process{.packets = packets,
                                  .settings = request.settings,
                                  .source = source,
                                  .catalog = catalog,
                                  .names = {catalog, request.settings.naming},
                                  .track = packets.add_process(catalog.process, name, label)};
        write_events(process, index);
    }
    packets.close();
    return {path};
}

}  // namespace warpwave::exports

#include <rocprofiler-sdk/dispatch_counting_service.h>

#include <set>

#include "base/overloaded.hpp"
#include "export/json/objects.hpp"
#include "export/json/process.hpp"
#include "export/listing.hpp"
#include "trace/readings.hpp"

namespace warpwave::exports::json {
namespace {

using records::Counter;

// None if there are more than any device has, as the trace is then damaged.
std::uint64_t instance_count(const Counter& counter) {
    constexpr std::uint64_t most_instances = 65'536;
    constexpr std::size_t most_dimensions = 8;
    std::uint64_t count = counter.dimensions.size() <= most_dimensions ? 1 : 0;
    for (const Counter::Dimension& dimension : counter.dimensions) {
        count *= dimension.extent;
        if (count > most_instances) return 0;
    }
    return count;
}

void write_dimension(Writer& out, std::uint32_t axis, std::uint32_t extent) {
    out.field("id", axis).field("instance_size", extent).field("name", dimension_name(axis));
}

// The last dimension runs fastest.
void write_instance(Writer& out, const Counter& counter, std::uint64_t index, std::uint64_t count) {
    constexpr int index_bits = 48;  // as in the tool API's instance ids
    out.field("instance_id", std::uint64_t{number(counter.id)} << index_bits | index);
    out.field("counter_id", number(counter.id));
    std::uint64_t stride = count;
    out.key("dimensions").objects(counter.dimensions, [&](const Counter::Dimension& dimension) {
        stride /= dimension.extent;
        out.field("dimension_name", dimension_name(dimension.axis));
        out.field("index", index / stride % dimension.extent);
    });
}

void write_counter(Writer& out, const Counter& counter) {
    out.handle("agent_id", number(counter.agent)).handle("id", number(counter.id));
    out.field("is_constant", int{counter.is_constant});
    out.field("is_derived", int{!counter.expression.empty() && !counter.is_constant});
    out.field("name", counter.name).field("description", counter.description);
    out.field("block", counter.block).field("expression", counter.expression);
    out.key("dimensions").objects(counter.dimensions, [&](const Counter::Dimension& dimension) {
        write_dimension(out, dimension.axis, dimension.extent);
    });
    out.key("instances").list([&] {
        const std::uint64_t count = instance_count(counter);
        for (std::uint64_t index = 0; index < count; ++index) {
            out.object([&] { write_instance(out, counter, index, count); });
        }
    });
}

void write_reading(Writer& out, const Process& process, const trace::Reading& reading) {
    const auto& launch = std::get<records::CountedDispatch>(reading.subject).launch;
    out.field("thread_id", number(launch.work.thread));
    out.key("dispatch_data").object([&] {
        out.field("size", sizeof(rocprofiler_dispatch_counting_service_data_t));
        write_launch(out, process, launch);
    });
    out.key("records").objects(reading.values, [&](const records::CounterValue& value) {
        out.handle("counter_id", number(value.counter)).field("value", value.value);
    });
    out.handle("stream_id", number(launch.work.stream));
}

}  // namespace

void write_counters(Writer& out, const trace::Catalog& catalog) {
    out.key("counters").objects(catalog.counters, [&](const auto& entry) {
        write_counter(out, entry.second);
    });
}

std::string counter_text(const Counter& counter) {
    return text_of([&](Writer& out) { out.object([&] { write_counter(out, counter); }); });
}

void write_dimensions(Writer& out, const trace::Catalog& catalog) {
    std::set<std::pair<std::uint32_t, std::uint32_t>> dimensions;
    for (const auto& [id, counter] : catalog.counters) {
        for (const auto& [axis, extent] : counter.dimensions) dimensions.emplace(axis, extent);
    }
    out.key("counters").object([&] {
        out.key("dimension_ids").objects(dimensions, [&](const auto& dimension) {
            write_dimension(out, dimension.first, dimension.second);
        });
    });
}

// The format has no place for streamed samples.
void write_counter_records(Writer& out, const Process& process) {
    trace::ReadingJoiner readings;
    const auto add = [&](const auto& event) {
        const std::optional<trace::Reading> reading = readings.add(event);
        if (!reading || reading->values.empty()) return;
        out.object([&] { write_reading(out, process, *reading); });
    };
    out.key("counter_collection").list([&] {
        if (process.source.count_of(records::EventKind::counted_dispatch) == 0) return;
        process.source.for_each_event(
            Overloaded{[&](const records::CountedDispatch& counted) { add(counted); },
                       [&](const records::CounterValue& value) { add(value); }});
    });
}

}  // namespace warpwave::exports::json

// The catalogue of counters.
#include <rocprofiler-sdk/counters.h>
#include <rocprofiler-sdk/experimental/counters.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "sdk/refusals.hpp"
#include "services/catalogue/catalogue.hpp"

namespace warpwave::sdk {
namespace {

using counters::Counter;
using counters::Refusal;

constexpr auto invalid_argument = ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;

// The arrays of version 1. Tools walk the targets of the pointers from the first, so those are
// contiguous too.
struct Layout {
    explicit Layout(const Counter& counter);

    std::vector<rocprofiler_counter_record_dimension_info_t> dimensions;
    std::vector<rocprofiler_counter_dimension_info_t> positions;
    std::vector<rocprofiler_counter_record_dimension_instance_info_t> instances;
    std::vector<const rocprofiler_counter_record_dimension_info_t*> dimension_pointers;
    std::vector<const rocprofiler_counter_dimension_info_t*> position_pointers;
    std::vector<const rocprofiler_counter_record_dimension_instance_info_t*> instance_pointers;
};

template <typename T>
std::vector<const T*> pointers_to(const std::vector<T>& items) {
    std::vector<const T*> pointers;
    pointers.reserve(items.size());
    for (const T& item : items) pointers.push_back(&item);
    return pointers;
}

std::vector<rocprofiler_counter_record_dimension_info_t> dimensions_of(const Counter& counter) {
    std::vector<rocprofiler_counter_record_dimension_info_t> dimensions;
    for (const auto& [axis, extent] : counter.shape) {
        dimensions.push_back({name_of(axis).data(), extent, number(axis)});
    }
    return dimensions;
}

Layout::Layout(const Counter& counter) : dimensions(dimensions_of(counter)) {
    const std::size_t count = instance_count(counter.shape);
    for (std::size_t index = 0; index < count; ++index) {
        for (const auto& [axis, extent] : counter.shape) {
            positions.push_back({sizeof positions[0], name_of(axis).data(),
                                 position_along(axis, counter.shape, index)});
        }
    }
    position_pointers = pointers_to(positions);
    for (std::size_t index = 0; index < count; ++index) {
        instances.push_back({sizeof instances[0], instance_id(counter, index), counter.id,
                             dimensions.size(), &position_pointers[index * dimensions.size()]});
    }
    dimension_pointers = pointers_to(dimensions);
    instance_pointers = pointers_to(instances);
}

// Made at the first query and never freed. Pages of the table that are not used cost nothing.
Layout& layout_of(const Counter& counter) {
    static constinit std::atomic<Layout*> by_id[1 << 16];
    Layout* known = by_id[counter.id];
    if (known != nullptr) return *known;
    auto made = std::make_unique<Layout>(counter);
    return by_id[counter.id].compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

template <typename Info>
Info info_of(const Counter& counter) {
    Info info{};
    info.id = {counter.id};
    info.name = counter.name.c_str();
    info.description = counter.description.c_str();
    info.block = counter.block.c_str();
    info.expression = counter.expression.c_str();
    info.is_constant = counter.is_constant;
    info.is_derived = !counter.expression.empty();
    return info;
}

rocprofiler_counter_info_v1_t full_info_of(const Counter& counter) {
    Layout& layout = layout_of(counter);
    auto info = info_of<rocprofiler_counter_info_v1_t>(counter);
    info.size = sizeof info;
    info.dimensions_count = layout.dimensions.size();
    info.dimensions = layout.dimension_pointers.data();
    info.dimensions_instances_count = layout.instances.size();
    info.dimensions_instances = layout.instance_pointers.data();
    return info;
}

AgentId agent_of(rocprofiler_agent_id_t agent) {
    return agent.handle <= UINT32_MAX ? static_cast<AgentId>(agent.handle) : AgentId::none;
}

// Those for dispatches, then those that are only for the whole device. If there are none, throws
// the first reason.
std::vector<rocprofiler_counter_id_t> supported_counters(AgentId agent) {
    std::vector<rocprofiler_counter_id_t> ids;
    std::set<const Counter*> seen;
    std::exception_ptr first_refusal;
    for (const counters::Use use : {counters::Use::dispatch, counters::Use::device}) {
        try {
            for (const Counter* counter : counters_of(agent, use)) {
                if (seen.insert(counter).second) ids.push_back({counter->id});
            }
        } catch (const Refusal&) {
            if (!first_refusal) first_refusal = std::current_exception();
        }
    }
    if (!ids.empty()) return ids;
    if (first_refusal) std::rethrow_exception(first_refusal);
    throw Refusal(Refusal::Cause::no_counters,
                  "no counter is defined for this agent's architecture; define some in "
                  "counter_defs.yaml, and name its folder in ROCPROFILER_METRICS_PATH");
}

// Tools pass lengths with and without the terminator.
std::string_view text_of(const char* text, std::size_t length) {
    const std::string_view whole(text, length);
    return whole.substr(0, whole.find('\0'));
}

}  // namespace

extern "C" {

Status rocprofiler_iterate_agent_supported_counters(rocprofiler_agent_id_t agent,
                                                    rocprofiler_available_counters_cb_t callback,
                                                    void* user_data) {
    return counting_entry([&] {
        if (callback == nullptr) return invalid_argument;
        // Tools ask every agent, so this is no news.
        if (agent_of(agent) == AgentId::host)
            return ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED;
        auto ids = supported_counters(agent_of(agent));
        return callback(agent, ids.data(), ids.size(), user_data);
    });
}

Status rocprofiler_query_counter_info(rocprofiler_counter_id_t id,
                                      rocprofiler_counter_info_version_id_t version, void* info) {
    return entry([&] {
        if (version != ROCPROFILER_COUNTER_INFO_VERSION_0 &&
            version != ROCPROFILER_COUNTER_INFO_VERSION_1) {
            return ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI;
        }
        const Counter* counter = counters::find_counter(id.handle);
        if (counter == nullptr) return ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND;
        if (info == nullptr) return invalid_argument;
        if (version == ROCPROFILER_COUNTER_INFO_VERSION_0) {
            *static_cast<rocprofiler_counter_info_v0_t*>(info) =
                info_of<rocprofiler_counter_info_v0_t>(*counter);
        } else {
            *static_cast<rocprofiler_counter_info_v1_t*>(info) = full_info_of(*counter);
        }
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

Status rocprofiler_iterate_counter_dimensions(rocprofiler_counter_id_t id,
                                              rocprofiler_available_dimensions_cb_t callback,
                                              void* user_data) {
    return entry([&] {
        const Counter* counter = counters::find_counter(id.handle);
        if (counter == nullptr) return ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND;
        if (callback == nullptr) return invalid_argument;
        const auto dimensions = dimensions_of(*counter);
        return callback(id, dimensions.data(), dimensions.size(), user_data);
    });
}

Status rocprofiler_query_counter_instance_count(rocprofiler_agent_id_t, rocprofiler_counter_id_t id,
                                                size_t* count) {
    return entry([&] {
        if (count == nullptr) return invalid_argument;
        const Counter* counter = counters::find_counter(id.handle);
        *count = counter != nullptr ? instance_count(counter->shape) : 0;
        return counter != nullptr ? ROCPROFILER_STATUS_SUCCESS
                                  : ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND;
    });
}

Status rocprofiler_query_record_counter_id(rocprofiler_counter_instance_id_t id,
                                           rocprofiler_counter_id_t* counter) {
    if (counter == nullptr) return invalid_argument;
    *counter = {counters::decode_instance(id).counter_id};
    return ROCPROFILER_STATUS_SUCCESS;
}

Status rocprofiler_query_record_dimension_position(rocprofiler_counter_instance_id_t id,
                                                   rocprofiler_counter_dimension_id_t dimension,
                                                   size_t* position) {
    return entry([&] {
        if (position == nullptr) return invalid_argument;
        const auto [counter_id, index] = counters::decode_instance(id);
        const Counter* counter = counters::find_counter(counter_id);
        *position = dimension == 0 ? index : 0;
        if (counter != nullptr && dimension != 0 && dimension <= counters::axis_names.size()) {
            *position =
                position_along(static_cast<counters::Axis>(dimension), counter->shape, index);
        }
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

Status rocprofiler_create_counter(const char* name, size_t name_length, const char* expression,
                                  size_t expression_length, const char* description,
                                  size_t description_length, rocprofiler_agent_id_t agent,
                                  rocprofiler_counter_id_t* id) {
    return counting_entry([&] {
        if (name == nullptr || expression == nullptr || id == nullptr) return invalid_argument;
        const Counter& counter = counters::create_counter(
            agent_of(agent), text_of(name, name_length), text_of(expression, expression_length),
            description != nullptr ? text_of(description, description_length) : "");
        *id = {counter.id};
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

Status rocprofiler_load_counter_definition(const char* yaml, size_t size,
                                           rocprofiler_counter_flag_t flags) {
    return counting_entry([&] {
        if (yaml == nullptr && size != 0) return invalid_argument;
        if (size == 0) return ROCPROFILER_STATUS_SUCCESS;
        std::string text(yaml, size);
        const bool is_utf16 = text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
        if (!is_utf16 && text.back() == '\0') text.pop_back();
        const bool appends = (flags & ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION) != 0;
        load_definitions({"the tool's definitions", std::move(text)},
                         appends ? counters::Loading::append : counters::Loading::replace);
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

}  // extern "C"

}  // namespace warpwave::sdk

#include "export/perfetto/slice_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/sample_names.hpp"
#include "export/slices/words.hpp"
#include "export/values.hpp"

namespace warpwave::exports::perfetto {
namespace {

using analysis::Domain;
using records::Api;
using records::EventKind;
using slices::Track;

// The tool API's buffer tracing kinds.
constexpr std::uint64_t copy_kind = 10;
constexpr std::uint64_t kernel_kind = 11;

std::uint64_t kind_of(Api api) {
    switch (api) {
        case Api::hip_runtime:
            return 21;
        case Api::hip_compiler:
            return 22;
        case Api::rocdecode:
            return 23;
        case Api::marker_range:
            return 32;
        default:
            return number(api);
    }
}

// Only a program that uses HSA directly has none.
bool has_streams(const trace::Catalog& catalog) {
    return slices::has_api(catalog, Api::hip_runtime) || !slices::has_api(catalog, Api::hsa_core);
}

}  // namespace

SliceReader::SliceReader(Process& process, SliceWriter& writer)
    : process_(process),
      catalog_(process.catalog),
      writer_(writer),
      has_streams_(has_streams(catalog_)),
      has_hip_calls_(slices::has_api(catalog_, Api::hip_runtime) &&
                     process.source.count_of(EventKind::api_call) > 0),
      counted_kernels_(process.packets.path()),
      hip_calls_(process.packets.path()) {}

InternedText SliceReader::name(NameKind kind, std::uint32_t id, auto&& make_text) {
    InternedText& interned = names_[std::uint64_t{number(kind)} << 32 | id];
    if (interned == InternedText::none) interned = process_.packets.intern_name(make_text());
    return interned;
}

InternedText SliceReader::value(std::string_view lasting_text) {
    InternedText& interned = values_[lasting_text];
    if (interned == InternedText::none) interned = process_.packets.intern_value(lasting_text);
    return interned;
}

const SliceReader::AgentWords& SliceReader::words_of(AgentId agent) {
    const auto [entry, is_new] = agents_.try_emplace(agent);
    if (is_new) {
        entry->second = {process_.names.agent(agent), slices::agent_type(catalog_, agent)};
        std::ranges::replace(entry->second.label, ' ', '-');
    }
    return entry->second;
}

void SliceReader::start_call(const records::ApiCall& call, InternedText name) {
    fields_.clear();
    fields_.name(category(analysis::domain_of(call.api)), name);
    fields_.annotate(Key::kind, kind_of(call.api));
    fields_.annotate(Key::tid, number(call.thread));
    fields_.annotate(Key::operation, call.operation);
    fields_.annotate(Key::ancestor_id, number(call.ancestor));
}

void SliceReader::start_function_call(const records::ApiCall& call) {
    const std::uint32_t id = std::uint32_t{number(call.api)} << 16 | call.operation;
    start_call(call, name(NameKind::operation, id,
                          [&] { return catalog_.operation_name(call.api, call.operation); }));
}

void SliceReader::finish_call(const records::ApiCall& call) {
    writer_.add({.kind = Track::Kind::thread, .thread = call.thread}, call.start_ns, call.end_ns,
                call.correlation, fields_);
}

void SliceReader::add(const records::ApiCall& call) {
    if (call.api == Api::hip_runtime || call.api == Api::hip_compiler) {
        hip_calls_.add(number(call.correlation), call);
        return;
    }
    start_function_call(call);
    finish_call(call);
}

void SliceReader::add(const records::Marker& marker) {
    start_call(marker.call, name(NameKind::text, number(marker.text),
                                 [&] { return catalog_.text(marker.text); }));
    finish_call(marker.call);
}

void SliceReader::finish_work(const records::DeviceWork& work, const Track& without_streams) {
    fields_.annotate(Key::tid, number(work.thread));
    fields_.annotate(Key::stream_id, number(work.stream));
    if (work.timing != records::Timing::measured) {
        fields_.annotate(Key::timing, slices::name_of(work.timing));
    }
    if (work.graph != 0) {
        fields_.annotate(Key::graph, work.graph);
        fields_.annotate(Key::graph_node, work.graph_node);
    }
    if (has_hip_calls_ && work.correlation != CorrelationId::none) {
        hip_calls_.add_note(number(work.correlation), slices::bytes_of(work.stream));
    }
    const bool is_by_stream = !process_.settings.groups_by_queue &&
                              (has_streams_ || work.stream != StreamId::default_stream);
    writer_.add(
        is_by_stream ? Track{.kind = Track::Kind::stream, .stream = work.stream} : without_streams,
        work.start_ns, work.end_ns, work.correlation, fields_);
}

void SliceReader::add(const records::KernelDispatch& dispatch) {
    if (process_.source.count_of(EventKind::counter_value) > 0) {
        counted_kernels_.add(number(dispatch.dispatch), dispatch);
    } else {
        add_kernel(dispatch, {});
    }
}

// A run that only counts has no other record of its kernels.
void SliceReader::add(const records::CountedDispatch& counted) {
    if (counted.pass == 0 && process_.source.count_of(EventKind::kernel_dispatch) == 0) {
        add(counted.launch);
    }
}

void SliceReader::add(const trace::Reading& reading) {
    const auto* const counted = std::get_if<records::CountedDispatch>(&reading.subject);
    if (counted == nullptr) return;
    const AgentId agent = counted->launch.agent;
    fields_.clear();
    reading.for_each_total([&](CounterId counter, double total) {
        const auto [key, is_new] = counter_keys_.try_emplace({agent, counter});
        if (is_new)
            key->second = process_.packets.intern_key(catalog_.counter(agent, counter).name);
        fields_.annotate_real(key->second, total);
    });
    counted_kernels_.add_note(number(counted->launch.dispatch), fields_.bytes());
}

void SliceReader::add_kernel(const records::KernelDispatch& dispatch, std::string_view counters) {
    const records::Kernel& kernel = catalog_.kernel(dispatch.kernel);
    const AgentWords& agent = words_of(dispatch.agent);
    const auto make_name = [&] { return process_.names.kernel(dispatch.kernel, dispatch.label); };
    const bool is_renamed =
        dispatch.label != TextId::none && process_.settings.naming.renames_kernels;
    fields_.clear();
    fields_.name(category(Domain::kernel_dispatch),
                 is_renamed ? name(NameKind::text, number(dispatch.label), make_name)
                            : name(NameKind::kernel, number(dispatch.kernel), make_name));
    fields_.annotate(Key::kind, kernel_kind);
    fields_.annotate(Key::agent, agent.label);
    fields_.annotate(Key::agent_type, agent.type);
    fields_.annotate(Key::queue, std::max(number(dispatch.work.queue), 1U) - 1);
    fields_.annotate(Key::kernel_id, number(dispatch.kernel));
    fields_.annotate(Key::scratch_size, dispatch.private_bytes);
    fields_.annotate(Key::lds_block_size, lds_block_bytes(kernel));
    fields_.annotate(Key::vgpr_count, kernel.registers);
    fields_.annotate(Key::accum_vgpr_count, kernel.accumulation_registers);
    fields_.annotate(Key::sgpr_count, kernel.scalar_registers);
    fields_.annotate(Key::workgroup_size, volume(dispatch.workgroup));
    fields_.annotate(Key::grid_size, volume(dispatch.grid));
    fields_.annotate(Key::dispatch_id, number(dispatch.dispatch));
    fields_.append(counters);
    finish_work(
        dispatch.work,
        {.kind = Track::Kind::queue, .agent = dispatch.agent, .queue = dispatch.work.queue});
}

void SliceReader::add(const records::MemoryCopy& copy) {
    fields_.clear();
    fields_.name(category(Domain::memory_copy), name(NameKind::copy, number(copy.operation), [&] {
                     return analysis::name_of(copy.operation);
                 }));
    fields_.annotate(Key::kind, copy_kind);
    fields_.annotate(Key::operation, number(copy.operation));
    fields_.annotate(Key::src_agent, words_of(copy.source).label);
    fields_.annotate(Key::dst_agent, words_of(copy.destination).label);
    fields_.annotate(Key::copy_bytes, copy.size_bytes);
    finish_work(
        copy.work,
        {.kind = Track::Kind::copies, .thread = copy.work.thread, .agent = copy.destination});
}

const SliceReader::InstructionWords& SliceReader::words_of(CodeObjectId object,
                                                           std::uint64_t offset) {
    const auto [entry, is_new] = instructions_.try_emplace({object, offset});
    InstructionWords& words = entry->second;
    if (!is_new) return words;
    const trace::InstructionTable::Facts facts = catalog_.instructions.at(object, offset);
    Packets& packets = process_.packets;
    words.name = packets.intern_name(facts.text.empty() ? fmt::format("{:#x}", offset)
                                                        : std::string(facts.text));
    if (!facts.function.empty()) words.function = value(facts.function);
    if (facts.line != 0) {
        words.source = packets.intern_value(fmt::format("{}:{}", facts.file, facts.line));
    }
    return words;
}

void SliceReader::add(const records::PcSample& sample) {
    if (sample.is_invalid != 0 || sample.count == 0 || sample.time_ns == 0) return;
    const InstructionWords& words = words_of(sample.object, sample.offset);
    fields_.clear();
    fields_.name(pc_sample_category, words.name);
    fields_.annotate(Key::count, sample.count);
    fields_.annotate(Key::dispatch_id, number(sample.dispatch));
    fields_.annotate(Key::exec_mask, sample.exec_mask);
    if (words.function != InternedText::none) fields_.annotate(Key::function, words.function);
    if (words.source != InternedText::none) fields_.annotate(Key::source, words.source);
    if (sample.stall != TextId::none) {
        fields_.annotate(Key::stall_reason, value(catalog_.text(sample.stall)));
    } else if (const unsigned reason = analysis::stall_reason_of(sample)) {
        fields_.annotate(Key::stall_reason, value(analysis::stall_reason_name(reason)));
    }
    writer_.add({.kind = Track::Kind::pc_samples, .agent = sample.agent}, sample.time_ns,
                sample.time_ns, sample.correlation, fields_);
}

void SliceReader::finish() {
    counted_kernels_.drain([this](const records::KernelDispatch& dispatch,
                                  std::string_view counters) { add_kernel(dispatch, counters); });
    hip_calls_.drain([this](const records::ApiCall& call, std::string_view streams) {
        start_function_call(call);
        fields_.annotate(Key::stream_id,
                         streams.empty() ? 0 : number(slices::from_bytes<StreamId>(streams)));
        finish_call(call);
    });
}

}  // namespace warpwave::exports::perfetto

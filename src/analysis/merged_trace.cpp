#include "analysis/merged_trace.hpp"

#include <algorithm>

namespace warpwave::analysis {
namespace {

constexpr std::size_t records_per_block = 8192;

records::Kernel without_id(records::Kernel kernel) {
    kernel.id = KernelId::none;
    return kernel;
}

template <typename Event>
void write_blocks(trace::Writer& writer, std::span<const Event> events) {
    while (!events.empty()) {
        const std::size_t count = std::min(events.size(), records_per_block);
        writer.write_events(Event::kind, std::as_bytes(events.first(count)));
        events = events.subspan(count);
    }
}

}  // namespace

MergedTrace::MergedTrace(const std::string& path, const trace::Catalog& first,
                         DispatchId last_dispatch)
    : writer_(path), first_(first), last_dispatch_(number(last_dispatch)) {
    define(first.process);
    records::Origin origin = first.origin;
    if (origin.placement) origin.placement->pass.clear();
    define(origin);
    for (const records::ClockPair& pair : first.clock_pairs) define(pair);
    for (const auto& [id, agent] : first.agents) define(agent);
    for (const auto& [id, object] : first.loaded_objects) define(object);
    for (const auto& [id, symbol] : first.symbols) define(symbol);
    for (const auto& [id, kernel] : first.kernels) {
        define(kernel);
        kernel_ids_.emplace(without_id(kernel), id);
        last_kernel_ = std::max(last_kernel_, number(id));
    }
    for (const auto& [id, text] : first.texts) {
        define(records::Text{id, text});
        text_ids_.emplace(text, id);
        last_text_ = std::max(last_text_, number(id));
    }
}

void MergedTrace::define(const records::Definition& definition) {
    writer_.define(definition);
    catalog_.add(definition);
}

// A launch that the first trace lacks gets ids which that trace does not use.
records::KernelDispatch MergedTrace::adopt(const PassResult& result) {
    records::KernelDispatch launch = result.counted.launch;
    if (result.catalog == &first_) return launch;
    launch.dispatch = DispatchId{++last_dispatch_};
    launch.work.correlation = CorrelationId::none;
    launch.stack = StackId::none;

    const auto agent = result.catalog->agents.find(launch.agent);
    if (agent != result.catalog->agents.end() && !catalog_.agents.contains(launch.agent)) {
        define(agent->second);
    }
    records::Kernel kernel = without_id(result.catalog->kernel(launch.kernel));
    const auto [kernel_id, is_new] = kernel_ids_.try_emplace(kernel, KernelId{last_kernel_ + 1});
    launch.kernel = kernel.id = kernel_id->second;
    if (is_new) {
        ++last_kernel_;
        define(kernel);
    }
    if (launch.label == TextId::none) return launch;
    const std::string& label = result.catalog->text(launch.label);
    const auto [text_id, is_new_text] = text_ids_.try_emplace(label, TextId{last_text_ + 1});
    if (is_new_text) define(records::Text{TextId{++last_text_}, label});
    launch.label = text_id->second;
    return launch;
}

// Processes may number one counter differently.
CounterId MergedTrace::id_of(const records::Counter& counter) {
    const auto [id, is_new] = counter_ids_.try_emplace({counter.agent, counter.name},
                                                       static_cast<CounterId>(counter_ids_.size()));
    if (is_new) {
        records::Counter renumbered = counter;
        renumbered.id = id->second;
        define(renumbered);
    }
    return id->second;
}

void MergedTrace::add_dispatch(const std::vector<PassResult>& results) {
    records::CountedDispatch merged{.launch = adopt(results.front()),
                                    .iteration = results.front().counted.iteration};
    std::map<CounterId, const PassResult*> sources;
    for (const PassResult& result : results) {
        merged.reading = ReadingId{++last_reading_};
        merged.value_count = 0;
        for (const records::CounterValue& value : result.values) {
            const CounterId id = id_of(result.catalog->counter(merged.launch.agent, value.counter));
            if (sources.try_emplace(id, &result).first->second != &result) continue;
            values_.push_back({merged.reading, id, value.instance, value.value});
            ++merged.value_count;
        }
        if (merged.value_count == 0) continue;
        const records::DeviceWork& run = result.counted.launch.work;
        merged.launch.work.start_ns = run.start_ns;
        merged.launch.work.end_ns = run.end_ns;
        merged.launch.work.timing = run.timing;
        dispatches_.push_back(merged);
        ++merged.pass;
    }
    if (values_.size() >= records_per_block) flush();
}

void MergedTrace::flush() {
    write_blocks<records::CountedDispatch>(writer_, dispatches_);
    write_blocks<records::CounterValue>(writer_, values_);
    dispatch_count_ += dispatches_.size();
    value_count_ += values_.size();
    dispatches_.clear();
    values_.clear();
}

// What was submitted here is what the passes had, and what they lost.
records::Account MergedTrace::account_of(records::EventKind kind, std::uint64_t recorded) const {
    records::Account account{kind, recorded, recorded};
    for (const records::Loss& loss : catalog_.losses) {
        if (loss.kind == kind) account.submitted += loss.count;
    }
    return account;
}

void MergedTrace::close() {
    flush();
    define(records::Accounts{{account_of(records::CountedDispatch::kind, dispatch_count_),
                              account_of(records::CounterValue::kind, value_count_)}});
    if (first_.ending) define(*first_.ending);
    writer_.close();
}

}  // namespace warpwave::analysis

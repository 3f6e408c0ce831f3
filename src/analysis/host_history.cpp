#include "analysis/host_history.hpp"

#include <algorithm>
#include <utility>

namespace warpwave::analysis {

HostHistory::Thread& HostHistory::state_of(ThreadId id) {
    if (latest_.second == nullptr || latest_.first != id) latest_ = {id, &threads_[id]};
    return *latest_.second;
}

HostHistory::Thread& HostHistory::state_at(const records::ApiCall& call) {
    if (threads_.size() > most_threads_) forget_idle_threads(call.start_ns);
    Thread& thread = state_of(call.thread);
    thread.last_active_ns = std::max(thread.last_active_ns, call.end_ns);
    return thread;
}

// Programs may start threads without end.
void HostHistory::forget_idle_threads(std::uint64_t now_ns) {
    const std::uint64_t since_ns = std::exchange(last_sweep_ns_, now_ns);
    std::erase_if(threads_, [&](const auto& entry) {
        const Thread& thread = entry.second;
        const bool awaits_work = !thread.submitters.empty() && !thread.submitters.back().is_used;
        if (awaits_work || thread.last_active_ns >= since_ns || &thread == leader_) return false;
        submitter_count_ -= thread.submitters.size();
        return true;
    });
    latest_ = {};
    most_threads_ = threads_.size() + std::max<std::size_t>(threads_.size() / 4, 64);
}

const HostHistory::Function& HostHistory::function_of(const records::ApiCall& call) {
    const auto [place, is_new] =
        functions_.try_emplace(std::uint32_t{number(call.api)} << 16 | call.operation);
    if (is_new) {
        const std::string& name = catalog_.operation_name(call.api, call.operation);
        place->second = {&name, role_of(call.api, name)};
    }
    return place->second;
}

std::uint32_t HostHistory::nest(std::uint32_t outer, TextId text) {
    constexpr std::size_t most_nestings = 1 << 19;
    const std::uint64_t key = std::uint64_t{outer} << 32 | number(text);
    if (const auto known = nesting_ids_.find(key); known != nesting_ids_.end())
        return known->second;
    if (nestings_.size() == most_nestings) return outer;
    nestings_.push_back({outer, text});
    return nesting_ids_[key] = static_cast<std::uint32_t>(nestings_.size() - 1);
}

// Ranges that are started and stopped may end in any order.
std::uint32_t HostHistory::own_nesting(Thread& thread, std::uint64_t time_ns) {
    std::vector<OpenRange>& ranges = thread.ranges;
    if (time_ns >= thread.first_range_end_ns) {
        const auto has_ended = [&](const OpenRange& range) { return range.end_ns <= time_ns; };
        const std::size_t kept = std::ranges::find_if(ranges, has_ended) - ranges.begin();
        std::erase_if(ranges, has_ended);
        thread.first_range_end_ns = ~std::uint64_t{0};
        for (std::size_t at = 0; at < ranges.size(); ++at) {
            thread.first_range_end_ns = std::min(thread.first_range_end_ns, ranges[at].end_ns);
            if (at >= kept)
                ranges[at].nesting = nest(at > 0 ? ranges[at - 1].nesting : 0, ranges[at].text);
        }
    }
    return ranges.empty() ? 0 : ranges.back().nesting;
}

// A thread that never has ranges is taken to work for the leader, as PyTorch's does in a backward
// pass.
std::uint32_t HostHistory::nesting_at(Thread& thread, std::uint64_t time_ns) {
    return own_nesting(thread.has_had_ranges || leader_ == nullptr ? thread : *leader_, time_ns);
}

void HostHistory::remember(Thread& thread, const Submitter& submitter) {
    constexpr std::size_t most_submitters = 500'000;
    thread.submitters.push_back(submitter);
    if (++submitter_count_ <= most_submitters || thread.submitters.size() == 1) return;
    thread.submitters.pop_front();
    --submitter_count_;
}

void HostHistory::remember(Thread& thread, const LongSpan& span) {
    constexpr std::uint64_t least_ns = 100'000;
    constexpr std::size_t most_spans = 64;
    if (span.end_ns - span.start_ns < least_ns) return;
    std::vector<LongSpan>& spans = thread.spans;
    spans.push_back(span);
    if (spans.size() <= most_spans) return;
    // A flood of calls must not push out the range that holds them.
    const auto is_range = [](const LongSpan& each) { return each.function == nullptr; };
    const bool drops_range = 2 * std::ranges::count_if(spans, is_range) > std::ssize(spans);
    spans.erase(std::ranges::find(spans, drops_range, is_range));
}

void HostHistory::add_to_prelude(Thread& thread, const Function& function,
                                 const records::ApiCall& call) {
    std::vector<Prelude>& all = thread.preludes;
    auto known = std::ranges::find(all, &function, &Prelude::function);
    if (known == all.end()) known = all.insert(known, {&function, 0, call.start_ns});
    known->spent_ns += call.end_ns - call.start_ns;
}

void HostHistory::add(const records::ApiCall& call) {
    if (!records::drives_devices(call.api) || call.end_ns < call.start_ns) return;
    Thread& thread = state_at(call);
    if (call.start_ns < thread.call_end_ns) {
        if (thread.is_in_submitter && !thread.submitters.empty()) {
            thread.submitters.back().last_id = call.correlation;
        }
        return;
    }
    thread.call_end_ns = call.end_ns;
    const Function& function = function_of(call);
    remember(thread, LongSpan{call.start_ns, call.end_ns, &function});

    const bool launches = function.role == CallRole::launches;
    thread.is_in_submitter = launches || function.role == CallRole::copies;
    if (thread.is_in_submitter) {
        const auto longest = std::ranges::max_element(thread.preludes, {}, &Prelude::spent_ns);
        remember(thread, Submitter{call.correlation, call.correlation, call.start_ns, call.end_ns,
                                   launches ? thread.wait_since_launch : nullptr,
                                   nesting_at(thread, call.start_ns), true, false,
                                   longest != thread.preludes.end() ? *longest : Prelude()});
    }
    if (thread.is_in_submitter || function.role == CallRole::waits) {
        thread.preludes.clear();
    } else {
        add_to_prelude(thread, function, call);
    }
    if (thread.is_in_submitter || function.role == CallRole::reads_timer) {
        thread.has_unread_launch = launches;
        thread.wait_since_launch = nullptr;
    } else if (function.role == CallRole::waits && thread.has_unread_launch) {
        thread.wait_since_launch = &function;
    }
}

void HostHistory::add(const records::Marker& marker) {
    constexpr std::size_t most_open_ranges = 128;
    const records::ApiCall& range = marker.call;
    if (range.end_ns <= range.start_ns) return;
    Thread& thread = state_at(range);
    thread.has_had_ranges = true;
    if (leader_ == nullptr || number(range.thread) == catalog_.process.pid) leader_ = &thread;
    const std::uint32_t outer = own_nesting(thread, range.start_ns);
    if (thread.ranges.size() == most_open_ranges) return;
    const std::uint32_t nesting = nest(outer, marker.text);
    thread.ranges.push_back({range.end_ns, range.correlation, marker.text, nesting});
    thread.first_range_end_ns = std::min(thread.first_range_end_ns, range.end_ns);
    remember(thread, LongSpan{range.start_ns, range.end_ns, nullptr, marker.text});
    if (range.start_ns < thread.call_end_ns) return;
    remember(thread, Submitter{range.correlation, range.correlation, range.start_ns, range.end_ns,
                               nullptr, nesting, false, true});
}

std::optional<HostHistory::Submitter> HostHistory::submitter_of(const records::DeviceWork& work) {
    // Queues run side by side, and a graph has many kernels, so used ones are kept for a while.
    constexpr std::size_t used_to_keep = 2048;
    Thread& thread = state_of(work.thread);
    std::deque<Submitter>& submitters = thread.submitters;
    const std::size_t guess = thread.after_last_used;
    const auto after =
        guess < submitters.size() && submitters[guess].first_id == work.correlation
            ? submitters.begin() + static_cast<std::ptrdiff_t>(guess + 1)
            : std::ranges::upper_bound(submitters, work.correlation, {}, &Submitter::first_id);
    if (after == submitters.begin() || work.correlation > after[-1].last_id) {
        const auto open = std::ranges::find(thread.ranges, work.correlation, &OpenRange::id);
        if (open == thread.ranges.end()) return std::nullopt;
        return Submitter{.nesting = open->nesting};
    }
    const Submitter found = after[-1];
    after[-1].is_used = true;
    // A call may also have failed, or have been captured into a graph.
    std::size_t& age = thread.after_last_used = after - submitters.begin();
    for (; age > (submitters.front().is_used ? used_to_keep : 16 * used_to_keep); --age) {
        submitters.pop_front();
        --submitter_count_;
    }
    return found;
}

}  // namespace warpwave::analysis

#include "analysis/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <list>
#include <numeric>
#include <set>
#include <tuple>

#include "analysis/merged_trace.hpp"
#include "base/kernel_names.hpp"
#include "records/counting.hpp"

namespace warpwave::analysis {
namespace {

using Level = records::Notice::Level;

// The results of one trace. It is read twice, as its definitions are needed first.
class PassReader {
  public:
    explicit PassReader(const PassTrace& trace) : pass_(trace.pass), reader_(trace.path) {
        trace::Reader survey(trace.path);
        survey.for_each_event([this]<typename Event>(const Event& event) {
            if constexpr (std::is_same_v<Event, records::CountedDispatch>) {
                last_dispatch_ = std::max(last_dispatch_, event.launch.dispatch);
            }
            if (Event::kind == records::PcSample::kind ||
                Event::kind == records::ProbedDispatch::kind) {
                looks_inside_kernels_ = true;
            }
        });
        catalog_ = survey.catalog();
        for (const auto& [id, counter] : catalog_.counters) agents_.insert(counter.agent);
    }

    std::size_t pass() const { return pass_; }
    const trace::Catalog& catalog() const { return catalog_; }
    DispatchId last_dispatch() const { return last_dispatch_; }
    bool counts_on(AgentId agent) const { return agents_.contains(agent); }
    bool looks_inside_kernels() const { return looks_inside_kernels_; }

    std::optional<PassResult> next() {
        while (ready_.empty()) {
            const std::optional<trace::Events> block = reader_.next_events();
            if (!block) return std::nullopt;
            take<records::CountedDispatch>(*block);
            take<records::CounterValue>(*block);
        }
        PassResult result = std::move(ready_.front());
        ready_.pop_front();
        return result;
    }

  private:
    template <typename Event>
    void take(const trace::Events& block) {
        if (!std::holds_alternative<std::vector<Event>>(block)) return;
        for (const Event& event : std::get<std::vector<Event>>(block)) {
            std::optional<trace::Reading> reading = joiner_.add(event);
            if (!reading) continue;
            ready_.push_back({&catalog_, std::get<records::CountedDispatch>(reading->subject),
                              std::move(reading->values)});
        }
    }

    std::size_t pass_;
    trace::Reader reader_;
    trace::Catalog catalog_;
    std::set<AgentId> agents_;
    DispatchId last_dispatch_{};
    bool looks_inside_kernels_ = false;
    trace::ReadingJoiner joiner_;
    std::deque<PassResult> ready_;
};

auto key_of(const PassResult& result) {
    const records::KernelDispatch& launch = result.counted.launch;
    return std::tuple(result.counted.iteration, launch.agent,
                      std::string_view(result.catalog->kernel(launch.kernel).name), launch.grid.x,
                      launch.grid.y, launch.grid.z, launch.workgroup.x, launch.workgroup.y,
                      launch.workgroup.z, launch.shared_bytes);
}
using LaunchKey = decltype(key_of({}));

std::size_t memory_of(const PassResult& result) {
    constexpr std::size_t bookkeeping_bytes = 512;
    return bookkeeping_bytes + result.values.capacity() * sizeof(records::CounterValue);
}

// Keeps each launch until every pass has brought it.
class Matcher {
  public:
    Matcher(std::deque<PassReader>& readers, MergedTrace& merged)
        : readers_(readers), merged_(merged), waiting_counts_(readers.size()) {}

    void run(std::size_t window_bytes) {
        std::vector<std::size_t> unfinished(readers_.size());
        std::iota(unfinished.begin(), unfinished.end(), 0);
        while (!unfinished.empty()) {
            // The pass with the fewest results waiting is the one that the others wait for.
            const auto behind = std::ranges::min_element(
                unfinished, {}, [this](std::size_t pass) { return waiting_counts_[pass]; });
            if (std::optional<PassResult> result = readers_[*behind].next()) {
                add(*behind, std::move(*result));
            } else {
                unfinished.erase(behind);
            }
            while (waiting_bytes_ > window_bytes) write(waiting_.begin());
        }
        while (!waiting_.empty()) write(waiting_.begin());
    }

    std::optional<std::string> difference() const {
        if (unmatched_count_ == 0) return std::nullopt;
        return fmt::format(
            "the reruns differ: {} of {} dispatches are not in every pass with the same shape, and "
            "have only their own passes' counters. The first is {}. --replay-mode kernel needs no "
            "rerun",
            unmatched_count_, dispatch_count_, first_unmatched_);
    }

  private:
    struct Launch {
        LaunchKey key;
        std::map<std::size_t, PassResult> results;  // by the index of the reader
    };
    using Position = std::list<Launch>::iterator;

    bool is_whole(const Launch& launch) const {
        const auto counts_it = [&](const PassReader& reader) {
            return reader.counts_on(std::get<AgentId>(launch.key));
        };
        return std::ssize(launch.results) >= std::ranges::count_if(readers_, counts_it);
    }

    void add(std::size_t pass, PassResult result) {
        const LaunchKey key = key_of(result);
        const auto known = places_.find(key);
        if (known != places_.end() && known->second->results.contains(pass)) write(known->second);
        const auto [place, is_new] = places_.try_emplace(key);
        if (is_new) place->second = waiting_.insert(waiting_.end(), Launch{key});
        ++waiting_counts_[pass];
        waiting_bytes_ += memory_of(result);
        place->second->results.emplace(pass, std::move(result));
        if (is_whole(*place->second)) write(place->second);
    }

    void write(Position launch) {
        ++dispatch_count_;
        if (!is_whole(*launch) && unmatched_count_++ == 0) first_unmatched_ = describe(*launch);
        std::vector<PassResult> results;
        for (auto& [pass, result] : launch->results) {
            --waiting_counts_[pass];
            waiting_bytes_ -= memory_of(result);
            results.push_back(std::move(result));
        }
        merged_.add_dispatch(results);
        places_.erase(launch->key);
        waiting_.erase(launch);
    }

    std::string describe(const Launch& launch) const {
        const auto& [pass, result] = *launch.results.begin();
        const records::KernelDispatch& kernel = result.counted.launch;
        return fmt::format("launch {} of {:.100} on device {} in pass {}", result.counted.iteration,
                           demangled(result.catalog->kernel(kernel.kernel).name),
                           records::device_index(kernel.agent), readers_[pass].pass());
    }

    std::deque<PassReader>& readers_;
    MergedTrace& merged_;
    std::list<Launch> waiting_;  // the oldest first
    std::map<LaunchKey, Position> places_;
    std::vector<std::size_t> waiting_counts_;
    std::size_t waiting_bytes_ = 0;
    std::uint64_t dispatch_count_ = 0;
    std::uint64_t unmatched_count_ = 0;
    std::string first_unmatched_;
};

void carry_over_gaps(const std::deque<PassReader>& readers, MergedTrace& merged) {
    std::set<std::string> said;
    std::map<std::pair<records::EventKind, records::LossCause>, std::uint64_t> lost;
    for (const PassReader& reader : readers) {
        for (const records::Notice& notice : reader.catalog().notices) {
            if (said.insert(notice.text).second) merged.define(notice);
        }
        for (const auto& [kind, cause, count] : reader.catalog().losses) {
            const bool is_of_counters = kind == records::EventKind::counted_dispatch ||
                                        kind == records::EventKind::counter_value;
            if (is_of_counters) lost[{kind, cause}] += count;
        }
    }
    for (const auto& [what, count] : lost) {
        merged.define(records::Loss{what.first, what.second, count});
    }
}

}  // namespace

trace::Catalog merge_passes(const std::vector<PassTrace>& passes,
                            const std::vector<records::Notice>& notices, const std::string& path,
                            std::size_t window_bytes) {
    std::deque<PassReader> readers(passes.begin(), passes.end());
    MergedTrace merged(path, readers.front().catalog(), readers.front().last_dispatch());
    Matcher matcher(readers, merged);
    matcher.run(window_bytes);
    for (const records::Notice& notice : notices) merged.define(notice);
    if (const auto difference = matcher.difference()) {
        merged.define(records::Notice{Level::warning, *difference});
    }
    if (std::ranges::any_of(readers, &PassReader::looks_inside_kernels)) {
        merged.define(records::Notice{Level::note,
                                      "only counters are merged: thread traces, instruction counts "
                                      "and PC samples are in the traces of the passes"});
    }
    carry_over_gaps(readers, merged);
    merged.close();
    return merged.catalog();
}

}  // namespace warpwave::analysis

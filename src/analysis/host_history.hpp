#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "analysis/call_roles.hpp"
#include "trace/catalog.hpp"

namespace warpwave::analysis {

// What the host's threads have lately done, for the device work that follows from it. It must be
// given events by their starts.
class HostHistory {
  public:
    struct Function {
        const std::string* name;
        CallRole role;
    };

    // The ranges that were open at some moment. Nesting 0 has none.
    struct Nesting {
        std::uint32_t outer = 0;
        TextId innermost{};
    };

    // The function that a thread spent most time in, from its last submission or wait to the next.
    struct Prelude {
        const Function* function = nullptr;
        std::uint64_t spent_ns = 0;
        std::uint64_t since_ns = 0;
    };

    // A call that submitted work or, where calls are not traced, the range that did.
    struct Submitter {
        CorrelationId first_id{};
        CorrelationId last_id{};  // of the calls inside it
        std::uint64_t start_ns = 0;
        std::uint64_t end_ns = 0;
        // The wait that came between it and the launch before, if nothing was read meanwhile.
        const Function* needless_wait = nullptr;
        std::uint32_t nesting = 0;
        bool is_call = false;
        bool is_used = false;
        Prelude prelude;
    };

    // A call or range of at least 100 us.
    struct LongSpan {
        std::uint64_t start_ns = 0;
        std::uint64_t end_ns = 0;
        const Function* function = nullptr;  // null for a range
        TextId text{};
    };

    explicit HostHistory(const trace::Catalog& catalog) : catalog_(catalog) {}

    void add(const records::ApiCall& call);
    void add(const records::Marker& marker);

    // Nothing if it was not traced, or if over 500,000 submissions were waiting.
    std::optional<Submitter> submitter_of(const records::DeviceWork& work);

    // The latest, by their starts.
    const std::vector<LongSpan>& long_spans_of(ThreadId thread) { return state_of(thread).spans; }

    const std::vector<Nesting>& nestings() const { return nestings_; }

  private:
    struct OpenRange {
        std::uint64_t end_ns = 0;
        CorrelationId id{};
        TextId text{};
        std::uint32_t nesting = 0;
    };

    struct Thread {
        std::deque<Submitter> submitters;
        std::size_t after_last_used = 0;  // the next work is usually from there
        std::vector<LongSpan> spans;
        std::vector<Prelude> preludes;  // one for each function
        std::uint64_t last_active_ns = 0;
        bool has_had_ranges = false;
        std::vector<OpenRange> ranges;
        std::uint64_t first_range_end_ns = 0;
        std::uint64_t call_end_ns = 0;
        bool is_in_submitter = false;
        bool has_unread_launch = false;
        const Function* wait_since_launch = nullptr;
    };

    Thread& state_of(ThreadId id);
    Thread& state_at(const records::ApiCall& call);
    void forget_idle_threads(std::uint64_t now_ns);
    static void add_to_prelude(Thread& thread, const Function& function,
                               const records::ApiCall& call);
    const Function& function_of(const records::ApiCall& call);
    std::uint32_t nest(std::uint32_t outer, TextId text);
    std::uint32_t own_nesting(Thread& thread, std::uint64_t time_ns);
    std::uint32_t nesting_at(Thread& thread, std::uint64_t time_ns);
    void remember(Thread& thread, const Submitter& submitter);
    static void remember(Thread& thread, const LongSpan& span);

    const trace::Catalog& catalog_;
    std::unordered_map<ThreadId, Thread> threads_;
    std::pair<ThreadId, Thread*> latest_;
    Thread* leader_ = nullptr;  // the main thread if it has ranges, or else the first that had any
    std::size_t most_threads_ = 128;
    std::uint64_t last_sweep_ns_ = 0;
    std::unordered_map<std::uint32_t, Function> functions_;
    std::vector<Nesting> nestings_{1};
    std::unordered_map<std::uint64_t, std::uint32_t> nesting_ids_;
    std::size_t submitter_count_ = 0;
};

}  // namespace warpwave::analysis

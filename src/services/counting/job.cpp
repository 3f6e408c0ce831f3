#include "services/counting/job.hpp"

#include <algorithm>
#include <utility>

#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "services/counting/streaming.hpp"

namespace warpwave::counters {
namespace {

constexpr const char* disturbed =
    "one ran for longer than the stall limit while another was waiting, so they were left to run "
    "together. If they wait for each other, leave both out (--kernel-exclude-regex); if one is "
    "just slow, raise the limit (--max-stall or WARPWAVE_MAX_STALL)";

void explain(const std::string& reason, std::optional<Probe> probe = std::nullopt) {
    runtime::warn(std::string("some kernels are not ") +
                  (probe == Probe::thread_trace ? "traced: " : "counted: ") + reason);
}

// The part that one request has asked for.
Findings share_of(const Findings& all, const Request& request,
                  const records::KernelDispatch& kernel) {
    if (request.probe == Probe::thread_trace) return {all.trace.substr(0, request.trace_bytes)};
    Findings share{.counts = all.counts};
    for (records::InstructionCount& count : share.counts) {
        count.dispatch = kernel.dispatch;
        count.kernel = kernel.kernel;
        count.agent = kernel.agent;
    }
    return share;
}

}  // namespace

struct Job::Order : Asked {
    bool is_streamed() const { return request.interval_ns != 0; }

    bool has_failed = false;
    std::shared_ptr<Streaming> streaming;
};

Job::Job(AgentId agent, std::vector<Asked> asked, std::optional<Turn::Need> need, Passes passes,
         runtime::Hold hold)
    : hold_(std::move(hold)) {
    for (Asked& one : asked) {
        Order& order = orders_.emplace_back(std::move(one));
        dispatch_ = order.dispatch.kernel().dispatch;
        if (order.request.probe) {
            trace_bytes_ = std::max(trace_bytes_, order.request.trace_bytes);
            wants_instruction_counts_ |= order.request.probe == Probe::instruction_counts;
            continue;
        }
        try {
            accept(order.request, agent, passes);
        } catch (const std::exception& error) {
            order.has_failed = true;
            explain(error.what());
        }
    }
    awaits_streams_ = has_streams_;
    if (program_ != nullptr || has_streams_ || has_probes()) {
        runtime::notify(records::Notice::Level::note,
                        "kernels were serialized: each that was counted ran alone on its device");
        if (need) need = Turn::Need::solitude;
    }
    if (need) turn_.emplace(agent, *need);
}

// Several requests share one program, as far as the hardware has room.
void Job::accept(const Request& request, AgentId agent, Passes passes) {
    const Config& config = *request.config;
    if (config.agent() != agent) throw Error("a tool chose a config that is another agent's");
    if (request.interval_ns != 0) {
        Streaming::prepare();
        has_streams_ = true;
    } else if (!config.events().empty()) {
        if (program_ != nullptr && use_ != request.use) {
            throw Error("--pmc-fast cannot count them beside a tool that does; use --pmc");
        }
        std::vector<Event> events = config.events();
        if (program_ != nullptr) std::ranges::copy(program_->events, std::back_inserter(events));
        program_ = program_for(agent, std::move(events), request.use, passes);
        use_ = request.use;
    }
}

Job::~Job() {
    on_end();
    if (program_ != nullptr && !reading_ && !failure_) {
        fail("they had not finished when their queue, their runtime or the program ended");
    }
    if (has_probes() && !findings_ && !failure_) {
        fail(times_ns_ ? "their instructions cannot be followed through this runtime"
                       : "they had not finished when their queue, runtime or program ended");
    }
    set_times(0, 0);
}

void Job::request_turn(std::function<void()> release) noexcept {
    runtime::guarded([&] { turn_ ? turn_->request(std::move(release)) : release(); });
}

// While it awaits streams, the orders stay where they are.
void Job::on_start() noexcept {
    if (!awaits_streams_) return;
    for (Order& order : orders_) {
        if (!order.is_streamed() || order.has_failed) continue;
        const auto pass_on = [this, &order](std::vector<TimedValues> samples) {
            if (turn_ && turn_->was_disturbed()) return;
            order.request.receiver->on_samples(order.dispatch, std::move(samples));
        };
        runtime::guarded([&] {
            try {
                order.streaming =
                    Streaming::open(order.request.config, order.request.interval_ns, pass_on);
            } catch (const Error& error) {
                order.has_failed = true;
                explain(error.what());
            }
        });
    }
}

void Job::on_end() noexcept {
    if (awaits_streams_) {
        for (Order& order : orders_) {
            if (order.streaming == nullptr) continue;
            runtime::guarded([&] { order.has_failed = !order.streaming->finish(); });
        }
    }
    if (turn_) runtime::guarded([this] { turn_->end(); });
    update([this] { awaits_streams_ = false; });
}

void Job::set_reading(Reading reading) noexcept {
    if (program_ == nullptr) return;
    if (reading.size() != program_->offsets.back()) {
        return fail("the device gave another number of values than it had announced");
    }
    update([&] { reading_ = std::move(reading); });
}

void Job::set_findings(Findings findings) noexcept {
    update([&] { findings_ = std::move(findings); });
}

void Job::fail(const std::string& reason) noexcept {
    has_failed_ = true;
    update([&] {
        if (!failure_) failure_ = reason;
    });
}

void Job::cancel() noexcept {
    on_end();
    std::vector<Order> orders;  // to be destroyed with no lock held
    update([&] { orders.swap(orders_); });
}

void Job::set_record(const records::KernelDispatch& kernel) noexcept {
    update([&] {
        record_ = kernel;
        times_ns_ = {kernel.work.start_ns, kernel.work.end_ns};
    });
}

void Job::set_times(std::uint64_t start_ns, std::uint64_t end_ns) noexcept {
    update([&] {
        if (!times_ns_) times_ns_ = {start_ns, end_ns};
    });
}

// Whichever change comes last delivers the results.
void Job::update(const auto& change) noexcept {
    runtime::guarded([&] {
        std::unique_lock lock(mutex_);
        change();
        const bool lacks_results =
            (program_ != nullptr && !reading_) || (has_probes() && !findings_);
        if ((lacks_results && !failure_) || awaits_streams_ || !times_ns_) return;
        const runtime::Hold hold = std::move(hold_);
        std::vector<Order> orders = std::exchange(orders_, {});
        const Outcome outcome{std::move(reading_).value_or(Reading()),
                              std::move(findings_).value_or(Findings()), failure_, *times_ns_,
                              record_};
        lock.unlock();
        for (Order& order : orders) runtime::guarded([&] { deliver(order, outcome); });
    });
}

void Job::deliver(Order& order, const Outcome& outcome) const {
    if (outcome.record) order.dispatch.what.event = *outcome.record;
    auto& work = std::get<records::KernelDispatch>(order.dispatch.what.event).work;
    std::tie(work.start_ns, work.end_ns) = outcome.times_ns;
    Receiver& receiver = *order.request.receiver;

    std::optional<std::string> failure = outcome.failure;
    if (order.streaming != nullptr) {
        failure.reset();
    } else if (order.is_streamed() && !failure) {
        failure = "their counters cannot be streamed through this runtime";
    }
    if (turn_ && turn_->was_disturbed()) failure = disturbed;
    if (failure && !order.has_failed) explain(*failure, order.request.probe);
    if (failure || order.has_failed) return receiver.on_failure(order.dispatch);
    if (order.is_streamed()) return receiver.on_result(order.dispatch, {});
    if (order.request.probe) {
        return receiver.on_findings(
            order.dispatch, share_of(outcome.findings, order.request, order.dispatch.kernel()));
    }

    const Config& config = *order.request.config;
    receiver.on_result(order.dispatch, program_ != nullptr
                                           ? config.evaluate(*program_, outcome.reading)
                                           : config.evaluate({.offsets = {0}}, {}));
}

}  // namespace warpwave::counters

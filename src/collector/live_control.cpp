#include "collector/live_control.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "collector/other_processes.hpp"

namespace warpwave::collector {
namespace {

using Kind = Request::Kind;
using records::EventKind;
using Reason = records::Ending::Reason;

constexpr std::size_t most_savers = 8;

Reply failure(const std::string& text) {
    return {.messages = "warpwave: " + text + "\n", .exit_status = 1};
}

}  // namespace

// Some file systems have no sockets, which is no reason not to trace.
LiveControl::LiveControl(Collector& collector, Savers::Save save, Pause pause)
    : collector_(collector),
      pause_(std::move(pause)),
      savers_(std::move(save)),
      topics_(collector.setup().settings.topics()) {
    try {
        server_.emplace(collector.run_folder());
    } catch (const Error& error) {
        print_message(std::string("warpwave ctl cannot reach this run: ") + error.what());
    }
}

bool LiveControl::wait_until(const std::function<bool()>& is_done, std::uint64_t deadline_ns) {
    const std::uint64_t start_ns = boottime_ns();
    while (true) {
        collector_.poll();
        save_if_triggered();
        if (is_done()) return true;
        const std::uint64_t now_ns = boottime_ns();
        if (now_ns >= deadline_ns) return false;
        // Answers mostly come within microseconds.
        if (!pause_(std::clamp<std::uint64_t>((now_ns - start_ns) / 4, 20'000, ns_per_ms))) {
            return true;
        }
    }
}

void LiveControl::order(bool is_on) {
    const std::uint64_t patience_ns =
        std::max(collector_.setup().settings.max_stall_ns, 1000 * ns_per_ms);
    collector_.order(is_on, topics_);
    if (wait_until([this] { return collector_.is_order_obeyed(); }, boottime_ns() + patience_ns)) {
        return;
    }
    throw Error(fmt::format("a process did not answer within {} s: is it stopped?",
                            patience_ns / 1000 / ns_per_ms));
}

void LiveControl::start(std::uint32_t topics) {
    if (!collector_.is_on()) collector_.begin_capture();
    topics_ = topics;
    order(true);
}

// A thread may be in a call for ever, and a range be open for the whole run.
void LiveControl::stop() {
    constexpr std::uint64_t patience_with_calls_ns = 20 * ns_per_ms;
    order(false);
    wait_until([this] { return !collector_.has_in_flight({EventKind::api_call}); },
               boottime_ns() + patience_with_calls_ns);
    const auto is_work_recorded = [this] {
        if (!collector_.has_in_flight({EventKind::kernel_dispatch, EventKind::memory_copy,
                                       EventKind::counted_dispatch, EventKind::probed_dispatch})) {
            return true;
        }
        if (collector_.is_order_obeyed()) collector_.order(false, topics_);
        return false;
    };
    wait_until(is_work_recorded, boottime_ns() + collector_.setup().settings.max_stall_ns);
}

void LiveControl::attach(Connection& client, const Request& request) {
    if (collector_.is_on()) {
        throw Error(
            "it is being recorded already: use warpwave ctl snapshot, or warpwave ctl stop first");
    }
    attached_ = &client;
    attachment_ = request;
    start(request.topics.value_or(collector_.setup().settings.topics()));
}

void LiveControl::detach() {
    const Connection& client = *std::exchange(attached_, nullptr);
    try {
        if (!launched_ending_) stop();
    } catch (const Error& error) {
        client.send(Reply{.messages = failure(error.what()).messages});
    }
    Snapshot snapshot{collector_.cut(Reason::detached, launched_ending_), attachment_.job};
    const std::uint32_t launched_pid = collector_.status().program_pid;
    std::erase_if(snapshot.cuts, [&](const Cut& cut) {
        const bool is_whole_run = attachment_.has_children && attachment_.pid == launched_pid;
        return attachment_.pid != 0 && !is_whole_run &&
               !is_in_family(cut.facts.process, attachment_.pid, attachment_.has_children);
    });
    savers_.start(std::move(snapshot), &client);
}

// A process that is stopped or stuck is just what a snapshot may be for.
void LiveControl::save_for(const Connection& client, const Request& request) {
    if (savers_.count_running() >= most_savers) {
        throw Error(fmt::format("{} snapshots are being saved already", most_savers));
    }
    collector_.order(collector_.is_on(), topics_);
    wait_until([this] { return collector_.is_order_obeyed(); }, boottime_ns() + 1000 * ns_per_ms);
    savers_.start({collector_.cut(Reason::snapshot, launched_ending_),
                   request.job.empty() ? collector_.setup().job : request.job, ++snapshot_count_},
                  &client);
}

void LiveControl::save_if_triggered() {
    const std::optional<std::string> cause = collector_.take_trigger();
    const std::uint64_t most_saves = collector_.setup().flight.most_saves;
    if (!cause || triggered_count_++ > most_saves) return;
    if (triggered_count_ > most_saves) {
        return print_message(
            fmt::format("{}, but --flight-saves allows no more than {}", *cause, most_saves));
    }
    try {
        savers_.start({collector_.cut(Reason::snapshot, launched_ending_), collector_.setup().job,
                       ++snapshot_count_, *cause},
                      nullptr);
    } catch (const Error& error) {
        print_message(std::string("the snapshot is not saved: ") + error.what());
        has_failed_ = true;
    }
}

void LiveControl::serve(Connection& client, const Request& request) {
    const bool is_attached = &client == attached_;
    if (is_attached != (request.kind == Kind::detach)) throw Error("the request is out of turn");
    const bool changes_state = request.kind != Kind::status && request.kind != Kind::snapshot;
    if (changes_state && attached_ != nullptr && !is_attached) {
        throw Error("another warpwave is attached to it");
    }
    Reply done{.exit_status = 0};
    switch (request.kind) {
        case Kind::snapshot:
            return save_for(client, request);
        case Kind::detach:
            return detach();
        case Kind::attach:
            attach(client, request);
            break;
        case Kind::start:
            start(collector_.setup().settings.topics());
            break;
        case Kind::stop:
            stop();
            break;
        case Kind::status:
            break;
    }
    done.status = collector_.status();
    done.status->snapshot_count = snapshot_count_;
    client.send(done);
}

// A capture does not outlast whoever wanted it.
void LiveControl::hang_up(const Connection& client) {
    if (&client == attached_) {
        attached_ = nullptr;
        collector_.order(false, topics_);
    }
    server_->close(client);
}

void LiveControl::poll() {
    save_if_triggered();
    savers_.count_running();
    const auto arrival = server_ ? server_->next() : std::nullopt;
    if (!arrival) return;
    Connection& client = arrival->from;
    try {
        if (!arrival->bytes.empty()) serve(client, parse_request(arrival->bytes));
        if (!arrival->bytes.empty() && &client == attached_) return;
    } catch (const Error& error) {
        client.send(failure(error.what()));
    }
    hang_up(client);
}

bool LiveControl::finish(const std::optional<records::Ending>& launched_ending) {
    launched_ending_ = launched_ending;
    collector_.flush();
    save_if_triggered();
    if (const Connection* const client = attached_) {
        try {
            detach();
        } catch (const Error& error) {
            client->send(failure(error.what()));
        }
    }
    server_.reset();
    return savers_.wait() && !has_failed_;
}

}  // namespace warpwave::collector

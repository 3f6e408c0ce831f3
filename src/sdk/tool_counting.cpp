#include "sdk/tool_counting.hpp"

#include <algorithm>
#include <utility>

#include "runtime/tools.hpp"
#include "sdk/device_run.hpp"
#include "sdk/life_cycle.hpp"
#include "sdk/refusals.hpp"
#include "sdk/tool_context.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::sdk {

bool ToolCounting::counts_dispatches() const {
    return clients_.contains(Kind::counting) || clients_.contains(Kind::streaming);
}

// Call it with no lock held.
void ToolCounting::follow_kernels() {
    context_.subscribe();
    if (initialization() == Progress::done) {
        std::ranges::for_each(runtime::backends(), &runtime::Backend::follow_subscriptions);
    }
}

Status ToolCounting::add_dispatch_service(Kind kind,
                                          const DispatchCounting::Subscriber& subscriber) {
    std::unique_lock lock(mutex_);
    if (!device_services_.empty()) return ROCPROFILER_STATUS_ERROR_AGENT_DISPATCH_CONFLICT;
    if (!sessions_.empty()) return ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT;
    if (!clients_.contains(kind)) clients_.emplace(kind, new DispatchCounting(kind, context_));
    DispatchCounting& service = *dispatch_service(kind);
    if (is_active_ && !service.start()) return ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT;
    service.add(subscriber);
    lock.unlock();
    follow_kernels();
    return ROCPROFILER_STATUS_SUCCESS;
}

Status ToolCounting::add_device_service(const DeviceService& service) {
    const std::lock_guard lock(mutex_);
    if (counts_dispatches()) return ROCPROFILER_STATUS_ERROR_AGENT_DISPATCH_CONFLICT;
    if (!sessions_.empty()) return ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT;
    for (const DeviceService& known : device_services_) {
        if (known.agent == service.agent && known.is_streamed == service.is_streamed) {
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        }
    }
    device_services_.push_back(service);
    return is_active_ ? start_device(service) : ROCPROFILER_STATUS_SUCCESS;
}

void ToolCounting::add_replay_service(counters::Client& client) {
    const std::lock_guard lock(mutex_);
    clients_.emplace(Kind::replay, &client);
    if (is_active_) client.start();
}

Status ToolCounting::check_sampling(AgentId agent) {
    const std::lock_guard lock(mutex_);
    if (counts_dispatches() || !device_services_.empty()) {
        return ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT;
    }
    const auto has_agent = [agent](auto* session) { return session->plan().agent == agent; };
    return std::ranges::any_of(sessions_, has_agent)
               ? ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED
               : ROCPROFILER_STATUS_SUCCESS;
}

void ToolCounting::add_sampling(sampling::Session& session) {
    std::unique_lock lock(mutex_);
    sessions_.push_back(&session);
    if (is_active_) session.start();
    lock.unlock();
    follow_kernels();
}

bool ToolCounting::samples_code() {
    const std::lock_guard lock(mutex_);
    return !sessions_.empty();
}

bool ToolCounting::can_trace(bool is_for_device) {
    const std::lock_guard lock(mutex_);
    return thread_traces_.empty() || thread_traces_[0]->service().is_for_device() == is_for_device;
}

Status ToolCounting::add_thread_trace(const ThreadTrace::Service& service) {
    std::unique_lock lock(mutex_);
    const auto has_agent = [&](auto* known) { return known->service().agent == service.agent; };
    if (std::ranges::any_of(thread_traces_, has_agent)) {
        return ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED;
    }
    ThreadTrace& trace = *thread_traces_.emplace_back(new ThreadTrace(service, context_));
    if (is_active_) trace.begin();
    lock.unlock();
    follow_kernels();
    return ROCPROFILER_STATUS_SUCCESS;
}

DispatchCounting* ToolCounting::dispatch_service(Kind kind) {
    const std::lock_guard lock(mutex_);
    return clients_.contains(kind) ? static_cast<DispatchCounting*>(clients_[kind]) : nullptr;
}

bool ToolCounting::follows_kernels() {
    const std::lock_guard lock(mutex_);
    return !clients_.empty() || !sessions_.empty() || !thread_traces_.empty();
}

std::optional<DeviceRuns> ToolCounting::sampled_runs() {
    const std::lock_guard lock(mutex_);
    if (std::ranges::all_of(device_services_, &DeviceService::is_streamed)) return std::nullopt;
    DeviceRuns sampled;
    for (const auto& run : runs_) {
        if (run->is_inherited()) {
            throw counters::Refusal(counters::Refusal::Cause::failed,
                                    "a forked child cannot read its parent's device counters");
        }
        if (!run->is_streamed()) sampled.push_back(run);
    }
    return sampled;
}

Status ToolCounting::start() {
    if (std::exchange(is_active_, true)) return ROCPROFILER_STATUS_SUCCESS;
    for (const auto& [kind, client] : clients_) {
        if (!client->start()) return ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT;
    }
    std::ranges::for_each(thread_traces_, &ThreadTrace::begin);
    std::ranges::for_each(sessions_, &sampling::Session::start);
    Status status = ROCPROFILER_STATUS_SUCCESS;
    // A copy, since the tool's callback may add a service.
    for (const DeviceService& service : std::vector(device_services_)) {
        const Status own = start_device(service);
        if (own == ROCPROFILER_STATUS_SUCCESS) continue;
        if (own != ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED) return own;
        status = own;
    }
    return status;
}

Status ToolCounting::start_device(const DeviceService& service) {
    return counting_entry([&] {
        ToolConfig config = service.config_for(context_);
        if (config.config == nullptr || !is_active_) return ROCPROFILER_STATUS_SUCCESS;
        const auto run = std::make_shared<DeviceRun>(std::move(config), service.buffer);
        runs_.reserve(runs_.size() + 1);
        const bool has_begun = run->begin();
        runs_.push_back(run);
        return has_begun ? ROCPROFILER_STATUS_SUCCESS : ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED;
    });
}

void ToolCounting::stop() {
    if (std::exchange(is_active_, false)) std::ranges::for_each(thread_traces_, &ThreadTrace::end);
    std::ranges::for_each(sessions_, &sampling::Session::stop);
    for (const auto& [kind, client] : clients_) client->stop();
    std::erase_if(run_leases_, [](const auto& past) { return past.expired(); });
    for (auto& run : std::exchange(runs_, {})) {
        if (run->is_inherited()) {
            new auto(std::move(run));  // the meter is the parent's to close
        } else {
            run_leases_.emplace_back(run->lease());
            run->end();
        }
    }
}

void ToolCounting::drain() {
    if (Worker::current() != nullptr) return;
    std::unique_lock lock(mutex_);
    const auto services = clients_;
    const auto traces = thread_traces_;
    const auto leases = run_leases_;
    lock.unlock();
    std::ranges::for_each(traces, &ThreadTrace::drain);
    for (const auto& [kind, client] : services) client->drain();
    if (!leases.empty()) counters::wait_for_results(leases);
}

void ToolCounting::hand_over_traces() {
    std::unique_lock lock(mutex_);
    const auto traces = thread_traces_;
    lock.unlock();
    std::ranges::for_each(traces, &ThreadTrace::hand_over_recordings);
}

void ToolCounting::on_runtime_started() {
    std::unique_lock lock(mutex_);
    const DeviceRuns runs = runs_;
    lock.unlock();
    for (const auto& run : runs) {
        if (run->is_inherited()) continue;
        counting_entry([&] {
            run->begin();
            return ROCPROFILER_STATUS_SUCCESS;
        });
    }
}

void ToolCounting::forget_work_in_child() {
    std::construct_at(&mutex_);
    std::construct_at(&sampling_mutex_);
    run_leases_.clear();
    std::ranges::for_each(thread_traces_, &ThreadTrace::forget_recordings_in_child);
}

}  // namespace warpwave::sdk

#include "backends/cuda/launch_table.hpp"

namespace warpwave::cuda {

void LaunchTable::open(std::uint32_t call, runtime::Submission submission, Expect expect) {
    const std::lock_guard lock(mutex_);
    if (launches_.size() >= capacity) launches_.erase(launches_.begin());
    const auto [entry, is_new] = launches_.try_emplace(call, Launch{std::move(submission), expect});
    if (is_new) return;
    entry->second.expect = Expect::anything;
    entry->second.newest_buffer = not_returned;
}

void LaunchTable::call_failed(std::uint32_t call) {
    const std::lock_guard lock(mutex_);
    launches_.erase(call);
}

void LaunchTable::call_returned(std::uint32_t call, std::uint64_t newest_buffer) {
    const std::lock_guard lock(mutex_);
    const auto entry = launches_.find(call);
    if (entry != launches_.end()) entry->second.newest_buffer = newest_buffer;
}

void LaunchTable::deliver(const Activity& activity, std::uint64_t noticed_ns) {
    const auto deliver_to = [&](runtime::Submission& submission) {
        std::visit([&](const auto& event) { submission.deliver(event, noticed_ns); },
                   activity.event);
    };
    const std::lock_guard lock(mutex_);
    const auto entry = launches_.find(activity.cupti_correlation);
    if (entry == launches_.end()) {
        runtime::Submission unclaimed(runtime::Submission::Work::unclaimed);
        return deliver_to(unclaimed);
    }
    Launch& launch = entry->second;
    deliver_to(launch.submission);
    if (launch.expect == Expect::any_copies) launch.submission.close();
    const bool is_kernel = std::holds_alternative<records::KernelDispatch>(activity.event);
    if (launch.expect == Expect::one_kernel && is_kernel) launches_.erase(entry);
}

void LaunchTable::report_dropped(std::uint64_t count) {
    // CUPTI does not say of which kind they were.
    const bool as_kernels = runtime::audience_of(runtime::Topic::kernels) != nullptr;
    runtime::report_loss(
        as_kernels ? runtime::Topic::kernels : runtime::Topic::copies,
        {as_kernels ? records::EventKind::kernel_dispatch : records::EventKind::memory_copy,
         records::LossCause::dropped_by_runtime, count});
    const std::lock_guard lock(mutex_);
    unmatched_drops_ += count;
}

void LaunchTable::retire(std::uint64_t oldest_buffer_out) {
    const std::lock_guard lock(mutex_);
    for (auto entry = launches_.begin(); entry != launches_.end();) {
        Launch& launch = entry->second;
        if (launch.newest_buffer == not_returned) {
            ++entry;
            continue;
        }
        if (launch.newest_buffer >= oldest_buffer_out) return;
        if (launch.expect == Expect::one_kernel) {
            if (unmatched_drops_ > 0) {
                --unmatched_drops_;
            } else {
                launch.submission.close_as_lost(records::LossCause::dropped_by_runtime);
            }
        }
        entry = launches_.erase(entry);
    }
}

}  // namespace warpwave::cuda

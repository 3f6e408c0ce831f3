#include "backends/cuda/launch_table.hpp"

#include <atomic>

namespace warpwave::cuda {

void LaunchTable::open(std::uint32_t call, runtime::Submission submission, Expect expect) {
    if (expect == Expect::anything) submission.expect_any_number();
    post({Message::Says::opened, call, {std::move(submission), expect}});
}

void LaunchTable::call_failed(std::uint32_t call) { post({Message::Says::failed, call, {}}); }

void LaunchTable::call_returned(std::uint32_t call, std::uint64_t newest_buffer) {
    Inbox& inbox = own_inbox();
    const std::lock_guard lock(inbox.mutex);
    Message* const last = inbox.messages.empty() ? nullptr : &inbox.messages.back();
    if (last != nullptr && last->call == call && last->says == Message::Says::opened) {
        last->launch.newest_buffer = newest_buffer;
    } else {
        inbox.messages.push_back({Message::Says::returned, call, {.newest_buffer = newest_buffer}});
    }
}

LaunchTable::Inbox& LaunchTable::own_inbox() {
    static std::atomic<std::size_t> thread_count{0};
    static thread_local const std::size_t thread_number = thread_count++;
    return inboxes_[thread_number % inboxes_.size()];
}

void LaunchTable::post(Message message) {
    Inbox& inbox = own_inbox();
    const std::lock_guard lock(inbox.mutex);
    inbox.messages.push_back(std::move(message));
    // The next one's place is in the cache of the core that reads them.
    if (inbox.messages.size() == inbox.messages.capacity()) return;
    const auto* const next = reinterpret_cast<const char*>(&inbox.messages.back() + 1);
    __builtin_prefetch(next + sizeof(Message) / 2, 1);
    __builtin_prefetch(next + sizeof(Message) - 1, 1);
}

void LaunchTable::read_messages() {
    for (Inbox& inbox : inboxes_) {
        {
            const std::lock_guard lock(inbox.mutex);
            if (inbox.messages.empty()) continue;
            inbox.messages.swap(being_read_);
        }
        for (Message& message : being_read_) apply(message);
        being_read_.clear();
    }
}

void LaunchTable::apply(Message& message) {
    if (message.says == Message::Says::opened) {
        if (launches_.size() >= capacity) launches_.erase(launches_.begin());
        const auto [entry, is_new] = launches_.try_emplace(message.call, std::move(message.launch));
        if (is_new) return;
        entry->second.expect = Expect::anything;
        entry->second.newest_buffer = message.launch.newest_buffer;
    } else if (message.says == Message::Says::failed) {
        launches_.erase(message.call);
    } else if (const auto entry = launches_.find(message.call); entry != launches_.end()) {
        entry->second.newest_buffer = message.launch.newest_buffer;
    }
}

// A call's records lie together, so the next call's first says that a graph has had them all.
void LaunchTable::deliver(std::span<const Activity> activities, std::uint64_t noticed_ns,
                          std::uint32_t call_before) {
    const std::lock_guard lock(mutex_);
    read_messages();
    for (const Activity& activity : activities) {
        if (call_before != activity.cupti_correlation) {
            const auto before = launches_.find(call_before);
            const bool is_graph =
                before != launches_.end() && before->second.expect == Expect::anything;
            if (is_graph) before->second.submission.close();
        }
        deliver(activity, noticed_ns);
        call_before = activity.cupti_correlation;
    }
}

void LaunchTable::deliver(const Activity& activity, std::uint64_t noticed_ns) {
    const auto entry = launches_.find(activity.cupti_correlation);
    if (entry == launches_.end()) {
        return runtime::Submission::unclaimed().deliver(activity.what, noticed_ns);
    }
    Launch& launch = entry->second;
    launch.submission.deliver(activity.what, noticed_ns);
    if (launch.expect == Expect::any_copies) launch.submission.close();
    const bool is_kernel = std::holds_alternative<records::KernelDispatch>(activity.what.event);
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
    read_messages();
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

#include "sdk/external_ids.hpp"

namespace warpwave::sdk {

void ExternalIds::push(std::uint64_t thread, std::uint64_t id) {
    Shard& shard = shard_of(thread);
    const std::lock_guard lock(shard.mutex);
    const auto [entry, is_new] = shard.stacks.try_emplace(thread, 1, id);
    if (!is_new) entry->second.push_back(id);
    shard.stack_count = shard.stacks.size();
    if (thread == main_thread_) top_of_main_ = id;
}

std::uint64_t ExternalIds::pop(std::uint64_t thread) {
    Shard& shard = shard_of(thread);
    const std::lock_guard lock(shard.mutex);
    const auto entry = shard.stacks.find(thread);
    if (entry == shard.stacks.end()) return 0;
    std::vector<std::uint64_t>& stack = entry->second;
    const std::uint64_t id = stack.back();
    stack.pop_back();
    if (thread == main_thread_) top_of_main_ = stack.empty() ? 0 : stack.back();
    if (stack.empty()) shard.stacks.erase(entry);
    shard.stack_count = shard.stacks.size();
    return id;
}

std::uint64_t ExternalIds::top_in(Shard& shard, std::uint64_t thread) {
    const std::lock_guard lock(shard.mutex);
    const auto entry = shard.stacks.find(thread);
    return entry != shard.stacks.end() ? entry->second.back() : top_of_main_.load();
}

}  // namespace warpwave::sdk

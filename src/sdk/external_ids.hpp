#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace warpwave::sdk {

// One context's external correlation ids: a stack for each thread, which any thread may change.
class ExternalIds {
  public:
    void push(std::uint64_t thread, std::uint64_t id);

    // 0 if the stack is empty.
    std::uint64_t pop(std::uint64_t thread);

    // The top of the thread's stack, or else of the main thread's, or else 0.
    std::uint64_t current(std::uint64_t thread) {
        Shard& shard = shard_of(thread);
        const bool may_have_own = thread != main_thread_ && shard.stack_count > 0;
        return may_have_own ? top_in(shard, thread) : top_of_main_.load();
    }

  private:
    // So that threads seldom share a lock, and take none while nothing is pushed for them.
    struct alignas(64) Shard {
        std::atomic<std::size_t> stack_count{0};
        std::mutex mutex;
        std::map<std::uint64_t, std::vector<std::uint64_t>> stacks;  // none is empty
    };

    Shard& shard_of(std::uint64_t thread) { return shards_[thread % shards_.size()]; }
    std::uint64_t top_in(Shard& shard, std::uint64_t thread);

    const std::uint64_t main_thread_ = getpid();
    std::atomic<std::uint64_t> top_of_main_{0};
    std::array<Shard, 32> shards_;
};

}  // namespace warpwave::sdk

#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "records/board.hpp"
#include "runtime/runtime.hpp"
#include "stream/producer.hpp"

namespace warpwave::runtime {

// A writer that several threads share.
class SharedWriter {
  public:
    SharedWriter(stream::Producer& producer, stream::Lane lane) : writer_(producer, lane) {}

    bool write(std::uint32_t type, const void* record, std::size_t size_bytes) {
        const std::lock_guard lock(mutex_);
        return writer_.write(type, record, static_cast<std::uint32_t>(size_bytes));
    }

  private:
    std::mutex mutex_;
    stream::Writer writer_;
};

// The stream of this process. Only the recorder uses it.
struct Output {
    // 16 MiB for events and 2 MiB for definitions.
    static constexpr stream::Shape shape{{{256, 64 << 10}, {4, 512 << 10}}};

    Output(const std::string& path, const std::string& run_folder)
        : producer(path, {shape, settings().max_stall_ns,
                          [this, run_folder] {
                              has_no_reader = !records::collector_is_alive(run_folder);
                              return !has_no_reader;
                          }}),
          spare_writers(static_cast<int>(producer.shape()[0].chunk_count * 3 / 4)) {}

    void define(const records::Definition& definition) {
        const std::string bytes = records::encode(definition);
        if (!definitions.write(0, bytes.data(), bytes.size())) ++board.lost_definitions;
    }

    void count_loss(const records::Loss& loss) {
        board.kinds[number(loss.kind)].lost[number(loss.cause)] += std::int64_t(loss.count);
    }

    // Null if all are taken.
    records::CallPost* take_post(ThreadId thread) {
        if (posts_taken >= board.call_posts.size()) return nullptr;
        for (records::CallPost& post : board.call_posts) {
            ThreadId nobody = ThreadId::none;
            if (!post.thread.compare_exchange_strong(nobody, thread)) continue;
            ++posts_taken;
            return &post;
        }
        return nullptr;
    }

    void give_back(records::CallPost& post) {
        post.thread = ThreadId::none;
        --posts_taken;
    }

    stream::Producer producer;
    records::Board& board = producer.board<records::Board>();
    SharedWriter definitions{producer, stream::Lane::large};
    // An idle thread keeps its chunk, so only so many threads can have a writer of their own.
    SharedWriter other_events{producer, stream::Lane::small};
    std::atomic<int> spare_writers;
    std::atomic<std::size_t> posts_taken{0};
    std::atomic<bool> has_no_reader{false};
};

}  // namespace warpwave::runtime

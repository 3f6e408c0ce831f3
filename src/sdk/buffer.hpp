#pragma once

#include <rocprofiler-sdk/buffer.h>

#include "runtime/ticks.hpp"
#include "sdk/client.hpp"
#include "sdk/record_store.hpp"
#include "sdk/worker.hpp"

namespace warpwave::sdk {

// A tool's buffer: its records, its policy and their delivery.
class Buffer {
  public:
    struct Settings {
        rocprofiler_context_id_t context;
        std::size_t size_bytes;
        std::size_t watermark_bytes;
        bool is_lossless;
        rocprofiler_buffer_tracing_cb_t callback;
        void* callback_data;
    };

    Buffer(std::uint64_t handle, Client& client, const Settings& settings);

    rocprofiler_buffer_id_t id() const { return id_; }
    rocprofiler_context_id_t context() const { return settings_.context; }
    const Client& client() const { return client_; }
    bool is_destroyed() const { return store_.is_closed(); }

    // Adds the record that `make()` gives, and may wait for room.
    [[gnu::always_inline]] void add(rocprofiler_buffer_category_t category, unsigned kind,
                                    const auto& make, std::uint64_t ticks) noexcept {
        const RecordStore::Label label(category, kind, sizeof make(), ticks);
        if (store_.try_add(label, make)) [[likely]] {
            return;
        }
        const auto record = make();
        add_slowly(label, &record);
    }

    // For tracing. `ticks_now` spares a reading of the ticks.
    [[gnu::always_inline]] void add(rocprofiler_buffer_tracing_kind_t kind, const auto& make,
                                    std::uint64_t ticks_now = 0) noexcept {
        add(ROCPROFILER_BUFFER_CATEGORY_TRACING, kind, make,
            ticks_now != 0 ? ticks_now : read_ticks_in_order(runtime::tick_source));
    }

    void add(const auto& record) noexcept {
        add(record.kind, [&] { return record; });
    }

    // From now on, a flush asks the samplers for what they have.
    void expect_samples() { takes_samples_ = true; }

    // For records that were lost before they got here.
    void count_drops(std::uint64_t count) { early_drop_count_ += count; }

    // False if it gave up a wait that might never end.
    bool flush();

    // False during a delivery.
    bool destroy();

    void assign(Worker& thread) { thread_ = &thread; }
    void forget_records_in_child();

  private:
    void add_slowly(RecordStore::Label label, const void* record) noexcept;
    void request_delivery();
    void deliver();

    const rocprofiler_buffer_id_t id_;
    Client& client_;
    const Settings settings_;
    RecordStore store_;

    std::atomic<Worker*> thread_;
    std::atomic<bool> takes_samples_{false};
    std::atomic<std::uint64_t> early_drop_count_{0};
    std::atomic<bool> is_requested_{false};
    std::atomic<bool> is_delivering_{false};
    std::vector<rocprofiler_record_header_t> headers_;
    std::vector<rocprofiler_record_header_t*> header_pointers_;
};

inline constinit HandleList<Buffer> buffers;

// Null if unknown or destroyed.
Buffer* find_buffer(rocprofiler_buffer_id_t id);

}  // namespace warpwave::sdk

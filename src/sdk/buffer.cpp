#include "sdk/buffer.hpp"

#include <unistd.h>

#include <algorithm>
#include <memory>

#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "sdk/life_cycle.hpp"
#include "sdk/threads.hpp"
#include "sdk/tool_context.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::sdk {
namespace {

using Outcome = RecordStore::Outcome;

constexpr std::size_t largest_size_bytes = std::size_t{1} << 40;

std::size_t in_whole_pages(std::size_t size_bytes) {
    const auto page_bytes = static_cast<std::size_t>(getpagesize());
    return std::max<std::size_t>((size_bytes + page_bytes - 1) / page_bytes, 1) * page_bytes;
}

// A header and its pointer take 24 bytes, so this keeps them to 15% of the capacity. Small batches
// also stay in the cache, and make room for waiting writers early.
std::size_t largest_batch(std::size_t capacity_bytes) {
    return std::clamp<std::size_t>(capacity_bytes / 160, 512, 2048);
}

}  // namespace

Buffer::Buffer(std::uint64_t handle, Client& client, const Settings& settings)
    : id_{handle},
      client_(client),
      settings_(settings),
      store_(in_whole_pages(settings.size_bytes), settings.watermark_bytes),
      thread_(&default_callback_thread()) {}

void Buffer::add_slowly(RecordStore::Label label, const void* record) noexcept {
    const NoCancellation no_cancellation;
    runtime::guarded([&] {
        // A callback thread may be the one that has to make the room.
        const bool must_not_wait = settings_.is_lossless && is_callback_thread();
        while (client_.deliveries.is_open()) {
            const std::uint64_t generation = store_.generation();
            const Outcome outcome = store_.add(label, record, must_not_wait);
            if (outcome == Outcome::stored_at_watermark) request_delivery();
            if (outcome != Outcome::full) return;
            if (!settings_.is_lossless) {
                if (store_.watermark_bytes() <= store_.capacity_bytes()) request_delivery();
                return;
            }
            request_delivery();
            store_.wait_for_generation_after(generation);
        }
    });
}

void Buffer::request_delivery() {
    if (is_requested_.exchange(true)) return;
    thread_.load()->post([this] {
        is_requested_ = false;
        deliver();
    });
}

void Buffer::deliver() {
    // Only a change of thread makes two deliveries meet.
    while (is_delivering_.exchange(true)) sleep_ns(ns_per_ms);
    runtime::guarded([this] {
        RecordStore::Taken taken(store_);
        const std::size_t batch = largest_batch(store_.capacity_bytes());
        for (bool is_first = true; !taken.is_empty(); is_first = false) {
            if (!is_first) taken.release_read_records();
            headers_.clear();
            headers_.reserve(batch);
            while (!taken.is_empty() && headers_.size() < batch) {
                const auto [label, payload] = taken.next();
                rocprofiler_record_header_t& header = headers_.emplace_back();
                header.hash =
                    rocprofiler_record_header_compute_hash(label.category(), label.kind());
                header.payload = payload;
            }
            header_pointers_.reserve(headers_.capacity());
            header_pointers_.resize(headers_.size());
            std::ranges::transform(headers_, header_pointers_.begin(),
                                   [](auto& at) { return &at; });
            client_.deliveries.pass([this] {
                settings_.callback(
                    settings_.context, id_, header_pointers_.data(), headers_.size(),
                    settings_.callback_data,
                    early_drop_count_ + (settings_.is_lossless ? 0 : store_.refusal_count()));
            });
        }
    });
    is_delivering_ = false;
}

bool Buffer::flush() {
    Worker& thread = *thread_;
    if (Worker::current() == &thread) {
        if (is_delivering_) return false;
        deliver();
        return true;
    }
    bool has_all_work = true;
    if (!is_callback_thread() && !is_completion_thread()) {
        for (runtime::Backend* backend : runtime::backends()) backend->collect();
        if (takes_samples_) sampling::Session::flush_all();
        has_all_work = catch_up_with_completions();
    }
    thread.post([this] { deliver(); });
    const std::uint64_t patience_ns =
        is_callback_thread() ? patience_of_callback_threads_ns : Worker::for_ever;
    return thread.catch_up(patience_ns) && has_all_work;
}

bool Buffer::destroy() {
    if (!store_.close()) return false;
    // From now on, a delivery finds no record and leaves these alone.
    headers_ = decltype(headers_)();
    header_pointers_ = decltype(header_pointers_)();
    return true;
}

void Buffer::forget_records_in_child() {
    if (is_destroyed() || Worker::current() == thread_) return;
    std::construct_at(&store_, store_.capacity_bytes(), store_.watermark_bytes());
    std::construct_at(&headers_);
    std::construct_at(&header_pointers_);
    is_requested_ = is_delivering_ = false;
}

Buffer* find_buffer(rocprofiler_buffer_id_t id) {
    Buffer* const buffer = buffers.find(id.handle);
    return buffer != nullptr && !buffer->is_destroyed() ? buffer : nullptr;
}

extern "C" Status rocprofiler_create_buffer(rocprofiler_context_id_t context, size_t size,
                                            size_t watermark, rocprofiler_buffer_policy_t policy,
                                            rocprofiler_buffer_tracing_cb_t callback,
                                            void* callback_data,
                                            rocprofiler_buffer_id_t* buffer_id) {
    return entry([&] {
        Client* const client = client_being_set_up();
        if (client == nullptr) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        if (buffer_id == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        if (find_buffer(*buffer_id) != nullptr) {
            return ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED;
        }
        if (callback == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        if (size > largest_size_bytes) return ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES;
        const bool is_lossless = policy == ROCPROFILER_BUFFER_POLICY_LOSSLESS;
        const Buffer::Settings settings{context,     size,     watermark,
                                        is_lossless, callback, callback_data};
        *buffer_id = buffers.add(*client, settings).id();
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

extern "C" Status rocprofiler_flush_buffer(rocprofiler_buffer_id_t buffer_id) {
    return entry([&] {
        Buffer* const buffer = find_buffer(buffer_id);
        if (buffer == nullptr) return ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND;
        if (contexts.find(buffer->context().handle) == nullptr) {
            return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
        }
        if (!buffer->client().deliveries.is_open()) return ROCPROFILER_STATUS_ERROR_FINALIZED;
        return buffer->flush() ? ROCPROFILER_STATUS_SUCCESS : ROCPROFILER_STATUS_ERROR_BUFFER_BUSY;
    });
}

extern "C" Status rocprofiler_destroy_buffer(rocprofiler_buffer_id_t buffer_id) {
    return entry([&] {
        Buffer* const buffer = find_buffer(buffer_id);
        if (buffer == nullptr) return ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND;
        return buffer->destroy() ? ROCPROFILER_STATUS_SUCCESS
                                 : ROCPROFILER_STATUS_ERROR_BUFFER_BUSY;
    });
}

}  // namespace warpwave::sdk

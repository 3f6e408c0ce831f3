#include "services/counting/streaming.hpp"

#include "base/clock.hpp"
#include "runtime/definitions.hpp"
#include "services/counting/chore.hpp"
#include "services/counting/per_process.hpp"

namespace warpwave::counters {

struct Streaming::Open {
    std::mutex mutex;
    std::vector<std::shared_ptr<Streaming>> all;
    Chore reader{"warpwave-stream", read_all, 5 * ns_per_ms};
};

Streaming::Open& Streaming::open_streams() { return per_process<Open>(); }

void Streaming::prepare() { open_streams().reader.prepare(); }

std::shared_ptr<Streaming> Streaming::open(std::shared_ptr<const Config> config,
                                           std::uint64_t interval_ns, Sink sink) {
    std::shared_ptr<Streaming> streaming(new Streaming);
    streaming->program_ = program_for(config->agent(), config->events(), Use::stream);
    if (streaming->program_->events.empty()) {
        throw Refusal(Refusal::Cause::not_on_agent, "constants alone cannot be streamed");
    }
    streaming->stream_ = source_of(config->agent()).open_stream(streaming->program_, interval_ns);
    streaming->config_ = std::move(config);
    streaming->sink_ = std::move(sink);
    const std::lock_guard lock(open_streams().mutex);
    open_streams().all.push_back(streaming);
    open_streams().reader.wake();
    return streaming;
}

bool Streaming::read_all() {
    std::unique_lock lock(open_streams().mutex);
    const auto all = open_streams().all;
    lock.unlock();
    for (const auto& streaming : all) {
        const std::lock_guard own_lock(streaming->mutex_);
        streaming->read(&Stream::take);
    }
    return !all.empty();
}

bool Streaming::read(std::vector<Sample> (Stream::*take)()) {
    if (stream_ == nullptr) return false;
    try {
        std::vector<TimedValues> samples;
        for (const Sample& sample : (*stream_.*take)()) {
            samples.push_back({sample.start_ns, sample.end_ns,
                               config_->evaluate(*program_, sample.reading), sample.follows_loss});
        }
        if (!samples.empty()) sink_(std::move(samples));
        return true;
    } catch (const std::exception& error) {
        stream_.reset();
        runtime::warn(std::string("a stream of counters has broken off: ") + error.what());
        return false;
    }
}

bool Streaming::finish() {
    {
        const std::lock_guard lock(open_streams().mutex);
        std::erase_if(open_streams().all, [this](const auto& open) { return open.get() == this; });
    }
    const std::lock_guard lock(mutex_);
    const bool is_whole = read(&Stream::finish);
    stream_.reset();
    sink_ = nullptr;
    return is_whole;
}

}  // namespace warpwave::counters

#include "runtime/recorder.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <new>

#include "base/process.hpp"
#include "base/thread.hpp"
#include "records/own_origin.hpp"
#include "records/run_folder.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"
#include "runtime/thread_writer.hpp"

namespace warpwave::runtime {

constinit thread_local stream::Writer* idle_writer = nullptr;

namespace {

using records::EventKind;
using records::LossCause;

// 16 MiB for events and 2 MiB for definitions.
constexpr stream::Shape stream_shape{{{256, 64 << 10}, {4, 512 << 10}}};
static_assert(records::lost_definitions_counter + records::tally_count < stream::counter_count);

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

// The stream of this process.
struct Output {
    Output(const std::string& path, const std::string& run_folder)
        : producer(path, {stream_shape, settings().max_stall_ns,
                          [run_folder] { return collector_is_alive(run_folder); }}),
          spare_writers(static_cast<int>(producer.shape()[0].chunk_count * 3 / 4)) {}

    void define(const records::Definition& definition) {
        const std::string bytes = records::encode(definition);
        if (definitions.write(0, bytes.data(), bytes.size())) return;
        producer.add(records::lost_definitions_counter, 1);
    }

    stream::Producer producer;
    SharedWriter definitions{producer, stream::Lane::large};
    // An idle thread keeps its chunk, so only so many threads can have a writer of their own.
    SharedWriter other_events{producer, stream::Lane::small};
    std::atomic<int> spare_writers;
};

class Recorder final : public Subscriber {
  public:
    explicit Recorder(std::string run_folder) : run_folder_(std::move(run_folder)) {
        has_writer_key_ = pthread_key_create(&writer_key_, release_writer) == 0;
        open_output();
    }

    bool is_recorder() const override { return true; }

    void on_call(const records::ApiCall& call) noexcept override { append(call); }
    void on_dispatch(const records::KernelDispatch& kernel) noexcept override { append(kernel); }
    void on_copy(const records::MemoryCopy& copy) noexcept override { append(copy); }
    void on_allocation(const records::MemoryAllocation& event) noexcept override { append(event); }
    void on_scratch(const records::ScratchMemory& scratch) noexcept override { append(scratch); }
    void on_marker(const records::Marker& marker) noexcept override { append(marker); }

    void on_definition(const records::Definition& definition) noexcept override {
        guarded([&] {
            if (Output* out = output()) out->define(definition);
        });
    }

    void on_submitted(EventKind kind, std::uint32_t amount) noexcept override {
        count(kind, LossCause::unfinished, amount);
    }
    void on_closed(EventKind kind, std::uint32_t amount) noexcept override {
        count(kind, LossCause::unfinished, -std::int64_t{amount});
    }

    void on_loss(const records::Loss& loss) noexcept override {
        count(loss.kind, loss.cause, static_cast<std::int64_t>(loss.count));
    }

    // The parent's objects are left as they are: their mapping does not exist here.
    void forget_output() {
        output_ = nullptr;
        tried_to_open_ = false;
        idle_writer = nullptr;
        if (has_writer_key_) pthread_setspecific(writer_key_, nullptr);
    }

    static inline Recorder* instance = nullptr;

    template <typename Event>
    void append(const Event& event) {
        if (!try_append(event)) append_slowly(Event::kind, &event, sizeof event);
    }

    void add(std::size_t counter, std::int64_t amount) {
        if (Output* out = output()) out->producer.add(counter, amount);
    }

  private:
    void append_slowly(EventKind kind, const void* event, std::uint32_t size_bytes) {
        const ErrnoGuard errno_guard;
        Output* const out = output();
        if (out == nullptr) return;
        if (idle_writer == nullptr) idle_writer = new_writer(*out);
        const auto write = [&](auto& writer) {
            return writer.write(number(kind), event, size_bytes);
        };
        const bool written =
            idle_writer != nullptr ? with_thread_writer(write) : write(out->other_events);
        if (!written) count(kind, LossCause::collector_stalled, 1);
    }

    // Null if the thread has a writer already, or none is to be had.
    stream::Writer* new_writer(Output& out) const {
        if (!has_writer_key_ || pthread_getspecific(writer_key_) != nullptr) return nullptr;
        if (out.spare_writers-- > 0) {
            auto* writer = new (std::nothrow) stream::Writer(out.producer, stream::Lane::small);
            if (writer != nullptr && pthread_setspecific(writer_key_, writer) == 0) return writer;
            delete writer;
        }
        ++out.spare_writers;
        return nullptr;
    }

    static void release_writer(void* writer) {
        idle_writer = nullptr;
        delete static_cast<stream::Writer*>(writer);
        ++instance->output_.load()->spare_writers;
    }

    void count(EventKind kind, LossCause cause, std::int64_t amount) {
        add(records::loss_counter(kind, cause), amount);
    }

    // Null if the stream could not be created.
    Output* output() {
        if (output_ == nullptr) [[unlikely]] {
            guarded([this] {
                const std::lock_guard lock(registry().mutex);
                if (!tried_to_open_ && open_output()) replay_definitions(*this);
            });
        }
        return output_;
    }

    bool open_output() {
        const NoCancellation no_cancellation;
        tried_to_open_ = true;
        const records::Process process{static_cast<std::uint32_t>(getpid()),
                                       static_cast<std::uint32_t>(getppid()), boottime_ns(),
                                       host_name(), command_line()};
        // A pid alone is not unique: it survives exec.
        const std::string name = run_folder_ + "/" + std::to_string(process.start_ns) + "-" +
                                 std::to_string(process.pid);
        try {
            auto* out = new Output(name + records::stream_suffix, run_folder_);
            out->define(abridged(process));
            out->define(records::own_origin(settings().ranks));
            output_ = out;
            return true;
        } catch (const Error& error) {
            print_message("process " + std::to_string(process.pid) +
                          " is not traced: " + error.what());
            const std::string marker = name + records::failure_suffix;
            close(open(marker.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
            return false;
        }
    }

    // A command line can be longer than a chunk.
    static records::Process abridged(records::Process process) {
        constexpr std::size_t max_words = 256;
        constexpr std::size_t max_word_bytes = 1024;
        if (process.command.size() > max_words) process.command.resize(max_words);
        for (std::string& word : process.command) word = word.substr(0, max_word_bytes);
        return process;
    }

    std::string run_folder_;
    std::atomic<Output*> output_{nullptr};
    bool tried_to_open_ = false;
    pthread_key_t writer_key_{};  // frees a thread's writer when the thread ends
    bool has_writer_key_ = false;
};

}  // namespace

bool collector_is_alive(const std::string& run_folder) {
    const std::string path = records::settings_path(run_folder);
    try {
        return File(path, O_RDONLY).is_locked_elsewhere();
    } catch (const Error&) {
        return access(path.c_str(), R_OK) == 0;  // we may just be out of descriptors
    }
}

Subscriber& start_recorder(const std::string& run_folder) {
    Recorder::instance = new Recorder(run_folder);
    return *Recorder::instance;
}

void record(const records::CountedDispatch& dispatch) noexcept {
    Recorder::instance->append(dispatch);
}

void record(const records::CounterSample& sample) noexcept { Recorder::instance->append(sample); }

void record(const records::CounterValue& value) noexcept { Recorder::instance->append(value); }

void record(const records::PcSample& sample) noexcept { Recorder::instance->append(sample); }

void record(const records::ProbedDispatch& dispatch) noexcept {
    Recorder::instance->append(dispatch);
}

void record(const records::InstructionCount& count) noexcept { Recorder::instance->append(count); }

void record(const records::Definition& definition) noexcept {
    Recorder::instance->on_definition(definition);
}

void count_loss(EventKind kind, LossCause cause, std::int64_t change) noexcept {
    Recorder::instance->add(records::loss_counter(kind, cause), change);
}

void tally(records::Tally tally) noexcept {
    Recorder::instance->add(records::tally_counter(tally), 1);
}

void restart_recorder_in_child() {
    if (Recorder::instance != nullptr) Recorder::instance->forget_output();
}

}  // namespace warpwave::runtime

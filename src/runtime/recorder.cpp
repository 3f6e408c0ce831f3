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
#include "runtime/live_control.hpp"
#include "runtime/output.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"
#include "runtime/thread_state.hpp"
#include "runtime/thread_writer.hpp"

namespace warpwave::runtime {

constinit thread_local stream::Writer* idle_writer = nullptr;
constinit thread_local records::CallPost* own_post = nullptr;

namespace {

using records::EventKind;
using records::KindCounters;
using records::LossCause;

// Both are guarded by the registry's mutex.
bool is_forked_child = false;
std::uint32_t last_order_obeyed = 0;

// A command line can be longer than a chunk.
records::Process own_process() {
    constexpr std::size_t max_words = 256;
    constexpr std::size_t max_word_bytes = 1024;
    records::Process process{static_cast<std::uint32_t>(getpid()),
                             static_cast<std::uint32_t>(getppid()), boottime_ns(), host_name(),
                             command_line()};
    if (process.command.size() > max_words) process.command.resize(max_words);
    for (std::string& word : process.command) word = word.substr(0, max_word_bytes);
    return process;
}

void introduce_process(Output& out) {
    out.define(own_process());
    out.define(records::own_origin(settings().ranks));
}

class Recorder final : public Subscriber {
  public:
    explicit Recorder(std::string run_folder) : run_folder_(std::move(run_folder)) {
        has_keys_ = pthread_key_create(&writer_key_, release_writer) == 0 &&
                    pthread_key_create(&post_key_, release_post) == 0;
        is_dormant_ = is_forked_child;
        if (!is_forked_child) open_output();
    }

    bool is_recorder() const override { return true; }

    void on_call(const records::ApiCall& call) noexcept override { append(call); }
    void on_dispatch(const records::KernelDispatch& kernel) noexcept override { append(kernel); }
    void on_copy(const records::MemoryCopy& copy) noexcept override { append(copy); }
    void on_marker(const records::Marker& marker) noexcept override { append(marker); }
    void on_scratch(const records::ScratchMemory& scratch) noexcept override { submit(scratch); }
    void on_allocation(const records::MemoryAllocation& event) noexcept override { submit(event); }

    void on_definition(const records::Definition& definition) noexcept override {
        guarded([&] {
            if (!has_collector || is_dormant_) return;
            if (Output* out = output()) out->define(definition);
        });
    }

    void on_submitted(EventKind kind, std::uint32_t amount) noexcept override {
        count(kind, &KindCounters::submitted, amount);
    }
    void on_closed(EventKind kind, std::uint32_t amount) noexcept override {
        count(kind, &KindCounters::closed, amount);
    }
    void on_withdrawn(EventKind kind, std::uint32_t amount) noexcept override {
        count(kind, &KindCounters::submitted, -std::int64_t{amount});
    }
    void on_loss(const records::Loss& loss) noexcept override {
        if (Output* out = output()) out->count_loss(loss);
    }

    // For an event that is submitted as it is recorded.
    template <typename Event>
    void submit(const Event& event) {
        on_submitted(Event::kind, 1);
        append(event);
        on_closed(Event::kind, 1);
    }

    void count(EventKind kind, std::atomic<std::int64_t> KindCounters::*counter,
               std::int64_t amount) {
        if (Output* out = output()) out->board.kinds[number(kind)].*counter += amount;
    }

    // Null if none is to be had.
    records::CallPost* take_post() {
        Output* const out = output();
        if (out == nullptr || !has_keys_) return nullptr;
        records::CallPost* const post = out->take_post(current_thread());
        if (post == nullptr || pthread_setspecific(post_key_, post) == 0) return post;
        out->give_back(*post);
        return nullptr;
    }

    // Null if the stream could not be created.
    Output* output() {
        if (output_ == nullptr) [[unlikely]] {
            guarded([this] {
                const std::lock_guard lock(registry().mutex);
                is_dormant_ = false;
                if (tried_to_open_ || !open_output()) return;
                replay_definitions(*this);
                listen_in_child();
            });
        }
        return output_;
    }

    Output* output_if_open() const { return output_; }

    // The parent's objects are left as they are: their mapping does not exist here.
    void forget_output() {
        output_ = nullptr;
        tried_to_open_ = false;
        idle_writer = nullptr;
        own_post = nullptr;
        if (!has_keys_) return;
        pthread_setspecific(writer_key_, nullptr);
        pthread_setspecific(post_key_, nullptr);
    }

    static inline Recorder* instance = nullptr;
    std::atomic<bool> has_collector{true};

  private:
    template <typename Event>
    void append(const Event& event) {
        if (!try_append(event)) append_slowly(Event::kind, &event, sizeof event);
    }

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
        if (written) return;
        out->count_loss(
            {kind, out->has_no_reader ? LossCause::collector_gone : LossCause::collector_stalled,
             1});
    }

    // Null if the thread has a writer already, or none is to be had.
    stream::Writer* new_writer(Output& out) const {
        if (!has_keys_ || pthread_getspecific(writer_key_) != nullptr) return nullptr;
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

    static void release_post(void* post) {
        own_post = nullptr;
        instance->output_.load()->give_back(*static_cast<records::CallPost*>(post));
    }

    bool open_output() {
        const NoCancellation no_cancellation;
        tried_to_open_ = true;
        // A pid alone is not unique: it survives exec.
        const std::string pid = std::to_string(getpid());
        const std::string name = run_folder_ + "/" + std::to_string(boottime_ns()) + "-" + pid;
        try {
            auto* out = new Output(name + records::stream_suffix, run_folder_);
            out->board.last_order_obeyed = last_order_obeyed;
            out->board.ends_in_order = is_forked_child;  // for which _exit is the proper way
            introduce_process(*out);
            output_ = out;
            return true;
        } catch (const Error& error) {
            print_message("process " + pid + " is not traced: " + error.what());
            const std::string marker = name + records::failure_suffix;
            close(open(marker.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
            return false;
        }
    }

    std::string run_folder_;
    std::atomic<Output*> output_{nullptr};
    bool tried_to_open_ = false;
    // Started in a forked child, in which a definition is no reason for a stream.
    std::atomic<bool> is_dormant_;
    // These free a thread's writer and post when the thread ends.
    pthread_key_t writer_key_{};
    pthread_key_t post_key_{};
    bool has_keys_ = false;
};

Recorder& recorder() { return *Recorder::instance; }

records::LaunchPost* post_of(DispatchId dispatch) {
    Output* const out = recorder().output();
    if (out == nullptr) return nullptr;
    return &out->board.launch_posts[number(dispatch) % out->board.launch_posts.size()];
}

}  // namespace

Subscriber& start_recorder(const std::string& run_folder) {
    const std::lock_guard lock(registry().mutex);
    Recorder::instance = new Recorder(run_folder);
    std::atexit([] {
        if (Output* out = recorder().output_if_open()) out->board.ends_in_order = 1;
    });
    return recorder();
}

records::CallPost* open_call_slowly(const records::ApiCall& call) noexcept {
    const ErrnoGuard errno_guard;
    own_post = recorder().take_post();
    own_post != nullptr ? own_post->open(call) : recorder().on_submitted(call.kind, 1);
    return own_post;
}

// A call that has a post and is not this thread's began before a fork.
void close_call_slowly(const records::CallPost* post) noexcept {
    if (post != nullptr) recorder().on_submitted(EventKind::api_call, 1);
    recorder().on_closed(EventKind::api_call, 1);
}

void record(const records::CountedDispatch& dispatch) noexcept { recorder().submit(dispatch); }
void record(const records::CounterSample& sample) noexcept { recorder().submit(sample); }
void record(const records::CounterValue& value) noexcept { recorder().submit(value); }
void record(const records::PcSample& sample) noexcept { recorder().submit(sample); }
void record(const records::ProbedDispatch& dispatch) noexcept { recorder().submit(dispatch); }
void record(const records::InstructionCount& count) noexcept { recorder().submit(count); }
void record(const records::Definition& definition) noexcept {
    recorder().on_definition(definition);
}

void count_loss(EventKind kind, LossCause cause, std::int64_t count) noexcept {
    recorder().count(kind, &KindCounters::submitted, count);
    recorder().on_loss({kind, cause, static_cast<std::uint64_t>(count)});
    recorder().count(kind, &KindCounters::closed, count);
}

void tally(records::Tally tally) noexcept {
    if (Output* out = recorder().output()) ++out->board.tallies[number(tally)];
}

void expect_records(EventKind kind, std::int64_t change) noexcept {
    recorder().count(kind, &KindCounters::submitted, change);
}

bool post_launch(DispatchId dispatch, KernelId kernel, TextId name,
                 std::uint64_t submitted_ns) noexcept {
    records::LaunchPost* const post = post_of(dispatch);
    DispatchId free = DispatchId::none;
    if (post == nullptr || !post->dispatch.compare_exchange_strong(free, dispatch)) return false;
    __builtin_prefetch(post_of(DispatchId{number(dispatch) + 2}), 1);  // another core freed it
    post->kernel.store(kernel, std::memory_order_relaxed);
    post->name.store(name, std::memory_order_relaxed);
    post->submitted_ns.store(submitted_ns, std::memory_order_release);
    return true;
}

void take_down_launch(DispatchId dispatch) noexcept {
    records::LaunchPost* const post = post_of(dispatch);
    if (post == nullptr) return;
    post->submitted_ns.store(0, std::memory_order_relaxed);
    post->dispatch.store(DispatchId::none, std::memory_order_release);
}

void part_from_collector() { recorder().has_collector = false; }

void meet_new_collector() {
    const std::lock_guard lock(registry().mutex);
    recorder().has_collector = true;
    Output* const out = recorder().output_if_open();
    if (out == nullptr) return;
    out->has_no_reader = false;
    introduce_process(*out);
    replay_definitions(recorder());
}

bool has_stream() {
    return Recorder::instance != nullptr && recorder().output_if_open() != nullptr;
}

void acknowledge_order(std::uint32_t serial) {
    const std::lock_guard lock(registry().mutex);
    last_order_obeyed = serial;
    if (has_stream()) recorder().output()->board.last_order_obeyed = serial;
}

void restart_recorder_in_child() {
    is_forked_child = true;
    if (Recorder::instance != nullptr) recorder().forget_output();
}

}  // namespace warpwave::runtime

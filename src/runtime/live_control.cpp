#include "runtime/live_control.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/process.hpp"
#include "base/thread.hpp"
#include "records/orders.hpp"
#include "runtime/recorder.hpp"
#include "runtime/recording.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::runtime {
namespace {

using records::OrdersFile;

constexpr std::uint64_t tick_ns = 100 * ns_per_ms;

// A process whose main thread has called pthread_exit ends with its last thread. Neither call takes
// a descriptor, which the program might miss.
bool is_last_thread() {
    char letter = 0;
    struct stat threads {};
    constexpr nlink_t with_us_and_dead_main = 2 + 2;
    return readlink("/proc/self/exe", &letter, 1) < 0 && stat("/proc/self/task", &threads) == 0 &&
           threads.st_nlink <= with_us_and_dead_main;
}

// Each step is noted only when it is done, so that a child forked meanwhile takes it again.
class Listener {
  public:
    explicit Listener(const std::string& folder, auto... creator)
        : folder_(folder), orders_(folder, creator...) {}

    // For the first time.
    void obey() {
        const std::uint32_t serial = orders_->serial;
        follow_orders();
        acknowledge(serial);
    }

    void start_thread() {
        if (has_thread_.exchange(true)) return;
        start_background_thread("warpwave-ctl", [this] { listen(); });
    }

    // A paused child would never learn that it has something to record.
    void restart_in_child() {
        has_thread_ = false;
        if (orders_->is_on == 0 || orders_->serial != serial_) start_thread();
    }

    void note_fork() { has_forked_ = true; }

    // Otherwise a later warpwave does it.
    void remove_folder_if_unused() const {
        if (has_forked_ || orders_->attachment != 0) return;
        std::error_code ignored;
        std::filesystem::remove_all(folder_, ignored);
    }

  private:
    void listen() {
        while (true) {
            orders_.wait_for_order_after(serial_, tick_ns);
            if (const std::uint32_t serial = orders_->serial; serial != serial_) {
                guarded([this] { follow_orders(); });
                guarded(collect_finished_work);
                acknowledge(serial);
            } else if (is_last_thread()) {
                return;
            } else {
                guarded([this] { tick(); });
            }
        }
    }

    static void collect_finished_work() {
        if (!has_stream()) return;
        for (Backend* backend : backends()) backend->collect();
    }

    void acknowledge(std::uint32_t serial) {
        acknowledge_order(serial);
        orders_->last_heard = serial_ = serial;
    }

    void tick() {
        // Nobody else would end a capture whose collector was killed.
        if (attachment_ != 0 && recorder_may_start() && !records::collector_is_alive(folder_)) {
            switch_recording(false);
            part_from_collector();
        }
        if (recorder_may_start()) return;
        for (Backend* backend : backends()) backend->rest();
    }

    void follow_orders() {
        const std::uint32_t attachment = orders_->attachment;
        const std::uint32_t topics = orders_->topics;
        if (attachment != attachment_ && attachment != 0) meet_collector();
        if (!is_recording_set_up()) return;
        if (attachment != attachment_ && attachment == 0) part_from_collector();
        attachment_ = attachment;
        if (topics != topics_) {
            choose_topics(topics);
            for (Backend* backend : backends()) backend->follow_subscriptions();
        }
        topics_ = topics;
        switch_recording(orders_->is_on != 0);
    }

    void meet_collector() const {
        const std::lock_guard lock(registry().mutex);
        forget_texts();
        registry().stacks = {};
        registry().notices.clear();
        is_recording_set_up() ? meet_new_collector() : set_up_recording(folder_);
    }

    const std::string folder_;
    const OrdersFile orders_;
    std::atomic<bool> has_thread_{false};
    std::atomic<bool> has_forked_{false};
    std::uint32_t serial_ = 0;
    std::uint32_t attachment_ = 0;
    std::uint32_t topics_ = settings().topics();
};

std::atomic<Listener*> listener{nullptr};

void begin_listening(Listener& made) {
    listener = &made;
    pthread_atfork([] { listener.load()->note_fork(); }, nullptr,
                   [] { guarded([] { listener.load()->restart_in_child(); }); });
    made.start_thread();
}

bool wants_attachment() {
    if (!environment_variable(records::run_folder_variable).empty()) return false;
    return environment_variable("ROCP_TOOL_ATTACH") == "1" ||
           environment_variable("LD_PRELOAD").find("librocprofiler-sdk.so") != std::string::npos;
}

}  // namespace

void follow_orders_of(const std::string& run_folder) {
    auto* const made = new Listener(run_folder);
    made->obey();
    begin_listening(*made);
}

void offer_attachment() {
    static std::atomic<bool> was_asked{false};
    if (was_asked.exchange(true) || !wants_attachment()) return;
    const NoCancellation no_cancellation;
    try {
        const std::string folder = records::make_run_folder(records::room_for_stream_bytes);
        const File for_the_collectors_lock(records::settings_path(folder), O_WRONLY | O_CREAT,
                                           0600);
        begin_listening(*new Listener(folder, OrdersFile::Creator::host));
        std::atexit([] { guarded([] { listener.load()->remove_folder_if_unused(); }); });
    } catch (const Error& error) {
        print_message(std::string("this process cannot be attached to: ") + error.what());
    }
}

void listen_in_child() {
    if (Listener* const existing = listener) existing->start_thread();
}

}  // namespace warpwave::runtime

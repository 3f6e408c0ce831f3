#include "backends/amd/sampler.hpp"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "backends/amd/agents.hpp"
#include "backends/amd/completions.hpp"
#include "backends/amd/sample_sorter.hpp"
#include "base/clock.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::amd {
namespace {

using sampling::Session;

// ROCr would empty a buffer that is nearly full, but no longer does after a flush or a stop.
constexpr std::chrono::milliseconds pause_between_flushes{2};

// Each does what the one before it does, too.
enum class Task : std::uint8_t { flush, settle, end };

// What a sampler has of one process.
class Worker {
  public:
    Worker(Session& session, SampleLayout layout)
        : session_(session), layout_(layout), sorter_(session, layout) {}

    // False if the agent cannot be sampled until HSA starts again.
    bool prepare(hsa_agent_t agent);

    // Until the lease is given up, sampling goes on.
    std::shared_ptr<const void> start();

    void add(std::shared_ptr<const SampledRun> run);
    void wake();

    // Waits, within the stall limit.
    void perform(Task task);

  private:
    [[noreturn]] void work();
    void take_turn(Task task);
    RocrSampling::Batch take_samples();

    Session& session_;
    const SampleLayout layout_;
    SampleSorter sorter_;  // the thread's own
    std::atomic<bool> has_thread_{false};

    std::mutex rocr_mutex_;
    std::optional<unsigned> prepared_life_;
    std::unique_ptr<RocrSampling> rocr_;  // only the thread destroys it
    std::atomic<bool> is_started_{false};
    const std::shared_ptr<const void> lease_ = std::make_shared<char>();

    std::mutex mutex_;
    std::condition_variable has_news_;
    std::vector<std::shared_ptr<const SampledRun>> new_runs_;
    bool is_idle_ = true;  // no run is known, and the thread sleeps until it is woken
    std::optional<Task> task_;
    std::uint64_t asked_count_ = 0;
    std::atomic<std::uint64_t> done_count_{0};
};

bool Worker::prepare(hsa_agent_t agent) {
    if (!has_thread_ && !has_thread_.exchange(true)) {
        try {
            runtime::start_thread("warpwave-pcs", [this] { work(); });
        } catch (const std::exception&) {
            has_thread_ = false;
            throw;
        }
    }
    const WorkLock lock(rocr_mutex_);
    if (std::exchange(prepared_life_, hsa_life) == hsa_life) return rocr_ != nullptr;
    try {
        rocr_ = std::make_unique<RocrSampling>(agent, layout_, session_.plan(), [this] { wake(); });
        return true;
    } catch (const Error& error) {
        runtime::warn(runtime::name_of_agent(session_.plan().agent) +
                      " is not sampled: " + error.what());
        return false;
    }
}

std::shared_ptr<const void> Worker::start() {
    const WorkLock lock(rocr_mutex_);
    if (rocr_ != nullptr && !is_started_) {
        rocr_->start();
        is_started_ = true;
    }
    return lease_;
}

void Worker::add(std::shared_ptr<const SampledRun> run) {
    const WorkLock lock(mutex_);
    new_runs_.push_back(std::move(run));
    if (std::exchange(is_idle_, false)) has_news_.notify_one();
}

void Worker::wake() {
    const WorkLock lock(mutex_);
    if (std::exchange(is_idle_, false)) has_news_.notify_one();
}

void Worker::perform(Task task) {
    if (!has_thread_ || WorkLock::is_any_held()) return;
    std::uint64_t number = 0;
    {
        const WorkLock lock(mutex_);
        if (is_idle_ && task != Task::end) return;
        task_ = std::max(task_.value_or(task), task);
        number = ++asked_count_;
        is_idle_ = false;
        has_news_.notify_one();
    }
    if (runtime::wait_until([&] { return done_count_ >= number; })) return;
    runtime::warn("PC samples may be missing or late: a flush did not end within the stall limit");
}

void Worker::work() {
    for (std::unique_lock lock(mutex_);;) {
        has_news_.wait(lock, [this] { return !is_idle_; });
        has_news_.wait_for(lock, pause_between_flushes, [this] { return task_.has_value(); });
        const Task task = std::exchange(task_, std::nullopt).value_or(Task::flush);
        const std::uint64_t number = asked_count_;
        lock.unlock();
        runtime::guarded([&] { take_turn(task); });
        lock.lock();
        const bool must_stop = is_started_ && !session_.is_active();
        done_count_ = number;
        is_idle_ = !task_ && new_runs_.empty() && !sorter_.has_runs() && !must_stop;
    }
}

// Kernels that have ended by the time of the last sample must be known as finished, and those that
// have begun must be known at all.
void Worker::take_turn(Task task) {
    collect_finished_work();
    const std::uint64_t flushed_ns = boottime_ns();
    RocrSampling::Batch batch;
    runtime::guarded([&] { batch = take_samples(); });
    collect_finished_work();
    std::unique_lock lock(mutex_);
    auto runs = std::exchange(new_runs_, {});
    lock.unlock();
    for (auto& run : runs) sorter_.add(std::move(run));
    sorter_.deliver(batch, flushed_ns, task == Task::flush);
    if (task != Task::end) return;
    sorter_.forget_runs();
    const std::lock_guard rocr_lock(rocr_mutex_);
    rocr_.reset();
    is_started_ = false;
}

RocrSampling::Batch Worker::take_samples() {
    std::unique_lock lock(rocr_mutex_);
    if (!is_started_) return {};
    if (!session_.is_active() && lease_.use_count() == 1) {
        is_started_ = false;
        rocr_->stop();
    }
    RocrSampling& rocr = *rocr_;
    lock.unlock();
    return rocr.flush();
}

struct Sampler final : sampling::Sampler {
    Sampler(Session& opened, SampleLayout known) : session(opened), layout(known) {}

    // The first kernel that is to be sampled starts ROCr's session.
    void follow_session() override { worker->wake(); }
    void flush() override { worker->perform(Task::flush); }

    Session& session;
    const SampleLayout layout;
    Worker* worker = new Worker(session, layout);  // never destroyed, as its thread never ends
    Sampler* next = nullptr;
};

constinit std::atomic<Sampler*> samplers{nullptr};

void perform_on_all(Task task) {
    for (const Sampler* sampler = samplers; sampler != nullptr; sampler = sampler->next) {
        sampler->worker->perform(task);
    }
}

// Null unless it can sample.
const Sampler* prepared_sampler(hsa_agent_t hsa_agent, AgentId agent) {
    const Session* const session = Session::on(agent);
    if (session == nullptr) return nullptr;
    const Sampler* sampler = samplers;
    while (sampler != nullptr && &sampler->session != session) sampler = sampler->next;
    return sampler != nullptr && sampler->worker->prepare(hsa_agent) ? sampler : nullptr;
}

// amd_aql_intercept_marker_t. ROCr keeps it from the device, and calls it with the index of the
// next packet before the device can see the last. It is meant to go before its kernel, but a ROCr
// that splits a batch at a full ring may put a barrier of its own between those two.
struct Marker {
    std::uint16_t header = HSA_PACKET_TYPE_VENDOR_SPECIFIC;
    std::uint8_t format = 0xfe;
    std::array<std::uint8_t, 5> reserved{};
    void (*callback)(const Marker* marker, hsa_queue_t* ring, std::uint64_t next_index);
    Worker* worker;
    SampledRun* run;
    std::array<std::uint64_t, 4> unused{};
};

void place(const Marker* marker, hsa_queue_t* ring, std::uint64_t next_index) {
    constexpr std::uint32_t doorbell_attribute = 1;  // HSA_AMD_QUEUE_INFO_DOORBELL_ID
    runtime::guarded([&] {
        std::uint64_t doorbell = 0;
        check(HSA_LATER(hsa_amd_queue_get_info)(ring, doorbell_attribute, &doorbell),
              "give a queue's doorbell");
        marker->run->slot = slot_of(doorbell, next_index - 1, ring->size);
        marker->run->placed_ns = boottime_ns();
        marker->worker->add(marker->run->shared_from_this());
    });
}

}  // namespace

std::unique_ptr<sampling::Sampler> open_sampler(Session& session, SampleLayout layout) {
    auto sampler = std::make_unique<Sampler>(session, layout);
    sampler->next = samplers;
    while (!samplers.compare_exchange_weak(sampler->next, sampler.get())) {
    }
    return sampler;
}

void prepare_sampling(hsa_agent_t hsa_agent, AgentId agent) { prepared_sampler(hsa_agent, agent); }

void prepare_sampling_before_allocation(std::uint64_t pool) {
    if (!Session::is_expected()) return;
    const auto flags =
        query<std::uint32_t>(HSA_AMD(hsa_amd_memory_pool_get_info), hsa_amd_memory_pool_t{pool},
                             HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS);
    const AgentId agent = agent_of_pool(pool);
    if ((flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED) == 0 || agent == AgentId::host ||
        is_called_by_opencl())
        return;
    if (const auto hsa_agent = hsa_agent_of(agent)) prepare_sampling(*hsa_agent, agent);
}

bool is_sampling_wanted(AgentId agent) {
    const Session* const session = Session::on(agent);
    return session != nullptr && session->is_active();
}

std::optional<SampledKernel> follow_for_sampling(hsa_agent_t hsa_agent, AgentId agent,
                                                 const runtime::Submission& submission,
                                                 bool is_wanted) {
    const Sampler* const sampler = prepared_sampler(hsa_agent, agent);
    if (sampler == nullptr) return std::nullopt;
    const auto run = std::make_shared<SampledRun>();
    if (is_wanted && submission.watch() != nullptr) {
        run->lease = sampler->worker->start();
        run->ticket = std::make_shared<sampling::Ticket>(sampler->session, submission);
    }
    const Marker marker{.callback = place, .worker = sampler->worker, .run = run.get()};
    return SampledKernel{run, std::bit_cast<Packet>(marker)};
}

void settle_samples() { perform_on_all(Task::settle); }

void end_sampling() { perform_on_all(Task::end); }

void forget_sampling_in_child() {
    for (Sampler* sampler = samplers; sampler != nullptr; sampler = sampler->next) {
        sampler->worker = new Worker(sampler->session, sampler->layout);
    }
}

}  // namespace warpwave::amd

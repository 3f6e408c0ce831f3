#include "backends/opencl/sampling.hpp"

#include <algorithm>

#include "backends/opencl/backend.hpp"
#include "backends/opencl/cpu_source.hpp"
#include "backends/opencl/sampled_pool.hpp"
#include "backends/opencl/stragglers.hpp"
#include "base/process.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::opencl {
namespace {

using sampling::Refusal;
using sampling::Session;

struct PlatformPool {
    cl_platform_id platform;
    SampledPool pool;
    PlatformPool* older;
};

// It only grows, and under the lock of the devices.
constinit std::atomic<PlatformPool*> newest_pool{nullptr};

void for_each_pool(const auto& act) {
    for (PlatformPool* each = newest_pool; each != nullptr; each = each->older) act(each->pool);
}

SampledPool& pool_of(cl_device_id device, CpuSource& source) {
    auto* platform = query<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    for (PlatformPool* each = newest_pool; each != nullptr; each = each->older) {
        if (each->platform == platform) return each->pool;
    }
    newest_pool = new PlatformPool{platform, {device, source}, newest_pool};
    return newest_pool.load()->pool;
}

class Sampler final : public sampling::Sampler {
  public:
    explicit Sampler(SampledPool& pool) : pool_(pool) {}

    // Tickets turn the tap on, and the pool's thread turns it off.
    void follow_session() override {}

    void flush() override { pool_.deliver(runtime::stall_ns()); }

  private:
    SampledPool& pool_;
};

class Source final : public sampling::Source {
  public:
    Source(AgentId agent, SampledPool* pool) : agent_(agent), pool_(pool) {}

    std::vector<sampling::Configuration> configurations() override {
        if (pool_ == nullptr) {
            refuse(Refusal::Cause::no_counters,
                   "it may run kernels on the program's own threads. Use PoCL's usual CPU driver, "
                   "which it chooses when POCL_DEVICES is not set");
        }
        if (!layer_is_started && runtime::expects_tools()) {
            refuse(Refusal::Cause::no_counters,
                   "the OpenCL loader has no layers. Use ocl-icd 2.3 or later, or warpwave --tool");
        }
        const auto without_perf = why_not_perf();
        if (const auto without_timers = without_perf ? why_not_timers() : std::nullopt) {
            refuse(Refusal::Cause::forbidden,
                   *without_perf + ", and " + *without_timers +
                       ". Run `sysctl kernel.perf_event_paranoid=2`, or grant CAP_PERFMON");
        }
        return {{.method = records::SamplingMethod::host_trap,
                 .unit = records::SamplingUnit::microseconds,
                 .min_interval = 50,
                 .usual_interval = 1000,
                 .max_interval = 1'000'000}};
    }

    std::unique_ptr<sampling::Sampler> open(Session& session) override {
        [[maybe_unused]] static const bool once = (Images::prepare_for_forks(), true);
        auto sampler = std::make_unique<Sampler>(*pool_);
        pool_->add_session(session);
        return sampler;
    }

  private:
    [[noreturn]] void refuse(Refusal::Cause cause, const std::string& reason) const {
        throw Refusal(cause, runtime::name_of_agent(agent_) + " has no PC sampling: " + reason);
    }

    const AgentId agent_;
    SampledPool* const pool_;
};

std::vector<SampledLaunch::Kernel> kernels_in(const Contents& contents) {
    if (const Node* node = std::get_if<Node>(&contents)) return {{node->name, node->code}};
    std::vector<SampledLaunch::Kernel> kernels;
    for (const Node& node : *std::get<Batch>(contents)) {
        const auto is_same = [&](const auto& known) {
            return known.name == node.name && known.code == node.code;
        };
        if (std::ranges::none_of(kernels, is_same)) kernels.push_back({node.name, node.code});
    }
    return kernels;
}

// With its cache off, PoCL deletes a program's files as its last command ends.
OwnedProgram keep_files_of(cl_kernel kernel) {
    static const bool may_delete = !environment_variable("POCL_KERNEL_CACHE").empty();
    if (!may_delete || kernel == nullptr) return nullptr;
    auto* program = query<cl_program>(next.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    const bool is_kept = program != nullptr && next.clRetainProgram(program) == CL_SUCCESS;
    return OwnedProgram(is_kept ? program : nullptr);
}

}  // namespace

SampledPool* add_sampling_source(AgentId agent, cl_device_id device, CpuSource& source) {
    SampledPool* const pool = source.has_own_workers() ? &pool_of(device, source) : nullptr;
    sampling::add_source(agent, *new Source(agent, pool));
    return pool;
}

void prepare_sampling(const Queue& queue) {
    SampledPool* const pool = queue.sampled_pool();
    if (pool == nullptr) return;
    pool->note_queue(queue);
    if (Session::on(queue.agent()) != nullptr && pool->is_sampled()) pool->prepare();
}

std::shared_ptr<SampledCommand> SampledCommand::begin(const runtime::Submission& submission,
                                                      const Queue& queue, const Contents& contents,
                                                      cl_kernel kernel) noexcept {
    SampledPool* const pool = queue.sampled_pool();
    if (pool == nullptr) return nullptr;
    auto ticket = Session::admit(submission, queue.agent());
    if (!pool->is_sampled()) return nullptr;

    std::shared_ptr<SampledCommand> command;
    runtime::guarded([&] {
        auto launch = std::make_shared<SampledLaunch>();
        launch->kernels = kernels_in(contents);
        launch->is_batch = std::holds_alternative<Batch>(contents);
        launch->in_order_queue = queue.is_in_order() ? queue.id() : QueueId::none;
        launch->submitted_ns = submission.submitted_ns();
        if (ticket != nullptr) launch->session = Session::on(queue.agent());
        launch->ticket = std::move(ticket);
        command = std::make_shared<SampledCommand>(*pool, std::move(launch), kernel);
    });
    return command;
}

SampledCommand::SampledCommand(SampledPool& pool, std::shared_ptr<SampledLaunch> launch,
                               cl_kernel kernel)
    : pool_(pool), launch_(std::move(launch)), program_(keep_files_of(kernel)) {
    pool_.begin(*launch_);
    began_ns_ = launch_->not_before_ns;
}

SampledCommand::~SampledCommand() {
    if (!is_concluded_) pool_.conclude(launch_, std::nullopt);
    end_submission();
    if (runtime_may_be_gone()) std::ignore = program_.release();
}

void SampledCommand::give_up_samples() { launch_->ticket.reset(); }

void SampledCommand::end_submission() {
    if (const auto began_ns = std::exchange(began_ns_, std::nullopt)) {
        pool_.end_submission(*began_ns);
    }
}

std::int64_t SampledCommand::clock_offset_ns() const { return launch_->clock_offset_ns(); }

void SampledCommand::set_times(const records::DeviceWork& times, std::int64_t offset_ns) {
    launch_->offset_ns = offset_ns;
    raw_ns_.emplace(times.start_ns - offset_ns, times.end_ns - offset_ns);
}

void SampledCommand::conclude(std::uint64_t noticed_ns) {
    launch_->noticed_ns = noticed_ns;
    is_concluded_ = true;
    runtime::guarded([&] { pool_.conclude(launch_, raw_ns_); });
}

void deliver_samples_after_wait() {
    if (Session::is_expected()) for_each_pool([](SampledPool& pool) { pool.deliver_if_cheap(); });
}

void flush_samples() {
    for_each_pool([](SampledPool& pool) { pool.deliver(runtime::stall_ns()); });
}

void finish_sampling() {
    flush_samples();
    for_each_pool([](SampledPool& pool) { pool.warn_if_too_short(); });
}

void forget_samples_in_child() {
    for_each_pool([](SampledPool& pool) { pool.forget_in_child(); });
}

}  // namespace warpwave::opencl

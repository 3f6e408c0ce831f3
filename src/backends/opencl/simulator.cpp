#include "backends/opencl/simulator.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <list>

#include "backends/opencl/backend.hpp"
#include "backends/opencl/simulator_calls.hpp"
#include "backends/opencl/simulator_counters.hpp"
#include "base/clock.hpp"
#include "base/immortal.hpp"
#include "runtime/runtime.hpp"
#include "runtime/stored_code.hpp"
#include "runtime/tools.hpp"

namespace warpwave::opencl {
namespace {

using counters::Job;
using counters::Refusal;
using simulation::Totals;

// A kernel with a job, from its enqueue until it runs.
struct Pending {
    std::weak_ptr<Job> job;
    cl_event event;  // lives as long as the job
    AgentId agent;
    std::weak_ptr<const LoadedCode> code;  // likewise, if there are probes
};

struct Runs {
    std::mutex mutex;
    std::list<Pending> pending;
    std::size_t meter_count = 0;
    Totals totals;  // of the runs that were followed
};

Runs& runs() { return immortal<Runs>(); }

std::atomic<simulation::Plugin*> plugin{nullptr};
std::atomic<bool> may_lack_plugin{false};  // some context

[[noreturn]] void refuse(const std::string& reason) {
    throw Refusal(Refusal::Cause::no_counters, "Oclgrind cannot be counted or traced: " + reason);
}

// Loading a second Oclgrind beside the program's would bring a second LLVM, which aborts.
void require_known_oclgrind() {
    const std::string library = OCLGRIND_SONAME;
    if (library.empty()) {
        refuse(
            "this warpwave was built without its headers. Install liboclgrind-dev and the "
            "headers of its LLVM (tools/install-packages test), and build again");
    }
    if (dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) return;
    dlerror();
    refuse("our plug-in was built for " + library +
           ", and the program uses another. Build warpwave again with that one's headers");
}

void load_plugin() {
    if (!layer_is_started && runtime::expects_tools()) {
        refuse("the OpenCL loader has no layers; use ocl-icd 2.3 or later, or warpwave --tool");
    }
    if (plugin != nullptr) return;
    const ErrnoGuard errno_guard;
    require_known_oclgrind();
    const std::string path = runtime::library_folder() + "/" + simulation::plugin_module;
    void* const library = dlopen(path.c_str(), RTLD_NOW);
    void* const entry = library != nullptr ? dlsym(library, "warpwave_oclgrind_plugin") : nullptr;
    if (entry == nullptr) {
        refuse(std::string("our plug-in does not load (") + dlerror() +
               "). Keep the files of lib/warpwave together");
    }
    plugin = reinterpret_cast<decltype(&warpwave_oclgrind_plugin)>(entry)();
    if (plugin == nullptr) throw std::bad_alloc();
    may_lack_plugin = true;
}

CodeObjectId object_of(const Pending& pending) {
    const auto code = pending.code.lock();
    if (code == nullptr) return CodeObjectId::none;
    const auto is_on_agent = [&](const auto& object) { return object->agent == pending.agent; };
    const auto found = std::ranges::find_if(code->objects, is_on_agent);
    return found != code->objects.end() ? (*found)->id : CodeObjectId::none;
}

runtime::StoredCode describe(const Pending& pending, const simulation::Code& listing) {
    const CodeObjectId id = object_of(pending);
    const std::string name = "OpenCL program " + std::to_string(number(id));
    runtime::StoredCode stored{.code = {id, pending.agent, records::Code::Format::listed, name},
                               .instructions = listing.instructions(id)};
    if (const auto code = pending.code.lock(); code != nullptr && !code->source.empty()) {
        stored.sources.push_back({simulation::Code::source_name, code->source});
    }
    return stored;
}

// Without a job, it is for the meters alone.
class Order final : public simulation::Order {
  public:
    Order() = default;
    Order(const Pending& pending, std::shared_ptr<Job> job)
        : job_(std::move(job)), pending_(pending) {
        dispatch = job_->dispatch();
        object = object_of(pending);
        trace_bytes = job_->trace_bytes();
    }
    Order(const Order&) = delete;
    Order& operator=(const Order&) = delete;

    ~Order() override {
        if (job_ == nullptr) return;
        runtime::guarded([this] {
            if (!has_reported_) job_->fail("memory ran out; give a thread trace a smaller buffer");
        });
        job_->on_end();
    }

    void on_end(simulation::Results results, const simulation::Code& code) noexcept override {
        {
            const std::lock_guard lock(runs().mutex);
            runs().totals.add(results.totals);
        }
        if (job_ != nullptr) runtime::guarded([&] { report(std::move(results), code); });
    }

  private:
    void report(simulation::Results results, const simulation::Code& code) {
        if (const auto& program = job_->program()) {
            job_->set_reading(reading_of(program->events, results.totals));
        }
        if (job_->has_probes()) {
            runtime::store_code(object, [&] { return describe(pending_, code); });
            job_->set_findings({std::move(results.trace), counts_of(results.executions)});
        }
        has_reported_ = true;
    }

    std::vector<records::InstructionCount> counts_of(std::span<const std::uint64_t> all) const {
        std::vector<records::InstructionCount> counts;
        if (!job_->wants_instruction_counts()) return counts;
        for (std::size_t offset = 0; offset < all.size(); ++offset) {
            if (all[offset] == 0) continue;
            counts.push_back({.object = object,
                              .offset = offset,
                              .executions = all[offset],
                              .thread_executions = all[offset]});
        }
        return counts;
    }

    std::shared_ptr<Job> job_;
    Pending pending_{};
    bool has_reported_ = false;
};

class Meter final : public counters::Meter {
  public:
    explicit Meter(std::shared_ptr<const counters::Program> program)
        : program_(std::move(program)), start_(totals_so_far()) {
        const std::lock_guard lock(runs().mutex);
        ++runs().meter_count;
    }
    Meter(const Meter&) = delete;
    Meter& operator=(const Meter&) = delete;

    ~Meter() override {
        const std::lock_guard lock(runs().mutex);
        --runs().meter_count;
    }

    counters::Reading read() override {
        counters::Reading reading = totals_so_far();
        std::ranges::transform(reading, start_, reading.begin(), std::minus());
        return reading;
    }

  private:
    counters::Reading totals_so_far() const {
        const std::lock_guard lock(runs().mutex);
        return reading_of(program_->events, runs().totals);
    }

    const std::shared_ptr<const counters::Program> program_;
    const counters::Reading start_;
};

// The mutex must be held. It drops those whose command has failed.
std::list<Pending>::iterator find_running() {
    std::list<Pending>& pending = runs().pending;
    auto each = pending.begin();
    while (each != pending.end()) {
        const bool is_gone = each->job.expired();
        if (!is_gone && status_of(each->event) == CL_RUNNING) break;
        each = is_gone ? pending.erase(each) : std::next(each);
    }
    return each;
}

class Simulator final : public counters::Source, public counters::Prober, public simulation::Host {
  public:
    std::vector<counters::NativeCounter> native_counters(counters::Use use) override {
        load_plugin();
        if (use == counters::Use::stream) return {};
        return simulated_counters();
    }
    std::optional<counters::NativeCounter> find_unlisted(const std::string& /*name*/) override {
        return std::nullopt;
    }
    std::vector<counters::DefinitionText> definitions() override {
        return {portable_simulated_counters()};
    }
    bool counts_blocks(counters::Use /*use*/) override { return false; }
    counters::Shape shape_of(const counters::Event& /*event*/) override {
        return counters::single_value();
    }
    std::unique_ptr<const counters::Setup> compile(std::span<const counters::Event> events,
                                                   counters::Use /*use*/) override {
        load_plugin();
        reading_of(events, {});
        return std::make_unique<counters::Setup>();
    }
    std::unique_ptr<counters::Meter> open_meter(
        std::shared_ptr<const counters::Program> program) override {
        return std::make_unique<Meter>(std::move(program));
    }
    std::optional<counters::Intervals> stream_intervals() override { return std::nullopt; }
    std::unique_ptr<counters::Stream> open_stream(
        std::shared_ptr<const counters::Program> /*program*/,
        std::uint64_t /*interval_ns*/) override {
        throw Refusal(Refusal::Cause::no_counters,
                      "Oclgrind has no clock to sample counters by; count each kernel (--pmc)");
    }

    bool offers(counters::Probe /*probe*/) const override { return true; }
    void prepare(counters::Probe /*probe*/) override { load_plugin(); }

    bool wants_trace() noexcept override {
        std::shared_ptr<Job> job;  // to be let go with no lock held
        const std::lock_guard lock(runs().mutex);
        if (const auto found = find_running(); found != runs().pending.end()) {
            job = found->job.lock();
        }
        return job != nullptr && job->trace_bytes() > 0;
    }

    // One clFinish may run many kernels, whose traces must not pile up.
    std::unique_ptr<simulation::Order> take_order() noexcept override {
        std::unique_ptr<simulation::Order> order;
        runtime::guarded([&] {
            collect_simulated(Queue::Effort::opportunistic);
            std::shared_ptr<Job> job;
            const std::lock_guard lock(runs().mutex);
            const auto found = find_running();
            if (found != runs().pending.end()) job = found->job.lock();
            if (job != nullptr) {
                order = std::make_unique<Order>(*found, job);
                runs().pending.erase(found);
            } else if (runs().meter_count > 0) {
                order = std::make_unique<Order>();
            }
        });
        return order;
    }
};

void expect(const LaunchCall& call, AgentId agent, const std::shared_ptr<Job>& job,
            cl_event event) {
    if (job->program() == nullptr && !job->has_probes()) return;
    if (call.kernel == nullptr) return job->fail("they are native kernels, which Oclgrind calls");
    attach_plugin();
    auto* program = query<cl_program>(next.clGetKernelInfo, call.kernel, CL_KERNEL_PROGRAM);
    const auto code = load_code(program);
    const std::lock_guard lock(runs().mutex);
    runs().pending.push_back({job, event, agent, code});
}

}  // namespace

bool is_oclgrind(cl_device_id device) {
    auto* platform = query<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    return query_text(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME) == "Oclgrind";
}

void add_simulator(AgentId agent) {
    counters::add_source(agent, immortal<Simulator>());
    counters::add_prober(agent, immortal<Simulator>());
}

Run start_simulated_run(const LaunchCall& call, Queue& queue, const std::shared_ptr<Job>& job) {
    Run run;
    cl_event event = nullptr;
    run.before_call_ns = boottime_ns();
    run.status = call.enqueue(call.wait_list, &event);
    run.after_call_ns = boottime_ns();
    if (run.status == CL_SUCCESS) run.event.reset(event);
    if (job == nullptr) return run;
    runtime::guarded(
        [&] { run.event != nullptr ? expect(call, queue.agent(), job, event) : job->cancel(); });
    return run;
}

void note_new_context(cl_context context) noexcept {
    if (simulation::Plugin* const loaded = plugin) loaded->forget(context);
}

void note_new_simulated_queue() noexcept { may_lack_plugin = true; }

void attach_plugin() noexcept {
    simulation::Plugin* const loaded = plugin;
    if (loaded == nullptr || !may_lack_plugin.exchange(false)) return;
    runtime::guarded([loaded] {
        for (const auto& queue : all_queues()) {
            if (!queue->is_simulated() || queue->is_released()) continue;
            loaded->attach(queue->context(), immortal<Simulator>());
        }
    });
}

// Its meters stay open, as far as the child knows.
void forget_simulated_runs_in_child() {
    std::construct_at(&runs().mutex);
    std::construct_at(&runs().pending);
}

}  // namespace warpwave::opencl

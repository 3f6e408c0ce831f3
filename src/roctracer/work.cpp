#include "roctracer/work.hpp"

#include <pthread.h>
#include <roctracer/roctracer_hip.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_set>

#include "base/immortal.hpp"
#include "roctracer/calls.hpp"
#include "roctracer/switches.hpp"
#include "runtime/code_objects.hpp"
#include "runtime/context.hpp"
#include "runtime/definitions.hpp"
#include "runtime/quiet_observer.hpp"
#include "runtime/runtime.hpp"
#include "runtime/thread_state.hpp"
#include "runtime/tools.hpp"
#include "runtime/watch.hpp"

namespace warpwave::roctracer {
namespace {

using records::CopyOperation;
using runtime::ObservedWork;
using runtime::Topic;

// What ids stand for. No other lock is taken under its mutex.
class Directory {
  public:
    // Records may be read long after their code object is unloaded, so names are kept for good.
    void add_names(const runtime::CodeObject& object) {
        const std::lock_guard lock(mutex);
        for (const runtime::Symbol& symbol : object.symbols) {
            std::string_view name = symbol.name;
            if (name.ends_with(".kd")) name.remove_suffix(3);
            names_.resize(std::max<std::size_t>(names_.size(), number(symbol.id) + 1), "");
            names_[number(symbol.id)] = texts_.emplace(name).first->c_str();
        }
    }

    const char* name_of(SymbolId symbol) {
        const std::lock_guard lock(mutex);
        return number(symbol) < names_.size() ? names_[number(symbol)] : "";
    }

    // Nothing for another vendor's device.
    std::optional<int> node_of(AgentId id) {
        std::unique_lock lock(mutex);
        if (const auto known = nodes_.find(id); known != nodes_.end()) return known->second;
        lock.unlock();
        std::optional<int> node;
        for (const records::Agent& agent : runtime::defined_agents()) {
            if (agent.id == id && agent.kfd) node = static_cast<int>(agent.kfd->hsa_node);
        }
        lock.lock();
        return nodes_[id] = node;
    }

    std::mutex mutex;

  private:
    std::unordered_set<std::string> texts_;
    std::vector<const char*> names_;  // by symbol
    std::map<AgentId, std::optional<int>> nodes_;
};

Directory& directory() { return immortal<Directory>(); }

// A record that lacks only what is known at the end, and the pool that it is for.
struct Draft {
    activity_record_t record{};
    Pool* pool = nullptr;
};

struct Drafts {
    Draft hip;
    Draft hsa;
};

Kind kind_of(CopyOperation direction) {
    if (direction == CopyOperation::host_to_device) return Kind::host_to_device;
    return direction == CopyOperation::device_to_host ? Kind::device_to_host
                                                      : Kind::device_to_device;
}

// Nothing for the work of another runtime.
std::optional<activity_record_t> hsa_record(const runtime::Description& what) {
    activity_record_t record{ACTIVITY_DOMAIN_HSA_OPS};
    AgentId agent{};
    if (const auto* kernel = std::get_if<records::KernelDispatch>(&what.event)) {
        agent = kernel->agent;
        record.op = HIP_OP_ID_DISPATCH;
        record.kernel_name = directory().name_of(what.symbol);
    } else {
        const auto& copy = std::get<records::MemoryCopy>(what.event);
        agent = copy.source != AgentId::host ? copy.source : copy.destination;
        record.op = HIP_OP_ID_COPY;
        record.bytes = copy.size_bytes;
    }
    const std::optional<int> node = directory().node_of(agent);
    if (!node) return std::nullopt;
    record.device_id = *node;
    record.queue_id = number(what.queue);
    return record;
}

// HIP reports its own copy and fill kernels as what they do. If a call needs several, the first
// is given all of the bytes.
activity_record_t hip_record(const ObservedWork& work, activity_record_t record) {
    Transfer unknown;
    const bool is_in_its_call = work.origin.thread == runtime::current_thread();
    Transfer& asked = is_in_its_call ? open_hip_call.unreported : unknown;

    Kind kind = Kind::kernel;
    if (const auto* copy = std::get_if<records::MemoryCopy>(&work.what.event)) {
        kind = kind_of(copy->operation);
        asked.bytes -= std::min(asked.bytes, record.bytes);
    } else if (const std::string_view name = record.kernel_name;
               name.starts_with("__amd_rocclr_fill") || name.starts_with("__amd_rocclr_copy")) {
        const bool is_fill = name.starts_with("__amd_rocclr_fill");
        const bool was_asked = asked.kind != Kind::none && is_fill == (asked.kind == Kind::fill);
        kind = was_asked ? asked.kind : is_fill ? Kind::fill : Kind::device_to_device;
        record.op = HIP_OP_ID_COPY;
        record.bytes = was_asked ? std::exchange(asked.bytes, 0) : 0;
    }
    record.domain = ACTIVITY_DOMAIN_HIP_OPS;
    record.kind = number(kind);
    return record;
}

// Where records go at one moment. It is never changed or freed.
struct Pools {
    std::array<Pool*, 2> hip{};  // by operation
    std::array<Pool*, 2> hsa{};

    bool operator==(const Pools&) const = default;
};
constexpr Pools no_pools;
std::atomic<const Pools*> current_pools{&no_pools};

// Runs under the lock of the switches.
const Pools& update_pools() {
    const auto pool_of = [](activity_domain_t domain, std::uint32_t op) {
        const Setting* const setting = setting_of(domain, op);
        return setting != nullptr ? setting->pool : nullptr;
    };
    Pools pools;
    for (const std::uint32_t op : {HIP_OP_ID_DISPATCH, HIP_OP_ID_COPY}) {
        pools.hip[op] = pool_of(ACTIVITY_DOMAIN_HIP_OPS, op);
        pools.hsa[op] = pool_of(ACTIVITY_DOMAIN_HSA_OPS, op);
    }
    auto& known = immortal<std::deque<Pools>>();
    const auto found = std::ranges::find(known, pools);
    current_pools = found != known.end() ? &*found : &known.emplace_back(pools);
    return *current_pools;
}

void deliver(Drafts& drafts, const ObservedWork& work) {
    const records::DeviceWork& done = std::visit(
        [](const auto& event) -> auto& { return event.work; }, work.what.event);
    drafts.hsa.record.correlation_id = number(work.origin.correlation);
    drafts.hip.record.correlation_id = number(done.correlation);  // never that of an HSA call
    drafts.hip.record.queue_id = number(done.stream);
    for (auto [record, pool] : {drafts.hip, drafts.hsa}) {
        record.begin_ns = done.start_ns;
        record.end_ns = done.end_ns;
        if (pool != nullptr) pool->add({&record, 1});
    }
}

// A note's user data owns the drafts of announced work, which completes exactly once.
class WorkObserver final : public runtime::QuietObserver {
  public:
    void on_load(const runtime::CodeObject& object, std::uint64_t* /*data*/) noexcept override {
        if (object.placement) runtime::guarded([&] { directory().add_names(object); });
    }

    // A kernel that is announced later than its launch has this in its note.
    std::uint64_t external_id(ThreadId /*thread*/) noexcept override {
        return std::bit_cast<std::uint64_t>(current_pools.load());
    }

    void on_submit(const ObservedWork& work, runtime::Note& note) noexcept override {
        if (work.course != ObservedWork::Course::announced) return;
        runtime::guarded([&] {
            const std::optional<activity_record_t> record = hsa_record(work.what);
            if (!record) return;
            const Pools& pools =
                note.is_settled ? *std::bit_cast<const Pools*>(note.external_id) : *current_pools;
            const activity_record_t for_hip = hip_record(work, *record);
            const Drafts drafts{{for_hip, pools.hip[for_hip.op]}, {*record, pools.hsa[record->op]}};
            note.user_data =
                std::bit_cast<std::uint64_t>(std::make_unique<Drafts>(drafts).release());
        });
    }

    void on_complete(const ObservedWork& work, const runtime::Note& note) noexcept override {
        if (work.course == ObservedWork::Course::unannounced) return;
        const std::unique_ptr<Drafts> drafts(std::bit_cast<Drafts*>(note.user_data));
        if (drafts == nullptr || work.course == ObservedWork::Course::abandoned) return;
        runtime::guarded([&] { deliver(*drafts, work); });
    }
};

struct Listener {
    WorkObserver observer;
    runtime::Context code_objects{observer};
    runtime::Context kernels{observer};
    runtime::Context copies{observer};
};

}  // namespace

void observe_work() {
    const auto unlock = [] { directory().mutex.unlock(); };
    pthread_atfork([] { directory().mutex.lock(); }, unlock, unlock);
    Listener& listener = immortal<Listener>();
    // Though stopped, this has the back end intercept the queues that are made from now on.
    listener.kernels.subscribe(Topic::kernels);
    listener.copies.subscribe(Topic::copies);
    listener.code_objects.subscribe(Topic::code_objects);
    listener.code_objects.start();
    runtime::report_earlier_loads(listener.observer);
}

void follow_work_settings() {
    const auto& [hip, hsa] = update_pools();
    const bool wants_copies = hip[HIP_OP_ID_COPY] != nullptr || hsa[HIP_OP_ID_COPY] != nullptr;
    const bool wants_kernels = hip[HIP_OP_ID_COPY] != nullptr ||
                               hip[HIP_OP_ID_DISPATCH] != nullptr ||
                               hsa[HIP_OP_ID_DISPATCH] != nullptr;
    Listener& listener = immortal<Listener>();
    wants_copies ? listener.copies.start() : listener.copies.stop();
    wants_kernels ? listener.kernels.start() : listener.kernels.stop();
}

void collect_work() {
    for (runtime::Backend* backend : runtime::backends()) backend->collect();
}

void collect_work_at_exit() {
    if (runtime::Watch::count() == 0) return;
    for (runtime::Backend* backend : runtime::backends()) backend->await_work(true);
}

}  // namespace warpwave::roctracer

#include "backends/oclgrind/plugin.hpp"

#include <oclgrind/Context.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>

#include "backends/oclgrind/run.hpp"
#include "base/immortal.hpp"

namespace warpwave::simulation {
namespace {

using oclgrind::KernelInvocation;
using oclgrind::Memory;
using oclgrind::WorkGroup;
using oclgrind::WorkItem;
using trace::Operation;

static_assert(number(trace::Space::private_memory) == oclgrind::AddrSpacePrivate &&
              number(trace::Space::global) == oclgrind::AddrSpaceGlobal &&
              number(trace::Space::local) == oclgrind::AddrSpaceLocal);

// Null unless this thread works on a run that is followed.
constinit thread_local Run::Worker* worker = nullptr;

void tell_worker(const auto& tell) {
    Run::Worker* const own = worker;
    if (own == nullptr) return;
    try {
        tell(*own);
    } catch (const std::exception&) {
        own->fail();
        worker = nullptr;
    }
}

trace::Access access_of(Operation operation, const Memory* memory, size_t address, size_t size) {
    return {operation, static_cast<trace::Space>(memory->getAddressSpace()), address, size};
}

void on_item_access(Operation operation, const Memory* memory, size_t address, size_t size) {
    tell_worker([&](auto& own) { own.on_access(access_of(operation, memory, address, size)); });
}

void on_group_access(Operation operation, const Memory* memory, size_t address, size_t size) {
    tell_worker(
        [&](auto& own) { own.on_group_access(access_of(operation, memory, address, size)); });
}

// Gets the events of one context, which runs one kernel at a time.
class Observer final : public oclgrind::Plugin {
  public:
    Observer(const oclgrind::Context* context, Host& host) : Plugin(context), host_(host) {}

    // Oclgrind asks before each kernel.
    bool isThreadSafe() const override { return !host_.wants_trace(); }

    void kernelBegin(const KernelInvocation* invocation) override {
        try {
            if (auto order = host_.take_order()) run_.emplace(*invocation, std::move(order));
        } catch (const std::exception&) {
            // The order has reported it.
        }
    }

    void kernelEnd(const KernelInvocation* /*invocation*/) override {
        try {
            if (run_) run_->end();
        } catch (const std::exception&) {
            // The order will report it.
        }
        run_.reset();
        worker = nullptr;
    }

    void workGroupBegin(const WorkGroup* /*group*/) override {
        if (!run_) return;
        try {
            worker = &run_->this_worker();
            worker->on_group_begin();
        } catch (const std::exception&) {
            run_->fail();
        }
    }

    void workItemBegin(const WorkItem* /*item*/) override {
        tell_worker([](auto& own) { own.on_item_begin(); });
    }

    void instructionExecuted(const WorkItem* item, const llvm::Instruction* instruction,
                             const oclgrind::TypedValue& /*result*/) override {
        tell_worker([&](auto& own) { own.on_instruction(*item, instruction); });
    }

    void memoryLoad(const Memory* memory, const WorkItem* /*item*/, size_t address,
                    size_t size) override {
        on_item_access(Operation::load, memory, address, size);
    }

    void memoryStore(const Memory* memory, const WorkItem* /*item*/, size_t address, size_t size,
                     const uint8_t* /*data*/) override {
        on_item_access(Operation::store, memory, address, size);
    }

    // Every atomic operation begins with this.
    void memoryAtomicLoad(const Memory* memory, const WorkItem* /*item*/, oclgrind::AtomicOp /*op*/,
                          size_t address, size_t size) override {
        on_item_access(Operation::atomic, memory, address, size);
    }

    void memoryLoad(const Memory* memory, const WorkGroup* /*group*/, size_t address,
                    size_t size) override {
        on_group_access(Operation::load, memory, address, size);
    }

    void memoryStore(const Memory* memory, const WorkGroup* /*group*/, size_t address, size_t size,
                     const uint8_t* /*data*/) override {
        on_group_access(Operation::store, memory, address, size);
    }

  private:
    Host& host_;
    std::optional<Run> run_;
};

// How a cl_context of Oclgrind's begins. The official way in, OCLGRIND_PLUGINS, is read only as a
// context is made, so it would have to be set before anybody knows whether we are needed.
struct ContextHandle {
    void* dispatch_table;
    oclgrind::Context* context;
};

class Observers final : public Plugin {
  public:
    void attach(void* context, Host& host) noexcept override {
        oclgrind::Context* const inner = static_cast<ContextHandle*>(context)->context;
        const std::lock_guard lock(mutex_);
        try {
            const auto [entry, is_new] = by_context_.try_emplace(context, inner, host);
            if (is_new) inner->registerPlugin(&entry->second);
        } catch (const std::bad_alloc&) {
            by_context_.erase(context);  // its kernels are reported as not followed
        }
    }

    void forget(void* context) noexcept override {
        const std::lock_guard lock(mutex_);
        by_context_.erase(context);
    }

  private:
    std::mutex mutex_;
    std::map<void*, Observer> by_context_;
};

}  // namespace
}  // namespace warpwave::simulation

warpwave::simulation::Plugin* warpwave_oclgrind_plugin() {
    try {
        return &warpwave::immortal<warpwave::simulation::Observers>();
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
}

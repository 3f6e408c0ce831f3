#pragma once

#include <cupti.h>

#include <memory>
#include <optional>
#include <string_view>

#include "backends/cuda/functions.hpp"
#include "backends/cuda/module_unload.hpp"
#include "backends/cuda/passage.hpp"
#include "backends/cuda/pc_sampler.hpp"
#include "runtime/allocation.hpp"

namespace warpwave::cuda {

struct DriverFunction {
    std::uint16_t id = 0;
    Role role = Role::none;
    bool allocates = false;   // or frees
    bool ends_batch = false;  // launches decide for themselves
    bool exposes_memory = false;

    // Whether its calls need a DriverCall.
    bool is_followed() const { return role != Role::none || allocates || ends_batch; }
};

DriverFunction driver_function(std::uint16_t id, std::string_view name);

// The work, memory and modules behind one call of the driver's, from its ENTER callback to its
// EXIT.
class DriverCall {
  public:
    explicit DriverCall(DriverFunction function) : function_(function) {}

    void enter(const CUpti_CallbackData& data);
    void leave(const CUpti_CallbackData& data);

  private:
    std::optional<runtime::Description> describe(const CUpti_CallbackData& data) const;
    void submit(const CUpti_CallbackData& data);

    const DriverFunction function_;
    bool has_submission_ = false;
    std::optional<BatchBreak> batch_break_;
    std::shared_ptr<OwnRecord> own_record_;  // must outlast the enqueuing
    std::unique_ptr<runtime::Enqueuing> enqueuing_;
    std::unique_ptr<Passage> passage_;
    PcSampler::Entry sampling_;
    std::optional<counters::NoReplay> no_replay_;
    std::optional<ModuleUnload> unload_;
    std::optional<runtime::Allocation> allocation_;
};

}  // namespace warpwave::cuda

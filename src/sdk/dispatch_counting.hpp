#pragma once

#include <rocprofiler-sdk/experimental/spm.h>

#include "sdk/buffer.hpp"
#include "services/counting/client.hpp"

namespace warpwave::sdk {

class ToolContext;

// A context's dispatch counting or, as Kind::streaming, its SPM for dispatches.
class DispatchCounting final : public counters::Client {
  public:
    // Results go to the buffer, or else to the callback that suits the kind.
    struct Subscriber {
        rocprofiler_dispatch_counting_service_cb_t choose;
        void* choose_data;
        Buffer* buffer = nullptr;
        rocprofiler_dispatch_counting_record_cb_t on_values = nullptr;
        rocprofiler_spm_dispatch_counting_record_cb_t on_batch = nullptr;
        void* data = nullptr;
    };

    DispatchCounting(Kind kind, ToolContext& context);

    // One thread at a time, while others may be choosing.
    void add(const Subscriber& subscriber);

    std::vector<counters::Request> choose(const counters::Dispatch& dispatch) override;

  private:
    struct Link {
        Subscriber subscriber;
        std::atomic<const Link*> next{nullptr};
    };

    sdk::Client& tool_;
    std::atomic<const Link*> first_{nullptr};
    std::atomic<const Link*>* end_ = &first_;
};

}  // namespace warpwave::sdk

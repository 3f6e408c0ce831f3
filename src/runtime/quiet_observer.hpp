#pragma once

#include "runtime/observer.hpp"

namespace warpwave::runtime {

// Ignores all that a derived class does not override.
class QuietObserver : public Observer {
  public:
    void on_enter(const ObservedCall&, Note&) noexcept override {}
    void on_entered(ThreadId, Note&) noexcept override {}
    void on_exit(const ObservedCall&, Note&) noexcept override {}

    bool only_records(records::Api) const override { return false; }
    std::uint64_t external_id(ThreadId) noexcept override { return 0; }
    void on_call(const records::ApiCall&, std::uint64_t, std::uint64_t, bool) noexcept override {}

    void on_submit(const ObservedWork&, Note&) noexcept override {}
    void on_enter(const ObservedWork&, Note&) noexcept override {}
    void on_enqueued(const ObservedWork&, Note&) noexcept override {}
    void on_complete(const ObservedWork&, const Note&) noexcept override {}

    void on_enter(const ObservedAllocation&, Note&) noexcept override {}
    void on_exit(const ObservedAllocation&, Note&) noexcept override {}
    void on_enter(const ObservedScratch&, Note&) noexcept override {}
    void on_exit(const ObservedScratch&, Note&) noexcept override {}

    void on_stream(const ObservedStream&, Note&) noexcept override {}
    void on_retire(CorrelationId, bool) noexcept override {}
    void on_load(const CodeObject&, std::uint64_t*) noexcept override {}
    void on_unload(const CodeObject&, std::uint64_t*) noexcept override {}
    void on_runtime(const StartedRuntime&) noexcept override {}
};

}  // namespace warpwave::runtime

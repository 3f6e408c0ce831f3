#pragma once

#include "runtime/observer.hpp"

namespace warpwave::roctracer {

// Ignores all that a derived class does not override.
class QuietObserver : public runtime::Observer {
  public:
    using Note = runtime::Note;

    void on_enter(const runtime::ObservedCall&, Note&) noexcept override {}
    void on_entered(ThreadId, Note&) noexcept override {}
    void on_exit(const runtime::ObservedCall&, Note&) noexcept override {}

    bool only_records(records::Api) const override { return false; }
    std::uint64_t external_id(ThreadId) noexcept override { return 0; }
    void on_call(const records::ApiCall&, std::uint64_t, std::uint64_t, bool) noexcept override {}

    void on_submit(const runtime::ObservedWork&, Note&) noexcept override {}
    void on_enter(const runtime::ObservedWork&, Note&) noexcept override {}
    void on_enqueued(const runtime::ObservedWork&, Note&) noexcept override {}
    void on_complete(const runtime::ObservedWork&, const Note&) noexcept override {}

    void on_enter(const runtime::ObservedAllocation&, Note&) noexcept override {}
    void on_exit(const runtime::ObservedAllocation&, Note&) noexcept override {}
    void on_enter(const runtime::ObservedScratch&, Note&) noexcept override {}
    void on_exit(const runtime::ObservedScratch&, Note&) noexcept override {}

    void on_stream(const runtime::ObservedStream&, Note&) noexcept override {}
    void on_retire(CorrelationId, bool) noexcept override {}
    void on_load(const runtime::CodeObject&, std::uint64_t*) noexcept override {}
    void on_unload(const runtime::CodeObject&, std::uint64_t*) noexcept override {}
    void on_runtime(const runtime::StartedRuntime&) noexcept override {}
};

}  // namespace warpwave::roctracer

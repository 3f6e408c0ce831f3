#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "runtime/context.hpp"

namespace warpwave::testing {

class TemporaryFolder {
  public:
    TemporaryFolder() {
        if (mkdtemp(path_.data()) == nullptr) throw_errno("create", path_);
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() { std::filesystem::remove_all(path_); }

    const std::string& path() const { return path_; }
    std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  private:
    std::string path_ = ::testing::TempDir() + "warpwave-test-XXXXXX";
};

inline auto throws_error_with(const std::string& text) {
    return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(text));
}

// Keeps all that its context is given.
class Listener : public runtime::Subscriber {
  public:
    explicit Listener(std::initializer_list<runtime::Topic> topics) {
        for (const runtime::Topic topic : topics) context.subscribe(topic);
        context.start();
    }

    void on_call(const records::ApiCall& call) noexcept override { calls.push_back(call); }
    void on_dispatch(const records::KernelDispatch& dispatch) noexcept override {
        dispatches.push_back(dispatch);
    }
    void on_copy(const records::MemoryCopy& copy) noexcept override { copies.push_back(copy); }
    void on_scratch(const records::ScratchMemory& /*scratch*/) noexcept override {}
    void on_marker(const records::Marker& /*marker*/) noexcept override {}
    void on_allocation(const records::MemoryAllocation& allocation) noexcept override {
        allocations.push_back(allocation);
    }
    void on_definition(const records::Definition& definition) noexcept override {
        if (const auto* kernel = std::get_if<records::Kernel>(&definition)) {
            kernels[kernel->id] = *kernel;
        }
    }
    void on_submitted(records::EventKind /*kind*/, std::uint32_t count) noexcept override {
        unfinished += count;
    }
    void on_closed(records::EventKind /*kind*/, std::uint32_t count) noexcept override {
        unfinished -= count;
    }
    void on_withdrawn(records::EventKind /*kind*/, std::uint32_t count) noexcept override {
        unfinished -= count;
    }
    void on_loss(const records::Loss& loss) noexcept override { lost += loss.count; }

    std::vector<records::ApiCall> calls;
    std::vector<records::KernelDispatch> dispatches;
    std::vector<records::MemoryCopy> copies;
    std::vector<records::MemoryAllocation> allocations;
    std::map<KernelId, records::Kernel> kernels;
    std::int64_t unfinished = 0;
    std::uint64_t lost = 0;
    runtime::Context context{*this};
};

}  // namespace warpwave::testing

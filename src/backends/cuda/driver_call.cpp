#include "backends/cuda/driver_call.hpp"

#include <utility>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/contexts.hpp"
#include "backends/cuda/launch_names.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {
namespace {

using Expect = LaunchTable::Expect;
using Work = runtime::Submission::Work;

bool concerns_memory(Role role) {
    return role == Role::changes_memory || role == Role::shares_memory;
}

}  // namespace

DriverFunction driver_function(std::uint16_t id, std::string_view name) {
    const Role role = role_of(name);
    const bool may_end_batch = role != Role::launches_kernel && !is_harmless_to_batch(name);
    return {id, role, is_allocation_function(id),
            may_end_batch && runtime::settings().batches_replays, exposes_memory(name)};
}

// What is captured into a graph does not run, and we do not know which streams are capturing.
std::optional<runtime::Description> DriverCall::describe(const CUpti_CallbackData& data) const {
    std::optional<runtime::Description> what;
    if (function_.role == Role::fills) {
        what = {records::MemoryCopy{.operation = records::CopyOperation::memset}};
    } else if (!is_capturing()) {
        runtime::guarded([&] { what = describe_call(function_.id, data); });
    }
    return what;
}

void DriverCall::submit(const CUpti_CallbackData& data) {
    if (!activity_buffers_are_started()) return;
    const Role role = function_.role;
    Work work = Work::nothing;
    Expect expect = Expect::anything;
    if (role == Role::launches_kernel) {
        work = Work::kernel;
        if (!is_capturing()) expect = Expect::one_kernel;
    } else if (role == Role::copies || role == Role::fills) {
        work = Work::copy;
        expect = Expect::any_copies;
    } else if (role == Role::launches_graph) {
        work = {.kernels = 1, .copies = 1};  // the least that is at stake; its nodes are not known
    } else if (role != Role::begins_capture) {
        return;
    }
    runtime::Submission submission(
        work, [&] { return describe(data); }, enqueuing_);
    if (role == Role::launches_kernel && submission.has_recorded_kernel()) {
        submission.name_kernel(KernelId::none, text_of_kernel_name(data.symbolName));
    }
    if (counters::Client::any_exists()) {
        runtime::guarded(
            [&] { passage_ = std::make_unique<Passage>(role, function_.id, data, submission); });
    }
    const bool has_work = role != Role::begins_capture;
    if (has_work) wait_for_buffer_room();
    if (sampling::Session::is_expected() && (work.kernels > 0 || !has_work)) {
        runtime::guarded([&] { sampling_ = PcSampler::enter(data.context, submission); });
    }
    if (passage_ != nullptr) runtime::guarded([&] { own_record_ = passage_->enter(submission); });
    // CUPTI records unwanted work too, which must not pass for work that has no known call.
    if (!has_work || own_record_ != nullptr) return;
    launches().open(data.correlationId, std::move(submission), expect);
    has_submission_ = true;
}

void DriverCall::enter(const CUpti_CallbackData& data) {
    const Role role = function_.role;
    if (function_.ends_batch) batch_break_.emplace();
    if (function_.ends_batch && function_.exposes_memory) {
        forbid_batches("the program lets other devices reach its memory");
    }
    // A module that is loaded in their place during a batch would get the old values.
    if (function_.ends_batch && role == Role::unloads_module && knows_module_variables()) {
        forbid_batches("the program has unloaded a module");
    }
    if (function_.allocates) begin_allocation(allocation_, function_.id, data);
    if (role == Role::loads_module) begin_loading_module();
    if (role == Role::unloads_module) runtime::guarded([this] { unload_.emplace().begin(); });
    if (concerns_memory(role)) no_replay_.emplace();
    runtime::guarded([&] { submit(data); });
    if (role == Role::launches_kernel && passage_ == nullptr && counters::Client::any_exists()) {
        batch_break_.emplace();
    }
    if (role == Role::begins_capture) begin_capture();
}

void DriverCall::leave(const CUpti_CallbackData& data) {
    const auto result = *static_cast<const CUresult*>(data.functionReturnValue);
    const Role role = function_.role;
    if (role == Role::begins_capture && result != CUDA_SUCCESS) end_capture();
    if (role == Role::ends_capture &&
        (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
         result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)) {
        end_capture();
    }
    if (role == Role::unloads_module) forget_kernel_names();
    unload_.reset();
    sampling_.reset();
    if (const auto passage = std::move(passage_)) {
        runtime::guarded([&] { passage->leave(result == CUDA_SUCCESS); });
    }
    if (concerns_memory(role) && result == CUDA_SUCCESS) follow_memory(role, function_.id, data);
    no_replay_.reset();
    if (result != CUDA_SUCCESS) {
        if (has_submission_) launches().call_failed(data.correlationId);
        return;
    }
    if (has_submission_) launches().call_returned(data.correlationId, newest_buffer());
    if (role == Role::loads_module) {
        // Each of these functions takes the place for the handle first.
        end_loading_module(**static_cast<CUmodule* const*>(data.functionParams));
    }
    if (allocation_) report_allocation(*allocation_, function_.id, data);
}

}  // namespace warpwave::cuda

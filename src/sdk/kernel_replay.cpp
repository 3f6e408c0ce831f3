#include "sdk/kernel_replay.hpp"

#include <rocprofiler-sdk/experimental/kernel_replay.h>

#include <map>
#include <utility>

#include "runtime/definitions.hpp"
#include "sdk/tool_context.hpp"

namespace warpwave::sdk {
namespace {

constexpr auto enter = ROCPROFILER_CALLBACK_PHASE_ENTER;
constexpr auto leave = ROCPROFILER_CALLBACK_PHASE_EXIT;

using Data = rocprofiler_callback_tracing_kernel_replay_data_t;

// Of the contexts that were active as a replay began, whether each takes part.
using Participants = std::map<const runtime::Observer*, bool>;
constinit thread_local Participants* entering_pass = nullptr;

template <bool takes_part>
Status toggle(rocprofiler_context_id_t context_id) {
    if (entering_pass == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_ERROR;
    const auto found = entering_pass->find(contexts.find(context_id.handle));
    if (found == entering_pass->end()) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED;
    found->second = takes_part;
    return ROCPROFILER_STATUS_SUCCESS;
}

// Lives from CONFIG's ENTER to its EXIT.
class ToolPlan final : public counters::ReplayPlan {
  public:
    ToolPlan(ToolContext& context, const counters::Dispatch& dispatch)
        : context_(context),
          origin_(dispatch.origin),
          note_{.external_id = dispatch.external_id},
          data_{.size = sizeof data_,
                .dispatch_info = dispatch_data(dispatch.what).dispatch_info,
                .replay_start_context = toggle<true>,
                .replay_stop_context = toggle<false>} {
        contexts.for_each([this](const ToolContext& other) {
            if (other.is_active()) participants_[&other] = true;
        });
        const Data chosen = call_back(ROCPROFILER_KERNEL_REPLAY_CONFIG, enter, note_);
        data_.replay_pass_count = chosen.replay_pass_count;
        data_.replay_continue = chosen.replay_continue;
        data_.total_passes = ask_for_pass_count();
    }

    ~ToolPlan() override {
        if (is_in_pass_) leave_pass();
        data_.current_pass = passes_begun_;
        call_back(ROCPROFILER_KERNEL_REPLAY_CONFIG, leave, note_);
    }

    bool wants_replay() override { return data_.total_passes != 1; }

    void begin_pass(std::uint64_t pass) override {
        data_.current_pass = pass;
        pass_note_ = note_;
        is_in_pass_ = true;
        ++passes_begun_;
        Participants* const outer = std::exchange(entering_pass, &participants_);
        call_back(ROCPROFILER_KERNEL_REPLAY_PASS, enter, pass_note_);
        entering_pass = outer;
    }

    bool mutes(const runtime::Observer* context) override {
        const auto found = participants_.find(context);
        return found != participants_.end() && !found->second;
    }

    bool end_pass(std::uint64_t pass) override {
        const auto go_on = leave_pass().replay_continue;
        if (pass + 1 == data_.total_passes) return false;
        if (go_on == nullptr) return data_.total_passes != 0;
        int answer = 0;
        context_.client().callbacks.pass([&] {
            answer = go_on(data_.dispatch_info, pass, data_.total_passes, {pass_note_.user_data});
        });
        return answer != 0;
    }

  private:
    // Gives the payload as the tool has left it.
    Data call_back(unsigned operation, rocprofiler_callback_phase_t phase, runtime::Note& note) {
        Data data = data_;
        context_.call_back<Data&>(
            {ROCPROFILER_CALLBACK_TRACING_KERNEL_REPLAY, operation, phase, origin_}, note, data);
        return data;
    }

    Data leave_pass() {
        is_in_pass_ = false;
        return call_back(ROCPROFILER_KERNEL_REPLAY_PASS, leave, pass_note_);
    }

    std::uint64_t ask_for_pass_count() const {
        std::uint64_t count = 1;
        if (data_.replay_pass_count == nullptr) return count;
        context_.client().callbacks.pass(
            [&] { count = data_.replay_pass_count(data_.dispatch_info, {note_.user_data}); });
        if (count == 0 && data_.replay_continue == nullptr) {
            runtime::warn(
                "some kernels are not replayed, and run once: a tool asked for 0 passes, which "
                "needs a replay_continue function");
            return 1;
        }
        if (count != 1 && Worker::current() != nullptr) {
            runtime::warn(
                "some kernels are not replayed, and run once: they are launched from a tool's "
                "callback");
            return 1;
        }
        return count;
    }

    ToolContext& context_;
    const runtime::Origin origin_;
    runtime::Note note_;
    runtime::Note pass_note_;
    Data data_;
    Participants participants_;
    std::uint64_t passes_begun_ = 0;
    bool is_in_pass_ = false;
};

class ReplayService final : public counters::Client {
  public:
    explicit ReplayService(ToolContext& context)
        : Client(Kind::replay, &context), context_(context) {}

    std::unique_ptr<counters::ReplayPlan> plan_replay(counters::Dispatch& dispatch) override {
        return std::make_unique<ToolPlan>(context_, dispatch);
    }

    std::vector<counters::Request> choose(const counters::Dispatch& /*dispatch*/) override {
        return {};
    }

  private:
    ToolContext& context_;
};

}  // namespace

bool has_replay_service() { return counters::Client::any_exists(counters::Client::Kind::replay); }

void add_replay_service(ToolContext& context) {
    context.counting().add_replay_service(*new ReplayService(context));
    context.subscribe();
}

}  // namespace warpwave::sdk

// A tool misbehaves in each of the places where the library calls it. The program must still get
// its results, and a second tool its records.
#include <algorithm>
#include <stdexcept>

#include "tool_api/workload.hpp"

namespace {

// The places that are not tracing callbacks; those go by the names of their events.
constexpr const char* in_initialize = "initialize";
constexpr const char* in_finalize = "finalize";
constexpr const char* in_delivery = "delivery";
constexpr const char* in_request = "request";

constexpr size_t symbol_count = Workload::kernels_in_program + 1;

const Names places{api.start.name,
                   api.launch.enter(),
                   api.launch.exit(),
                   enqueue_enter,
                   enqueue_exit,
                   kernel_complete,
                   write_enter,
                   write_exit,
                   "MEMORY_ALLOCATION_ALLOCATE enter",
                   "MEMORY_ALLOCATION_FREE exit",
                   object_load,
                   symbol_load,
                   object_unload,
                   symbol_unload,
                   in_initialize,
                   in_finalize,
                   in_delivery,
                   in_request};

class UnrulyTool : public testing::TestWithParam<std::string> {
  protected:
    // Ends the process while the fixture is alive: a misdeed may still be under way on its thread.
    void SetUp() override {
        check_at_exit([] {});
    }
    void TearDown() override { std::exit(0); }

    // The misdeed is done once, since most would otherwise provoke themselves for ever.
    void start(Action misdeed) {
        misdeed_ = std::move(misdeed);
        tool_.emplace([this] { initialize(); },
                      [this] {
                          reach(in_finalize);
                          heard_before_finalize_ = listener_.count();
                      });
    }

    void run_program() {
        const Workload work;
        work_ = work;
        has_work_ = true;
        work.write(8);
        work.run(3);
        EXPECT_EQ(work.read_counter(), 3);
        work.allocate(4).release();
        work.build("first").release();
        work.release_program();
    }

    // Runs the program beside a tool that behaves, and finalizes both.
    void run_with_witness() {
        Listener witness;
        const Tool other(
            [&] { witness.callbacks(code_callbacks).records(kernel_records).start(); });
        run_program();
        witness.flush();
        EXPECT_EQ(witness.count(kernel_record), 3U);
        witness.wait_for(symbol_unload, symbol_count);
        finish();
    }

    void finish() {
        rocprofiler_flush_buffer(listener_.buffer_id());  // the misdeed may have been to finalize
        tool_->finalize();
        tool_->wait_until_finalized();
        EXPECT_EQ(tool_->finalize_count(), 1);
        EXPECT_TRUE(is_done_);
    }

    void finalize_twice() const {
        tool_->finalize();
        tool_->finalize();
    }

    void expect_all_heard() const {
        EXPECT_EQ(listener_.count(enqueue_exit), 3U);
        EXPECT_EQ(listener_.count(kernel_complete), 3U);
        EXPECT_EQ(listener_.count(kernel_record), 3U);
        EXPECT_EQ(listener_.count(symbol_unload), symbol_count);
    }

    Listener listener_;
    size_t heard_before_finalize_ = 0;
    std::optional<Workload> work_;
    std::atomic<bool> has_work_{false};

  private:
    void reach(const std::string& place) {
        // Where possible, not before there is a queue to misuse.
        const bool is_due = has_work_ || place == in_initialize || place == api.start.name;
        if (place == GetParam() && is_due && !is_done_.exchange(true)) misdeed_();
    }

    void initialize() {
        for (const auto kind : {runtime_callbacks, call_callbacks, kernel_callbacks, copy_callbacks,
                                allocation_callbacks, code_callbacks}) {
            listener_.callbacks(kind, [this](const Event& event) { reach(event.name); });
        }
        listener_.buffer({.watermark_bytes = 0}, [this] { reach(in_delivery); });
        listener_.records(kernel_records);

        const auto on_request = [](rocprofiler_thread_id_t, rocprofiler_context_id_t, auto,
                                   rocprofiler_tracing_operation_t, uint64_t,
                                   rocprofiler_user_data_t*, void* self) {
            static_cast<UnrulyTool*>(self)->reach(in_request);
            return 1;
        };
        const auto kind = ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH;
        EXPECT_OK(rocprofiler_configure_external_correlation_id_request_service(
            listener_.context(), &kind, 1, on_request, this));
        listener_.start();
        reach(in_initialize);
    }

    Action misdeed_;
    std::atomic<bool> is_done_{false};
    std::optional<Tool> tool_;
};

TEST_P(UnrulyTool, Throws) {
    start([] { throw std::runtime_error("a tool's own fault"); });
    run_with_witness();
    expect_all_heard();
}

TEST_P(UnrulyTool, Flushes) {
    start([&] {
        EXPECT_EQ(rocprofiler_flush_buffer(listener_.buffer_id()),
                  GetParam() == in_delivery ? ROCPROFILER_STATUS_ERROR_BUFFER_BUSY
                                            : ROCPROFILER_STATUS_SUCCESS);
    });
    run_with_witness();
    expect_all_heard();
}

TEST_P(UnrulyTool, CallsTheRuntime) {
    start([&] {
        ping();
        EXPECT_GE(list_agents().size(), 2U);
        const std::string event = GetParam() == in_request ? enqueue_enter : GetParam();
        if (!has_work_ || runtime_is_busy_during(event)) return;
        work_->write(4);
        work_->finish();
        work_->allocate(4).release();
    });
    run_with_witness();
    expect_all_heard();
}

TEST_P(UnrulyTool, FinalizesTwiceBesideAnother) {
    const Tool earlier;  // so that it is not alone in its initialize function either
    start([&] { finalize_twice(); });
    run_with_witness();
    EXPECT_EQ(listener_.count(), heard_before_finalize_);
}

TEST_P(UnrulyTool, FinalizesTwiceAlone) {
    start([&] { finalize_twice(); });
    run_program();
    finish();
    EXPECT_EQ(listener_.count(), heard_before_finalize_);
}

INSTANTIATE_TEST_SUITE_P(In, UnrulyTool, testing::ValuesIn(places), [](const auto& place) {
    std::string name = place.param;
    std::replace(name.begin(), name.end(), ' ', '_');
    return name;
});

TEST(ThrowingTool, InConfigureHasDeclined) {
    EXPECT_OK(rocprofiler_force_configure(
        [](uint32_t, const char*, uint32_t,
           rocprofiler_client_id_t*) -> rocprofiler_tool_configure_result_t* { throw 1; }));
    Listener listener;
    const Tool other([&] { listener.callbacks(call_callbacks).start(); });
    ping();
    EXPECT_EQ(listener.names(), (Names{ping_enter, ping_exit}));
}

TEST(ThrowingTool, InAThreadNoticeStillGetsItsThreads) {
    const auto notice = [](rocprofiler_runtime_library_t, void*) { throw 1; };
    EXPECT_OK(rocprofiler_at_internal_thread_create(notice, notice, 0, nullptr));
    Listener listener;
    const Tool tool([&] { listener.records(kernel_records).start(); });
    Workload().run();
    listener.flush();
    EXPECT_EQ(listener.count(kernel_record), 1U);
}

TEST(ThrowingTool, InTheAgentQueryGetsAnError) {
    const auto visit = [](rocprofiler_agent_version_t, const void**, size_t,
                          void*) -> rocprofiler_status_t { throw 1; };
    EXPECT_EQ(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, visit,
                                                 sizeof(rocprofiler_agent_t), nullptr),
              ROCPROFILER_STATUS_ERROR);
    EXPECT_GE(list_agents().size(), 2U);
}

}  // namespace

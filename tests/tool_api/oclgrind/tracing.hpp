#pragma once

#include <rocprofiler-sdk/experimental/thread_trace.h>

#include <string>
#include <thread>

#include "tool_api/listener.hpp"

using Parameters = std::vector<rocprofiler_thread_trace_parameter_t>;

rocprofiler_agent_id_t oclgrind_agent();

// What the dispatch callback was told.
struct Offer {
    uint64_t agent = 0;
    uint64_t queue = 0;
    rocprofiler_async_correlation_id_t correlation{};
    uint64_t kernel = 0;
    uint64_t dispatch = 0;
};

// One call of the data callback.
struct Trace {
    std::string bytes;
    uint64_t user_data = 0;
    uint64_t heard_on = 0;
};
using Traces = std::vector<Trace>;

// A thread trace service that logs what it gets. Set it up in a Tool's initialize function.
class Tracing {
  public:
    static constexpr uint64_t device_user_data = 77;

    // The user data of a trace is the number of its offer, from 1.
    rocprofiler_status_t try_dispatches(Parameters parameters = {});
    rocprofiler_status_t try_device(Parameters parameters = {});
    Tracing& dispatches(Parameters parameters = {});
    Tracing& device(Parameters parameters = {});

    rocprofiler_context_id_t context();
    void start();
    void stop();

    // Stops on another thread, and returns once the context is inactive.
    std::jthread begin_stop(Action when_stopped = {});

    std::vector<Offer> offers() const;
    Traces traces() const;
    Values user_data() const;
    size_t count() const { return traces().size(); }

    std::function<bool(const Offer&)> choose = [](const Offer&) { return true; };

  private:
    // The data callback has only one word, which must lead to both.
    struct Address {
        Tracing* tracing;
        uint64_t user_data;
    };

    static void on_data(rocprofiler_agent_id_t agent, int64_t engine, void* data, size_t size,
                        rocprofiler_user_data_t user_data);

    rocprofiler_context_id_t context_{};
    mutable std::mutex mutex_;
    std::list<Address> addresses_;
    std::vector<Offer> offers_;
    Traces traces_;
};

// What the decoder makes of a trace.
struct Decoded {
    size_t work_items = 0;
    size_t instructions = 0;
    bool has_lost_data = false;
};
Decoded decode(std::string bytes);

#include "sdk/dispatch_counting.hpp"

#include <set>
#include <span>

#include "runtime/definitions.hpp"
#include "sdk/counter_configs.hpp"
#include "sdk/counter_records.hpp"
#include "sdk/refusals.hpp"
#include "sdk/threads.hpp"
#include "sdk/tool_context.hpp"

namespace warpwave::sdk {
namespace {

using Kind = counters::Client::Kind;
using Subscriber = DispatchCounting::Subscriber;

// Takes the results of one dispatch to the completion thread. Each task keeps the lease.
class Courier final : public counters::Receiver {
  public:
    Courier(Client& tool, const Subscriber& subscriber, rocprofiler_user_data_t user_data,
            bool is_streamed)
        : address_{tool, subscriber, user_data}, is_streamed_(is_streamed) {}

    void on_samples(const counters::Dispatch& dispatch,
                    std::vector<counters::TimedValues> samples) override {
        send(dispatch, batches_of(samples, data_of(dispatch), address_.user_data));
    }

    void on_result(const counters::Dispatch& dispatch,
                   std::vector<counters::Value> values) override {
        if (is_streamed_) return send(dispatch, last_batches(true));
        send(dispatch, records_of(values, data_of(dispatch), address_.user_data));
    }

    // The tool still hears of the dispatch, so that it can free what it keeps in the user data.
    void on_failure(const counters::Dispatch& dispatch) override {
        is_streamed_ ? send(dispatch, last_batches(false)) : send(dispatch, CounterRecords());
    }

  private:
    struct Address {
        void deliver(const DispatchData& dispatch, CounterRecords& records) const {
            if (to.buffer != nullptr) return add_with_header(*to.buffer, dispatch, records);
            tool.callbacks.pass([&] {
                to.on_values(dispatch, records.data(), records.size(), user_data, to.data);
            });
        }

        void deliver(const DispatchData& dispatch, std::vector<Batch>& batches) const {
            for (Batch& batch : batches) {
                if (to.buffer != nullptr) {
                    add_with_header(*to.buffer, dispatch, batch);
                    continue;
                }
                tool.callbacks.pass([&] {
                    to.on_batch(dispatch, batch.records.data(), batch.records.size(), batch.flags,
                                user_data, to.data);
                });
            }
        }

        Client& tool;
        const Subscriber& to;
        rocprofiler_user_data_t user_data;
    };

    void send(const counters::Dispatch& dispatch, auto results) const {
        if (!address_.tool.callbacks.is_open()) return;
        post_completion([address = address_, dispatch, results = std::move(results)]() mutable {
            if (address.tool.callbacks.is_open()) address.deliver(data_of(dispatch), results);
        });
    }

    Address address_;
    bool is_streamed_;
};

Status subscribe(rocprofiler_context_id_t context_id, Kind kind, const Subscriber& subscriber) {
    ToolContext* const context = contexts.find(context_id.handle);
    if (context == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID;
    const bool has_destination = subscriber.buffer != nullptr || subscriber.on_values != nullptr ||
                                 subscriber.on_batch != nullptr;
    if (subscriber.choose == nullptr || !has_destination) {
        return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    }
    return context->counting().add_dispatch_service(kind, subscriber);
}

Status subscribe_buffer(rocprofiler_context_id_t context_id, Kind kind,
                        rocprofiler_buffer_id_t buffer_id,
                        rocprofiler_dispatch_counting_service_cb_t choose, void* choose_data) {
    return entry([&] {
        Buffer* const buffer = find_buffer(buffer_id);
        if (buffer == nullptr && contexts.find(context_id.handle) != nullptr) {
            return ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND;
        }
        return subscribe(context_id, kind, {choose, choose_data, buffer});
    });
}

Status set_agents(rocprofiler_context_id_t context_id, Kind kind,
                  const rocprofiler_agent_id_t* agents, std::size_t count) {
    return counting_entry([&] {
        ToolContext* const context = contexts.find(context_id.handle);
        DispatchCounting* const service =
            context != nullptr ? context->counting().dispatch_service(kind) : nullptr;
        if (service == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
        if (agents == nullptr && count > 0) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        std::set<AgentId> chosen;
        for (const auto agent : std::span(agents, count)) chosen.insert(known_agent(agent));
        return service->set_agents(std::move(chosen))
                   ? ROCPROFILER_STATUS_SUCCESS
                   : ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
    });
}

}  // namespace

DispatchCounting::DispatchCounting(Kind kind, ToolContext& context)
    : Client(kind, &context), tool_(context.client()) {}

void DispatchCounting::add(const Subscriber& subscriber) {
    auto* const link = new Link{subscriber};
    *end_ = link;
    end_ = &link->next;
}

std::vector<counters::Request> DispatchCounting::choose(const counters::Dispatch& dispatch) {
    const bool is_streamed = kind() == Kind::streaming;
    std::vector<counters::Request> requests;
    for (const Link* link = first_; link != nullptr; link = link->next) {
        const Subscriber& subscriber = link->subscriber;
        rocprofiler_counter_config_id_t id{};
        rocprofiler_user_data_t user_data{};
        tool_.callbacks.pass(
            [&] { subscriber.choose(data_of(dispatch), &id, &user_data, subscriber.choose_data); });
        if (id.handle == 0) continue;
        auto [config, interval_ns] = find_config(id);
        if (config == nullptr || (is_streamed && interval_ns == 0)) {
            runtime::warn(
                "some kernels are not counted: a tool chose a config that it has destroyed, has "
                "never created, or has not created for SPM");
        } else if (!config->counters().empty()) {
            requests.push_back(
                {std::move(config), is_streamed ? interval_ns : 0,
                 std::make_unique<Courier>(tool_, subscriber, user_data, is_streamed)});
        }
    }
    return requests;
}

extern "C" Status rocprofiler_configure_buffer_dispatch_counting_service(
    rocprofiler_context_id_t context_id, rocprofiler_buffer_id_t buffer_id,
    rocprofiler_dispatch_counting_service_cb_t callback, void* callback_data_args) {
    return subscribe_buffer(context_id, Kind::counting, buffer_id, callback, callback_data_args);
}

extern "C" Status rocprofiler_spm_configure_buffer_dispatch_service(
    rocprofiler_context_id_t context_id, rocprofiler_buffer_id_t buffer_id,
    rocprofiler_dispatch_counting_service_cb_t callback, void* callback_data_args) {
    return subscribe_buffer(context_id, Kind::streaming, buffer_id, callback, callback_data_args);
}

extern "C" Status rocprofiler_configure_callback_dispatch_counting_service(
    rocprofiler_context_id_t context_id,
    rocprofiler_dispatch_counting_service_cb_t dispatch_callback, void* dispatch_callback_args,
    rocprofiler_dispatch_counting_record_cb_t record_callback, void* record_callback_args) {
    return entry([&] {
        return subscribe(context_id, Kind::counting,
                         {.choose = dispatch_callback,
                          .choose_data = dispatch_callback_args,
                          .on_values = record_callback,
                          .data = record_callback_args});
    });
}

extern "C" Status rocprofiler_spm_configure_callback_dispatch_service(
    rocprofiler_context_id_t context_id,
    rocprofiler_dispatch_counting_service_cb_t dispatch_callback, void* dispatch_callback_args,
    rocprofiler_spm_dispatch_counting_record_cb_t record_callback, void* record_callback_args) {
    return entry([&] {
        return subscribe(context_id, Kind::streaming,
                         {.choose = dispatch_callback,
                          .choose_data = dispatch_callback_args,
                          .on_batch = record_callback,
                          .data = record_callback_args});
    });
}

extern "C" Status rocprofiler_dispatch_counting_service_set_agents(
    rocprofiler_context_id_t context_id, const rocprofiler_agent_id_t* agents,
    size_t agents_count) {
    return set_agents(context_id, Kind::counting, agents, agents_count);
}

extern "C" Status rocprofiler_spm_dispatch_counting_service_set_agents(
    rocprofiler_context_id_t context_id, const rocprofiler_agent_id_t* agents,
    size_t agents_count) {
    return set_agents(context_id, Kind::streaming, agents, agents_count);
}

}  // namespace warpwave::sdk

#include "runtime/context.hpp"

#include "runtime/registry.hpp"

namespace warpwave::runtime {

constinit std::array<std::array<std::atomic<const Audience*>, max_operations>, topic_count>
    audiences{};

namespace {

void update_audience(Topic topic, const records::Operation& operation) {
    std::vector<Subscriber*> listeners;
    for (const Context* context : registry().contexts) {
        if (context->wants(topic, operation)) listeners.push_back(&context->subscriber());
    }
    const Audience* kept = nullptr;
    if (!listeners.empty()) {
        const Audience audience{listeners, listeners.size() == 1 && listeners[0]->is_recorder()};
        kept = &registry().audiences.try_emplace(listeners, audience).first->second;
    }
    audiences[number(topic)].at(operation.id).store(kept, std::memory_order_release);
}

}  // namespace

void update_audiences(const records::Operation& operation) {
    for (std::size_t index = 0; index < call_topic_count; ++index) {
        const auto topic = static_cast<Topic>(index);
        if (api_of(topic) == operation.api) update_audience(topic, operation);
    }
}

Context::Context(Subscriber& subscriber) : subscriber_(subscriber) {
    const std::lock_guard lock(registry().mutex);
    registry().contexts.push_back(this);
    replay_definitions(subscriber_);
}

Context::~Context() {
    const std::lock_guard lock(registry().mutex);
    stop();
    std::erase(registry().contexts, this);
}

void Context::subscribe(Topic topic, Filter filter) {
    const std::lock_guard lock(registry().mutex);
    filters_[number(topic)] = std::move(filter);
}

void Context::start() { set_active(true); }

void Context::stop() { set_active(false); }

bool Context::wants(Topic topic, const records::Operation& operation) const {
    const Filter& filter = filters_[number(topic)];
    return active_ && filter && filter(operation);
}

void Context::set_active(bool active) {
    const std::lock_guard lock(registry().mutex);
    active_ = active;
    for (const records::Operation& operation : registry().operations) update_audiences(operation);
    for (std::size_t index = call_topic_count; index < topic_count; ++index) {
        update_audience(static_cast<Topic>(index), {});
    }
}

}  // namespace warpwave::runtime

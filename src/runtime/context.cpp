#include "runtime/context.hpp"

#include <algorithm>

#include "runtime/registry.hpp"

namespace warpwave::runtime {

constinit std::array<std::array<std::atomic<const Audience*>, max_operations>, topic_count>
    audiences{};

namespace {

void update_audience(Topic topic, const records::Operation& operation) {
    Audience audience;
    for (const Context* context : registry().contexts) {
        if (!context->is_active() || !context->subscribes_to(topic, operation)) continue;
        if (context->subscriber() != nullptr) audience.subscribers.push_back(context->subscriber());
        if (context->observer() != nullptr) audience.observers.push_back(context->observer());
    }
    const Audience* kept = nullptr;
    if (!audience.subscribers.empty() || !audience.observers.empty()) {
        audience.has_observers = !audience.observers.empty();
        audience.has_recorder = std::ranges::any_of(audience.subscribers, &Subscriber::is_recorder);
        audience.is_recorder_alone =
            audience.has_recorder && !audience.has_observers && audience.subscribers.size() == 1;
        if (audience.observers.size() == 1 && audience.observers[0]->only_records(operation.api)) {
            audience.lone_record_keeper = audience.observers[0];
        }
        const Registry::AudienceKey key{audience.subscribers, audience.observers,
                                        audience.lone_record_keeper};
        kept = &registry().audiences.try_emplace(key, std::move(audience)).first->second;
    }
    audiences[number(topic)].at(operation.id).store(kept, std::memory_order_release);
}

void update_topic(Topic topic) {
    if (number(topic) >= call_topic_count) return update_audience(topic, {});
    for (const records::Operation& operation : registry().operations) {
        if (operation.api == api_of(topic)) update_audience(topic, operation);
    }
}

}  // namespace

void update_audiences(const records::Operation& operation) {
    for (std::size_t index = 0; index < call_topic_count; ++index) {
        const auto topic = static_cast<Topic>(index);
        if (api_of(topic) == operation.api) update_audience(topic, operation);
    }
}

bool may_be_wanted(Topic topic, const records::Operation& operation) {
    const std::lock_guard lock(registry().mutex);
    return std::ranges::any_of(registry().contexts, [&](const Context* context) {
        return context->subscribes_to(topic, operation);
    });
}

bool any_observer_exists() {
    const std::lock_guard lock(registry().mutex);
    return std::ranges::any_of(registry().contexts, &Context::observer);
}

Context::Context(Subscriber& subscriber) : subscriber_(&subscriber) {
    const std::lock_guard lock(registry().mutex);
    registry().contexts.push_back(this);
    replay_definitions(subscriber);
}

Context::Context(Observer& observer) : observer_(&observer) {
    const std::lock_guard lock(registry().mutex);
    registry().contexts.push_back(this);
}

Context::~Context() {
    const std::lock_guard lock(registry().mutex);
    stop();
    std::erase(registry().contexts, this);
}

void Context::subscribe(Topic topic, Filter filter) {
    const std::lock_guard lock(registry().mutex);
    filters_[number(topic)] = std::move(filter);
    if (active_) update_topic(topic);
}

bool Context::subscribes_to(Topic topic, const records::Operation& operation) const {
    const Filter& filter = filters_[number(topic)];
    return filter && filter(operation);
}

bool Context::set_active(bool active) {
    const std::lock_guard lock(registry().mutex);
    if (active_.exchange(active) == active) return false;
    for (std::size_t index = 0; index < topic_count; ++index) {
        if (filters_[index]) update_topic(static_cast<Topic>(index));
    }
    return true;
}

}  // namespace warpwave::runtime

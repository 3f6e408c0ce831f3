#include "collector/triggers.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"

namespace warpwave::collector {

Triggers::Triggers(std::vector<TimeLimit> limits) : limits_(std::move(limits)) {
    for (const TimeLimit& limit : limits_) shortest_ns_ = std::min(shortest_ns_, limit.duration_ns);
}

std::uint64_t Triggers::limit_for(std::string_view name) const {
    std::uint64_t limit_ns = UINT64_MAX;
    for (const TimeLimit& limit : limits_) {
        if (limit.name.is_found_in(name)) limit_ns = std::min(limit_ns, limit.duration_ns);
    }
    return limit_ns;
}

void Triggers::add_kernel(const records::Kernel& kernel) {
    if (limits_.empty()) return;
    const std::string name = demangled(kernel.name);
    const std::uint64_t limit_ns = std::min(limit_for(name), limit_for(kernel.name));
    if (limit_ns != UINT64_MAX) kernels_[kernel.id] = {name, limit_ns};
}

void Triggers::fire(const char* what, const std::string& name, std::uint64_t duration_ns) {
    if (fired_) return;
    fired_ = fmt::format("{} {} took {:.3f} ms", what, in_quotes(name),
                         static_cast<double>(duration_ns) / 1e6);
}

void Triggers::check_text(const char* what, TextId id, std::uint64_t duration_ns, Store& store) {
    if (fired_ || duration_ns <= shortest_ns_) return;
    const std::string* const text = store.find_text(id);
    if (text != nullptr && duration_ns > limit_for(*text)) fire(what, *text, duration_ns);
}

void Triggers::check(records::EventKind kind, std::span<const std::byte> events, Store& store) {
    if (limits_.empty()) return;
    if (kind == records::Marker::kind) {
        for (const auto& [call, text, reserved] : events_as<records::Marker>(events)) {
            check_text("range", text, call.end_ns - call.start_ns, store);
        }
    }
    if (kind != records::KernelDispatch::kind) return;
    for (const auto& kernel : events_as<records::KernelDispatch>(events)) {
        const std::uint64_t duration_ns = kernel.work.end_ns - kernel.work.start_ns;
        if (duration_ns <= shortest_ns_ || kernel.work.timing != records::Timing::measured)
            continue;
        check_text("kernel", kernel.label, duration_ns, store);
        const auto limited = kernels_.find(kernel.kernel);
        if (limited != kernels_.end() && duration_ns > limited->second.limit_ns) {
            fire("kernel", limited->second.name, duration_ns);
        }
    }
}

}  // namespace warpwave::collector

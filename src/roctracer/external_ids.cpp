#include "roctracer/external_ids.hpp"

#include <memory>

namespace warpwave::roctracer {
namespace {

struct Level {
    std::uint64_t id;
    Level* outer;
};

// Not a vector, whose destructor would run before the exit handlers.
constinit thread_local Level* innermost = nullptr;

}  // namespace

void push_external_id(std::uint64_t id) { innermost = new Level{id, innermost}; }

std::optional<std::uint64_t> pop_external_id() {
    const std::unique_ptr<Level> level(innermost);
    if (level == nullptr) return std::nullopt;
    innermost = level->outer;
    return level->id;
}

std::optional<std::uint64_t> innermost_external_id() {
    if (innermost == nullptr) return std::nullopt;
    return innermost->id;
}

}  // namespace warpwave::roctracer

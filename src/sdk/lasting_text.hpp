#pragma once

#include <mutex>
#include <string>
#include <unordered_set>

#include "base/immortal.hpp"

namespace warpwave::sdk {

struct LastingTexts {
    std::mutex mutex;
    std::unordered_set<std::string> texts;
};

// A copy that a tool may keep for good. Equal texts share one.
inline const char* lasting_text(const std::string& text) {
    auto& [mutex, texts] = immortal<LastingTexts>();
    const std::lock_guard lock(mutex);
    return texts.insert(text).first->c_str();
}

}  // namespace warpwave::sdk

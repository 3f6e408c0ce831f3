#pragma once

#include <dlfcn.h>

#include <string>
#include <vector>

namespace warpwave::symbols {

// A library that is loaded on demand, and stays.
class Library {
  public:
    // Takes the first of them that loads.
    explicit Library(const std::vector<std::string>& names) {
        for (const std::string& name : names) {
            if (handle_ == nullptr) handle_ = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
        }
    }

    // Null if it is not there.
    template <typename Function>
    Function* find(const char* name) const {
        return handle_ != nullptr ? reinterpret_cast<Function*>(dlsym(handle_, name)) : nullptr;
    }

    template <typename Function>
    Function* need(const char* name) {
        Function* const function = find<Function>(name);
        if (function == nullptr) has_all_ = false;
        return function;
    }

    // Whether all that is needed was found.
    bool has_all() const { return has_all_; }

  private:
    void* handle_ = nullptr;
    bool has_all_ = true;
};

}  // namespace warpwave::symbols

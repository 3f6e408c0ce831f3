#pragma once

#include <cupti.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "backends/cuda/backend.hpp"

namespace warpwave::cuda {

// A launch of the program's, during its callbacks.
class KernelCall {
  public:
    // Throws an Error for a launch function that cannot be repeated.
    KernelCall(CUpti_CallbackId function, const CUpti_CallbackData& call);

    CUcontext context() const { return context_; }
    CUstream stream() const { return stream_; }
    const char* name() const { return name_; }
    Function function() const { return find_function(context_, handle_, name_); }

    // Whatever in its arguments could be a pointer.
    struct Word {
        std::uint64_t value = 0;
        bool is_whole_argument = false;  // the words of a struct may be stale bytes of padding
    };
    std::vector<Word> argument_words() const;

    // Launches it once more, as a call of our own.
    CUresult launch() const { return launch_(); }

  private:
    template <typename Arguments>
    void read(const Arguments& arguments, bool is_per_thread);

    CUcontext context_;
    const char* name_;
    CUstream stream_ = nullptr;
    CUfunction handle_ = nullptr;
    void** parameters_ = nullptr;
    void** extra_ = nullptr;
    std::function<CUresult()> launch_;
};

}  // namespace warpwave::cuda

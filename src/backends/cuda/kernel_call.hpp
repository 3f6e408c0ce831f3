#pragma once

#include <cupti.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/cuda/backend.hpp"

namespace warpwave::cuda {

// Launches one kernel as the program did, with these arguments, as a call of our own.
using Launcher = std::function<CUresult(void** parameters, void** extra)>;

// A launch with a copy of its arguments. It holds until its stream or module is destroyed.
class SavedLaunch {
  public:
    SavedLaunch(Launcher launcher, std::vector<std::string> arguments, bool is_one_buffer)
        : launcher_(std::move(launcher)),
          arguments_(std::move(arguments)),
          is_one_buffer_(is_one_buffer) {}

    CUresult launch() const;

  private:
    Launcher launcher_;
    std::vector<std::string> arguments_;
    bool is_one_buffer_;
};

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
    CUresult launch() const { return launcher_(parameters_, extra_); }

    // Throws an Error unless all about the launch is understood.
    SavedLaunch saved() const;

  private:
    // The arguments come one by one, or in a single buffer.
    struct Bytes {
        std::vector<std::string_view> pieces;
        bool are_all = true;
    };
    Bytes argument_bytes() const;
    Bytes separate_arguments() const;

    template <typename Arguments>
    void read(const Arguments& arguments, bool is_per_thread);

    CUcontext context_;
    const char* name_;
    CUstream stream_ = nullptr;
    CUfunction handle_ = nullptr;
    void** parameters_ = nullptr;
    void** extra_ = nullptr;
    std::span<const CUlaunchAttribute> attributes_;
    Launcher launcher_;
};

}  // namespace warpwave::cuda

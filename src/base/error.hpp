#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace warpwave {

// A failure whose message is fit to show to the user as one line.
class Error : public std::runtime_error {
  public:
    using std::runtime_error::runtime_error;
};

inline std::string describe_errno(int code) { return std::generic_category().message(code); }

// Throws "cannot <action> '<object>': <what errno says>".
[[noreturn]] inline void throw_errno(const char* action, const std::string& object) {
    const int code = errno;
    throw Error(std::string("cannot ") + action + " '" + object + "': " + describe_errno(code));
}

// Keeps our system calls from changing the errno that the program sees.
class ErrnoGuard {
  public:
    ErrnoGuard() = default;
    ErrnoGuard(const ErrnoGuard&) = delete;
    ErrnoGuard& operator=(const ErrnoGuard&) = delete;
    ~ErrnoGuard() { errno = saved_; }

  private:
    int saved_ = errno;
};

}  // namespace warpwave

#pragma once

#include <pthread.h>

#include <csignal>
#include <functional>
#include <thread>

namespace warpwave {

// Starts a detached thread that takes none of the program's signals. Throws if it cannot.
inline void start_background_thread(const char* name, std::function<void()> work) {
    struct BlockedSignals {
        BlockedSignals() {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_SETMASK, &all, &before);
        }
        ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
        sigset_t before{};
    };
    const BlockedSignals inherited_by_the_thread;
    std::thread([name, work = std::move(work)] {
        pthread_setname_np(pthread_self(), name);
        work();
    }).detach();
}

// Our sleeps and file operations must not become points at which a thread of the program can be
// cancelled: unwinding through our code would abort it.
class NoCancellation {
  public:
    NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
    NoCancellation(const NoCancellation&) = delete;
    NoCancellation& operator=(const NoCancellation&) = delete;
    ~NoCancellation() { pthread_setcancelstate(before_, nullptr); }

  private:
    int before_ = 0;
};

}  // namespace warpwave

#pragma once

#include <sys/types.h>

namespace warpwave::collector {

// Tells a signal sent to warpwave alone, which must be passed on to the program, from one sent to
// the whole process group (Ctrl-C, a job scheduler), which the program has received already.
//
// Nothing in a signal says which it is. So the witness is an idle process in the same group, and is
// asked whether it got the signal too. Construct it with the signals blocked.
class SignalWitness {
  public:
    SignalWitness();
    SignalWitness(const SignalWitness&) = delete;
    SignalWitness& operator=(const SignalWitness&) = delete;
    ~SignalWitness();

    bool also_received(int signal) const;

  private:
    int socket_ = -1;
    pid_t pid_ = -1;
};

}  // namespace warpwave::collector

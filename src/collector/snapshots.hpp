#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <vector>

#include "collector/control_socket.hpp"
#include "collector/output_paths.hpp"
#include "collector/process_trace.hpp"

namespace warpwave::collector {

// The traces of one capture, yet to be written.
struct Snapshot {
    std::vector<Cut> cuts;
    std::string job;
    std::uint64_t number = 0;  // from 1 in each run; 0 for an attachment
    std::string cause;         // if nobody asked for it

    // Open, so that the history may move on.
    std::map<std::string, File> files;

    // Gives them under temporary names. Throws an Error, and leaves none, if it cannot.
    std::vector<Recording> write(OutputPaths& outputs) const;
};

// Saves each snapshot in a process of its own, so that the streams are drained meanwhile.
class Savers {
  public:
    // Makes all the files, and gives an exit status.
    using Save = std::function<int(const Snapshot&)>;

    explicit Savers(Save save) : save_(std::move(save)) {}
    Savers(const Savers&) = delete;
    Savers& operator=(const Savers&) = delete;
    ~Savers() { wait(); }

    // What is printed goes to the client, if there is one. Throws an Error if it cannot begin.
    void start(Snapshot snapshot, const Connection* client);

    std::size_t count_running();

    // False if one that had no client has failed.
    bool wait();

  private:
    bool reap(pid_t pid, int options);

    Save save_;
    std::vector<pid_t> running_;
    bool has_failure_ = false;
};

}  // namespace warpwave::collector

#pragma once

#include <list>
#include <optional>
#include <string>

#include "base/file.hpp"
#include "collector/control_messages.hpp"

// A socket of packets in the run folder. Only its owner can enter that folder, and both ends check
// whose the other is as well.
namespace warpwave::collector {

class Connection {
  public:
    explicit Connection(File socket) : socket_(std::move(socket)) {}

    // To the collector of that folder. Throws an Error if none answers.
    static Connection to(const std::string& run_folder);

    int descriptor() const { return socket_.descriptor(); }

    // A reply to a client that has gone is dropped. A request throws an Error.
    void send(const Reply& reply, bool may_wait = false) const;
    void send(Request request) const;

    // Waits. Empty if the other end has closed.
    std::string receive() const;

  private:
    File socket_;
};

// It never waits.
class ControlServer {
  public:
    explicit ControlServer(const std::string& run_folder);

    // Readable when next() has something.
    int descriptor() const { return events_.descriptor(); }

    struct Arrival {
        Connection& from;
        std::string bytes;  // none if it has closed
    };
    std::optional<Arrival> next();

    void close(const Connection& connection);

  private:
    void accept_client();
    void watch(int descriptor) const;

    File listener_;
    File events_;
    std::list<Connection> connections_;
};

}  // namespace warpwave::collector

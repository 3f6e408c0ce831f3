#pragma once

#include <poll.h>

#include <string>

#include "cli/common/streams.hpp"
#include "collector/control_socket.hpp"
#include "records/fields.hpp"
#include "records/run_folder.hpp"

namespace warpwave::cli {

inline collector::Connection connect_to_run(const std::string& run_folder) {
    if (records::collector_is_alive(run_folder)) return collector::Connection::to(run_folder);
    throw Error("its warpwave was killed; warpwave recover saves what it had recorded");
}

inline bool is_readable(int descriptor, int within_ms = 0) {
    pollfd awaited{descriptor, POLLIN};
    return poll(&awaited, 1, within_ms) == 1;
}

// Prints the text of an answer, and gives its last part.
inline collector::Reply await_answer(const collector::Connection& connection) {
    while (true) {
        const std::string bytes = connection.receive();
        if (bytes.empty()) throw Error("the run's warpwave ended without an answer");
        auto reply = records::decode_fields<collector::Reply>(bytes);
        print_output(reply.output);
        print_report(reply.messages);
        if (reply.exit_status) return reply;
    }
}

}  // namespace warpwave::cli

#include "collector/control_socket.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "records/fields.hpp"

namespace warpwave::collector {
namespace {

constexpr std::size_t most_connections = 64;

File new_socket(int flags) {
    const int descriptor = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    if (descriptor < 0) throw_errno("create", "the control socket");
    return {descriptor, "the control socket"};
}

// An address has room for only 107 bytes of path.
void join(const File& socket, const std::string& run_folder, const auto& bind_or_connect) {
    const File folder(run_folder, O_PATH | O_DIRECTORY);
    sockaddr_un address{AF_UNIX};
    fmt::format("/proc/self/fd/{}/control", folder.descriptor())
        .copy(address.sun_path, sizeof address.sun_path - 1);
    if (bind_or_connect(socket.descriptor(), reinterpret_cast<const sockaddr*>(&address),
                        sizeof address) != 0) {
        throw_errno("use the socket in", run_folder);
    }
}

bool is_of_same_user(const File& socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    return getsockopt(socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

}  // namespace

Request parse_request(std::string_view bytes) {
    if (bytes.size() > max_message_bytes) throw Error("the request is longer than 128 KiB");
    auto request = records::decode_fields<Request>(bytes);
    if (request.version != Request::this_version) {
        throw Error("the request is from another version of warpwave");
    }
    if (request.kind > Request::Kind::detach) throw Error("the request is of an unknown kind");
    return request;
}

Connection Connection::to(const std::string& run_folder) {
    File socket = new_socket(0);
    join(socket, run_folder, connect);
    if (!is_of_same_user(socket)) throw Error("that warpwave belongs to another user");
    return Connection(std::move(socket));
}

void Connection::send(const Reply& reply, bool may_wait) const {
    const std::string bytes = records::encode_fields(reply);
    ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL | (may_wait ? 0 : MSG_DONTWAIT));
}

void Connection::send(Request request) const {
    request.version = Request::this_version;
    const std::string bytes = records::encode_fields(request);
    if (bytes.size() > max_message_bytes) throw Error("the options are longer than 128 KiB");
    const bool is_sent = ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL) >= 0;
    // If it has closed, its last answer may still be waiting.
    if (!is_sent && errno != EPIPE) throw_errno("write to", socket_.path());
}

// A reset comes before what is still to be read, and only once.
std::string Connection::receive() const {
    std::string bytes(max_message_bytes + 1, '\0');
    ssize_t size = -1;
    do {
        size = recv(descriptor(), bytes.data(), bytes.size(), 0);
    } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
    bytes.resize(std::max<ssize_t>(size, 0));
    return bytes;
}

ControlServer::ControlServer(const std::string& run_folder)
    : listener_(new_socket(SOCK_NONBLOCK)), events_(epoll_create1(EPOLL_CLOEXEC), "events") {
    join(listener_, run_folder, bind);
    if (listen(listener_.descriptor(), most_connections) != 0) throw_errno("listen in", run_folder);
    watch(listener_.descriptor());
}

void ControlServer::watch(int descriptor) const {
    epoll_event event{EPOLLIN, {.fd = descriptor}};
    if (epoll_ctl(events_.descriptor(), EPOLL_CTL_ADD, descriptor, &event) != 0) {
        throw_errno("watch", listener_.path());
    }
}

void ControlServer::accept_client() {
    File socket(accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), listener_.path());
    if (!is_of_same_user(socket) || connections_.size() >= most_connections) return;
    watch(socket.descriptor());
    connections_.emplace_back(std::move(socket));
}

std::optional<ControlServer::Arrival> ControlServer::next() {
    epoll_event event{};
    if (epoll_wait(events_.descriptor(), &event, 1, 0) != 1) return std::nullopt;
    const int ready = event.data.fd;
    const auto from = std::ranges::find(connections_, ready, &Connection::descriptor);
    if (from != connections_.end()) return Arrival{*from, from->receive()};
    accept_client();
    return std::nullopt;
}

// A child may have a copy of the descriptor, which would keep it among the events.
void ControlServer::close(const Connection& connection) {
    epoll_ctl(events_.descriptor(), EPOLL_CTL_DEL, connection.descriptor(), nullptr);
    connections_.remove_if([&](const Connection& each) { return &each == &connection; });
}

}  // namespace warpwave::collector

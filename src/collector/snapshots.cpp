#include "collector/snapshots.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "collector/inherited_files.hpp"
#include "symbols/child.hpp"
#include "symbols/frames.hpp"

namespace warpwave::collector {
namespace {

void write_cut(const Snapshot& snapshot, const Cut& cut, const std::string& path,
               const OutputPaths& outputs) {
    trace::Writer writer(path);
    for (const Piece& piece : cut.excerpt.pieces) {
        writer.copy_blocks(snapshot.files.at(piece.path), piece.offset, piece.size_bytes);
    }
    if (cut.has_stacks) {
        symbols::resolve_frames(path,
                                [&](const records::Definition& frame) { writer.define(frame); });
    }
    records::Origin origin = cut.stored_origin;
    origin.placement = outputs.placement_of(cut.facts);
    writer.define(origin);
    if (!snapshot.cause.empty()) {
        writer.define(
            records::Notice{records::Notice::Level::note, "saved because " + snapshot.cause});
    }
    for (const records::Definition& definition : cut.last_definitions) writer.define(definition);
    writer.close();
}

int save_safely(const Savers::Save& save, const Snapshot& snapshot) {
    try {
        return save(snapshot);
    } catch (const std::exception& error) {
        print_message(std::string("the snapshot is not saved: ") + error.what());
        return 1;
    }
}

void save_for(const Connection& client, const Savers::Save& save, const Snapshot& snapshot) {
    constexpr std::size_t piece_bytes = 32 << 10;
    symbols::MemoryFile output("output");
    symbols::MemoryFile messages("messages");
    dup2(output.descriptor(), STDOUT_FILENO);
    dup2(messages.descriptor(), STDERR_FILENO);
    const int status = save_safely(save, snapshot);
    for (const auto& [file, member] :
         {std::pair(&output, &Reply::output), std::pair(&messages, &Reply::messages)}) {
        const std::string_view text = file->contents();
        for (std::size_t at = 0; at < text.size(); at += piece_bytes) {
            Reply reply;
            reply.*member = text.substr(at, piece_bytes);
            client.send(reply, true);
        }
    }
    client.send(Reply{.exit_status = status}, true);
}

// It must never return into the collector.
[[noreturn]] void run_in_child(const Savers::Save& save, const Snapshot& snapshot,
                               const Connection* client) {
    try {
        std::vector<int> kept{client != nullptr ? client->descriptor() : -1};
        for (const auto& [path, file] : snapshot.files) kept.push_back(file.descriptor());
        close_all_but(kept);
        if (client == nullptr) _exit(save_safely(save, snapshot));
        save_for(*client, save, snapshot);
        _exit(0);
    } catch (...) {
        _exit(1);
    }
}

}  // namespace

std::vector<Recording> Snapshot::write(OutputPaths& outputs) const {
    std::vector<std::string> paths;
    std::vector<Recording> recordings;
    try {
        for (const Cut& cut : cuts) {
            paths.push_back(outputs.temporary_path(cut.facts.process.pid));
            write_cut(*this, cut, paths.back(), outputs);
            recordings.emplace_back(read_recording(paths.back())).facts = cut.facts;
        }
    } catch (const Error&) {
        for (const std::string& path : paths) unlink(path.c_str());
        throw;
    }
    return recordings;
}

void Savers::start(Snapshot snapshot, const Connection* client) {
    for (const Cut& cut : snapshot.cuts) {
        for (const Piece& piece : cut.excerpt.pieces) {
            snapshot.files.try_emplace(piece.path, piece.path, O_RDONLY);
        }
    }
    const pid_t pid = fork();
    if (pid < 0) throw Error("cannot start a process: " + describe_errno(errno));
    if (pid == 0) run_in_child(save_, snapshot, client);
    running_.push_back(pid);
}

bool Savers::reap(pid_t pid, int options) {
    int status = 0;
    const bool has_ended = waitpid(pid, &status, options) != 0;
    if (status != 0) has_failure_ = true;
    return has_ended;
}

std::size_t Savers::count_running() {
    std::erase_if(running_, [this](pid_t pid) { return reap(pid, WNOHANG); });
    return running_.size();
}

bool Savers::wait() {
    for (const pid_t pid : std::exchange(running_, {})) reap(pid, 0);
    return !has_failure_;
}

}  // namespace warpwave::collector

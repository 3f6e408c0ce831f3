#include "symbols/resolve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <set>
#include <thread>

#include "base/overloaded.hpp"
#include "records/fields.hpp"
#include "symbols/child.hpp"
#include "symbols/disassembler.hpp"
#include "symbols/dwarf_lines.hpp"
#include "symbols/nvdisasm.hpp"
#include "symbols/source_files.hpp"

namespace warpwave::symbols {
namespace {

using records::Attachment;
using records::Notice;
using Format = records::Code::Format;

// It loads the library, so that each child need not.
bool can_disassemble(const Task& task) {
    if (task.code.format == Format::host_elf) return has_llvm();
    return task.code.format == Format::amd_elf ? has_comgr() : !task.nvdisasm.empty();
}

// The heaviest first, which matters if time or room runs out.
std::vector<Task> tasks_for(const Hits& hits, trace::Reader& reader) {
    std::vector<Task> tasks;
    const std::string nvdisasm = hits.objects.empty() ? "" : find_nvdisasm();
    for (const auto& [id, code] : reader.catalog().codes) {
        const auto object = hits.objects.find(id);
        const bool has_image = reader.files().find(Attachment::Kind::image, number(id)) != nullptr;
        if (object == hits.objects.end() || (!has_image && code.format != Format::listed)) continue;
        Task& task = tasks.emplace_back(Task{.code = code, .nvdisasm = nvdisasm});
        task.offsets.assign(object->second.offsets.begin(), object->second.offsets.end());
        std::ranges::sort(task.offsets);
    }
    std::ranges::stable_sort(tasks, std::greater(), [&](const Task& task) {
        return hits.objects.at(task.code.id).weight;
    });
    return tasks;
}

// Runs each task in a process of its own, a few at a time, and passes on their findings in order.
class Batch {
  public:
    Batch(trace::Reader& reader, const Define& define, const TimeLimits& limits)
        : reader_(reader), define_(define), limits_(limits) {}

    void run(std::vector<Task>& tasks) {
        const std::size_t width = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
        for (Task& task : tasks) {
            if (running_.size() == width) finish_oldest();
            start(task);
        }
        while (!running_.empty()) finish_oldest();
        if (late_count_ > 0) {
            note(fmt::format("{} of the code objects were not disassembled, as that took over {} s",
                             late_count_, limits_.disassembly_ns / ns_per_ms / 1000));
        }
        if (unsaid_count_ > 0)
            note(fmt::format("{} more messages on code and sources were left out", unsaid_count_));
    }

  private:
    struct Running {
        Running(const Task& its_task, trace::Reader& reader, std::uint64_t time_limit_ns)
            : task(its_task),
              child([&](const File& output) { resolve_object(task, reader, define_into(output)); },
                    time_limit_ns) {}

        const Task& task;
        Child child;
    };

    void start(Task& task) {
        if (task.code.format != Format::listed) {
            if (task.finds_text && boottime_ns() - start_ns_ > limits_.disassembly_ns) {
                task.finds_text = false;
                ++late_count_;
            }
            if (task.finds_lines) has_libdw();
            if (task.finds_text) can_disassemble(task);
        }
        task.nvdisasm_limit_ns = limits_.object_ns;
        constexpr std::uint64_t time_for_the_rest_ns = 30'000 * ns_per_ms;
        try {
            running_.emplace_back(task, reader_, limits_.object_ns + time_for_the_rest_ns);
        } catch (const Error& error) {
            say(warning_on(task.code, error.what()));
        }
    }

    void finish_oldest() {
        auto& [task, child] = running_.front();
        child.wait();
        trace::InstructionTable instructions;
        std::optional<Attachment> resolution;
        read_definitions(child.output(), [&](const records::Definition& definition) {
            std::visit(Overloaded{
                           [&](const records::Instruction& found) { instructions.add(found); },
                           [&](const Notice& notice) { say(notice); },
                           [&](const Attachment& piece) {
                               if (piece.kind == Attachment::Kind::source) return add_source(piece);
                               resolution = piece;
                           },
                           [](const auto& /*other*/) {},
                       },
                       definition);
        });
        instructions.for_each(define_);
        if (!resolution) {
            say(warning_on(task.code,
                           child.was_stopped() ? "that took too long" : "it made a library crash"));
        }
        define_(resolution ? *resolution : attachment_of(task.code.id, {}));
        running_.pop_front();
    }

    void add_source(const Attachment& piece) {
        if (piece.offset == 0) {
            has_room_ = source_bytes_ + piece.size_bytes <= most_bytes_of_all_sources;
            if (has_room_) source_bytes_ += piece.size_bytes;
        }
        if (has_room_) return define_(piece);
        say({Notice::Level::note, "some sources are not stored: a trace takes 64 MiB of them"});
    }

    void say(const Notice& notice) {
        constexpr std::size_t most_notices = 8;
        if (!said_.insert(notice.text).second) return;
        if (said_.size() <= most_notices) return define_(notice);
        ++unsaid_count_;
    }

    void note(std::string text) { define_(Notice{Notice::Level::note, std::move(text)}); }

    trace::Reader& reader_;
    const Define& define_;
    const TimeLimits limits_;
    const std::uint64_t start_ns_ = boottime_ns();
    std::list<Running> running_;
    std::set<std::string> said_;
    std::size_t unsaid_count_ = 0;
    std::size_t late_count_ = 0;
    std::size_t source_bytes_ = 0;
    bool has_room_ = true;
};

Hits read_hits(trace::Reader& reader) {
    Hits hits;
    reader.for_each_event(Overloaded{
        [&](const records::PcSample& sample) {
            if (sample.is_invalid == 0) hits.add(sample.object, sample.offset, sample.count);
        },
        [&](const records::InstructionCount& count) {
            hits.add(count.object, count.offset, count.executions);
        },
        [](const auto& /*other*/) {},
    });
    return hits;
}

// Narrows the task to what is missing and can be had here. False if that is nothing.
bool can_add_to(const trace::Resolution& stored, Task& task) {
    task.finds_lines = stored.lacks_lines;
    task.finds_text = stored.lacks_text;
    return (task.finds_lines && has_libdw()) || (task.finds_text && can_disassemble(task));
}

}  // namespace

void Hits::add(CodeObjectId object, std::uint64_t offset, std::uint64_t weight) {
    if (object == CodeObjectId::none) return;
    Object& hit = objects[object];
    hit.offsets.insert(offset);
    hit.weight += weight;
}

void resolve_for_storing(const std::string& trace_path, const Define& define,
                         const TimeLimits& limits) {
    trace::Reader reader(trace_path);
    const Hits hits = read_hits(reader);
    std::vector<Task> tasks = tasks_for(hits, reader);
    for (Task& task : tasks) task.reads_sources = true;
    Batch(reader, define, limits).run(tasks);
}

void resolve_what_is_missing(trace::Reader& reader, const Hits& hits) {
    const trace::Catalog& catalog = reader.catalog();
    std::vector<Task> tasks;
    for (Task& task : tasks_for(hits, reader)) {
        if (task.code.format == Format::listed) continue;
        const auto stored = catalog.resolutions.find(task.code.id);
        if (stored == catalog.resolutions.end() || can_add_to(stored->second, task)) {
            tasks.push_back(std::move(task));
        }
    }
    const Define define = [&](const records::Definition& found) { reader.supplement(found); };
    Batch(reader, define, {}).run(tasks);
}

std::vector<std::string> missing_tools(const trace::Catalog& catalog) {
    std::set<std::string> sentences;
    for (const auto& [id, code] : catalog.codes) {
        const auto found = catalog.resolutions.find(id);
        if (found == catalog.resolutions.end()) continue;
        if (found->second.lacks_lines) {
            sentences.insert("source lines need libdw: install libdw1 or elfutils");
        }
        if (!found->second.lacks_text) continue;
        sentences.insert(
            code.format == Format::cubin
                ? "NVIDIA's instructions need nvdisasm: install the CUDA toolkit's cuda-nvdisasm, "
                  "and put it on PATH"
            : code.format == Format::amd_elf
                ? "AMD's instructions need libamd_comgr: install ROCm's comgr, or set ROCM_PATH"
                : "the CPU's instructions need libLLVM: install llvm");
    }
    return {sentences.begin(), sentences.end()};
}

Define define_into(const File& output) {
    return [&output](const records::Definition& definition) {
        std::string bytes;
        append_sized(bytes, records::encode(definition));
        output.write(bytes);
    };
}

void read_definitions(std::string_view output, const Define& define) {
    while (!output.empty()) {
        std::optional<records::Definition> definition;
        try {
            definition = records::decode(take_sized(output));
        } catch (const Error&) {
            return;
        }
        if (definition) define(*definition);
    }
}

}  // namespace warpwave::symbols

#include "backends/opencl/sample_delivery.hpp"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>

#include "base/clock.hpp"
#include "runtime/code_objects.hpp"
#include "runtime/definitions.hpp"
#include "runtime/stored_code.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::opencl {
namespace {

using records::PcSample;

std::string real_path(const std::string& path) {
    const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr), free);
    return resolved != nullptr ? resolved.get() : path;
}

std::string uri_of(const std::string& path) {
    std::string uri = "file://";
    for (const char byte : path) {
        const auto code = static_cast<unsigned char>(byte);
        char escaped[4];
        std::snprintf(escaped, sizeof escaped, "%%%02X", code);
        const bool is_plain = (code < 128 && std::isalnum(code) != 0) ||
                              std::string_view("/-_.~").find(byte) != std::string_view::npos;
        uri += is_plain ? std::string(1, byte) : escaped;
    }
    return uri;
}

// The folder of a kernel's file is named after the local size.
std::string short_name(const std::string& path, bool with_folder) {
    std::size_t slash = path.rfind('/');
    if (with_folder) slash = path.rfind('/', slash - 1);
    return path.substr(slash + 1);
}

std::shared_ptr<const runtime::CodeObject> define_object(const Image& image,
                                                         const std::string& path, AgentId agent) {
    runtime::CodeObject object{.agent = agent, .contents = image.bytes};
    runtime::Placement& place = object.placement.emplace();
    place.uri = uri_of(path);
    place.load_address = image.load_address;
    place.load_bytes = image.load_bytes;
    place.load_delta = static_cast<std::int64_t>(image.load_address - image.first_address);
    if (image.bytes.empty()) {
        place.file = -1;
    } else {  // moving a long string leaves its bytes in place
        place.image_address = reinterpret_cast<std::uintptr_t>(object.contents.data());
        place.image_bytes = object.contents.size();
    }
    return runtime::define_code_object(std::move(object));
}

CodeObjectId load(const Image& image, AgentId agent, const LoadedCode* program) {
    const bool is_kernel = !image.kernel.empty();
    if (is_kernel && image.bytes.empty()) {
        runtime::warn("the samples of kernel " + image.kernel +
                      " have no instructions, because its file in PoCL's cache is gone or is over "
                      "64 MiB; keep the cache while the program runs");
    }
    const std::string path = real_path(image.path);
    const auto object = define_object(image, path, agent);
    runtime::report_load(object);
    runtime::store_code(object->id, [&] {
        runtime::StoredCode stored{{object->id, agent, records::Code::Format::host_elf,
                                    short_name(path, is_kernel), image.first_address},
                                   image.bytes};
        if (program != nullptr && !program->source.empty()) {
            const auto id = number(program->objects.front()->id);
            stored.sources.push_back({"program_" + std::to_string(id) + ".cl", program->source});
        }
        return stored;
    });
    return object->id;
}

// Null unless all the kernels that it may be in are of one program.
LoadedCode* program_of(const Sample& sample) {
    if (!sample.is_in_kernel()) return nullptr;
    std::optional<LoadedCode*> program;
    for (const auto& owner : sample.owners) {
        for (const auto& [name, code] : owner->kernels) {
            if (name != sample.image->kernel) continue;
            if (program && program != code.get()) return nullptr;
            program = code.get();
        }
    }
    return program.value_or(nullptr);
}

// Clocks drift, so the time is kept within bounds that the launch's record also keeps to.
PcSample describe(const Sample& sample, SampledLaunch& launch, std::uint64_t now_ns) {
    constexpr int compute_unit_shift = 19;  // the shader array and engine follow it
    constexpr std::uint64_t most_workers = 1024;
    const std::int64_t offset_ns = launch.clock_offset_ns();
    const std::uint64_t latest_ns = std::min<std::uint64_t>(now_ns, launch.noticed_ns);
    return {
        .time_ns = std::max(std::min(sample.raw_ns + offset_ns, latest_ns), launch.submitted_ns),
        .offset = sample.address - (sample.image != nullptr ? sample.image->load_address : 0),
        .exec_mask = 1,
        .hardware_id = sample.worker % most_workers << compute_unit_shift};
}

}  // namespace

CodeObjectId SampleDelivery::object_of(const Sample& sample, AgentId agent) {
    if (sample.image == nullptr) return CodeObjectId::none;
    LoadedCode* const program = program_of(sample);
    MachineCode& known = program != nullptr ? program->machine_code : of_no_program_;
    CodeObjectId& id = known[{agent, sample.image->path}];
    if (id == CodeObjectId::none) id = load(*sample.image, agent, program);
    return id;
}

std::size_t SampleDelivery::deliver(std::span<const Sample> samples) {
    const std::uint64_t now_ns = boottime_ns();
    std::size_t count = 0;
    std::vector<PcSample> batch;
    for (std::size_t index = 0; index < samples.size(); ++index) {
        const Sample& sample = samples[index];
        const auto wanted = std::ranges::find_if(
            sample.owners, [](const auto& owner) { return owner->ticket != nullptr; });
        if (wanted == sample.owners.end()) continue;
        SampledLaunch& launch = **wanted;
        batch.push_back(describe(sample, launch, now_ns));
        batch.back().object = object_of(sample, launch.session->plan().agent);
        if (index + 1 < samples.size() && samples[index + 1].owners == sample.owners) continue;
        sample.owners.size() == 1 ? launch.ticket->deliver(batch) : launch.session->deliver(batch);
        count += batch.size();
        batch.clear();
    }
    return count;
}

}  // namespace warpwave::opencl

#include "backends/opencl/programs.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "backends/opencl/enqueue.hpp"
#include "backends/opencl/handle_table.hpp"
#include "backends/opencl/sampling.hpp"
#include "backends/opencl/source_lines.hpp"
#include "base/immortal.hpp"
#include "base/process.hpp"
#include "runtime/code_objects.hpp"
#include "runtime/tools.hpp"

namespace warpwave::opencl {
namespace {

struct Program {
    std::recursive_mutex mutex;  // held while the load is reported, which dispatches must follow
    std::shared_ptr<LoadedCode> code;
    std::string linked_source;  // if it is linked from just one program
};

HandleTable<Program>& programs() { return immortal<HandleTable<Program>>(); }

// The code of released programs that their kernels keep alive. A kernel can give its program back.
class Orphans {
  public:
    void add(cl_program program, const std::shared_ptr<LoadedCode>& code) {
        const std::lock_guard lock(mutex_);
        if (by_program_.size() >= size_at_next_sweep_) {
            std::erase_if(by_program_, [](const auto& entry) { return entry.second.expired(); });
            size_at_next_sweep_ = 2 * by_program_.size() + 64;
        }
        by_program_[program] = code;
    }

    std::shared_ptr<LoadedCode> find(cl_program program) {
        const std::lock_guard lock(mutex_);
        const auto entry = by_program_.find(program);
        return entry != by_program_.end() ? entry->second.lock() : nullptr;
    }

  private:
    std::mutex mutex_;
    std::map<cl_program, std::weak_ptr<LoadedCode>> by_program_;
    std::size_t size_at_next_sweep_ = 0;
};

thread_local LoadedCode* released_code = nullptr;

void release_later(LoadedCode* code) { code->next_released = std::exchange(released_code, code); }

std::string source_of(cl_program program) {
    return query_text(next.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
}

// The source if there is one: asking PoCL for a binary makes it compile every kernel.
std::string contents_of(cl_program program, std::size_t device_index) {
    std::string source = source_of(program);
    if (!source.empty() || !runtime::expects_tools()) return source;
    const auto language = query_list<char>(next.clGetProgramInfo, program, CL_PROGRAM_IL);
    if (!language.empty()) return {language.begin(), language.end()};

    const std::vector<std::string> binaries = binaries_of(program);
    return device_index < binaries.size() ? binaries[device_index] : "";
}

runtime::Symbol describe_symbol(cl_kernel kernel, cl_device_id device) {
    const auto bytes = [&](cl_kernel_work_group_info name) {
        return static_cast<std::uint32_t>(
            query<cl_ulong>(next.clGetKernelWorkGroupInfo, kernel, device, name));
    };
    return {.name = query_text(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME),
            .shared_bytes = bytes(CL_KERNEL_LOCAL_MEM_SIZE),
            .private_bytes = bytes(CL_KERNEL_PRIVATE_MEM_SIZE)};
}

// Asked for all kernels at once, Oclgrind gives broken ones for those that it cannot make.
std::optional<std::vector<cl_kernel>> new_kernels(cl_program program, bool is_simulated) {
    cl_uint count = 0;
    if (next.clCreateKernelsInProgram(program, 0, nullptr, &count) != CL_SUCCESS) return {};
    std::vector<cl_kernel> kernels;
    if (is_simulated) {
        for (const std::string& name :
             split(query_text(next.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), ';')) {
            kernels.push_back(next.clCreateKernel(program, name.c_str(), nullptr));
        }
        std::erase(kernels, nullptr);
    } else if (count > 0) {
        kernels.resize(count);
        if (next.clCreateKernelsInProgram(program, count, kernels.data(), nullptr) != 0) return {};
    }
    return kernels;
}

// Only kernel objects know their sizes, so we make some of our own.
std::vector<std::shared_ptr<const runtime::CodeObject>> define_objects(cl_program program) {
    const auto devices =
        query_list<cl_device_id>(next.clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    const auto kernels =
        new_kernels(program, !devices.empty() && device_of(devices[0]).is_simulated);
    if (!kernels) return {};
    std::vector<std::shared_ptr<const runtime::CodeObject>> objects;
    for (std::size_t index = 0; index < devices.size(); ++index) {
        const AgentId agent = device_of(devices[index]).agent;
        const auto status = query<cl_build_status>(next.clGetProgramBuildInfo, program,
                                                   devices[index], CL_PROGRAM_BUILD_STATUS);
        const auto is_on_agent = [agent](const auto& object) { return object->agent == agent; };
        if (status != CL_BUILD_SUCCESS || std::ranges::any_of(objects, is_on_agent)) continue;
        runtime::CodeObject object{.agent = agent, .contents = contents_of(program, index)};
        for (cl_kernel kernel : *kernels) {
            object.symbols.push_back(describe_symbol(kernel, devices[index]));
        }
        objects.push_back(runtime::define_code_object(std::move(object)));
    }
    for (cl_kernel kernel : *kernels) next.clReleaseKernel(kernel);
    return objects;
}

void add_program(cl_program program) {
    const bool is_wanted = runtime::expects_tools() || runtime::settings().inspects_kernels;
    if (is_wanted && programs().find(program) == nullptr) {
        programs().insert(program, std::make_shared<Program>());
    }
}

template <auto entry, typename... Arguments>
cl_program create(Arguments... arguments) {
    cl_program program = (next.*entry)(arguments...);
    if (program != nullptr) afterwards([&] { add_program(program); });
    return program;
}

// These two give a program that has code already.
cl_program create_built_in(cl_context context, cl_uint device_count, const cl_device_id* devices,
                           const char* names, cl_int* status_out) {
    cl_program program =
        next.clCreateProgramWithBuiltInKernels(context, device_count, devices, names, status_out);
    if (program == nullptr) return nullptr;
    afterwards([&] {
        add_program(program);
        load_code(program);
    });
    return program;
}

cl_program link(cl_context context, cl_uint device_count, const cl_device_id* devices,
                const char* options, cl_uint input_count, const cl_program* inputs,
                void (*notify)(cl_program, void*), void* user_data, cl_int* status_out) {
    std::string source;  // the callback may release the inputs
    if (runtime::settings().inspects_kernels && input_count == 1 && inputs != nullptr) {
        runtime::guarded([&] { source = source_of(inputs[0]); });
    }
    cl_program handle =
        next.clLinkProgram(context, device_count, devices, BuildOptions(context, options).text(),
                           input_count, inputs, notify, user_data, status_out);
    if (handle == nullptr) return nullptr;
    afterwards([&] {
        add_program(handle);
        if (const auto program = programs().find(handle)) {
            const std::lock_guard lock(program->mutex);
            program->linked_source = std::move(source);
        }
        load_code(handle);
    });
    return handle;
}

// A program that has kernels cannot be built again, and keeps its code.
void unload_before_rebuild(cl_program handle) {
    const auto program = programs().find(handle);
    if (program == nullptr) return;
    collect_everywhere(Queue::Effort::opportunistic);
    flush_samples();
    {
        const std::lock_guard lock(program->mutex);
        if (program->code.use_count() == 1) program->code.reset();
    }
    unload_released_code();
}

cl_int build(cl_program program, cl_uint device_count, const cl_device_id* devices,
             const char* options, void (*notify)(cl_program, void*), void* user_data) {
    runtime::guarded([&] { unload_before_rebuild(program); });
    const cl_int status = next.clBuildProgram(
        program, device_count, devices, BuildOptions(program, options).text(), notify, user_data);
    // A build that goes on in the background is loaded with its first kernel.
    if (status == CL_SUCCESS) afterwards([&] { load_code(program); });
    return status;
}

cl_int retain(cl_program program) {
    programs().retain(program);
    return next.clRetainProgram(program);
}

cl_int release(cl_program program) {
    runtime::guarded([&] {
        auto released = programs().release(program);
        if (released == nullptr) return;
        immortal<Orphans>().add(program, released->code);
        released.reset();
        collect_everywhere(Queue::Effort::opportunistic);
        unload_released_code();
    });
    return next.clReleaseProgram(program);
}

}  // namespace

SymbolId LoadedCode::symbol(AgentId agent, const std::string& name) const {
    for (const auto& object : objects) {
        if (object->agent != agent) continue;
        const auto found = std::ranges::find(object->symbols, name, &runtime::Symbol::name);
        if (found != object->symbols.end()) return found->id;
    }
    return SymbolId::none;
}

std::shared_ptr<LoadedCode> load_code(cl_program handle) {
    if (programs().find(handle) == nullptr) {
        if (auto code = immortal<Orphans>().find(handle)) return code;
        add_program(handle);
    }
    const auto program = programs().find(handle);
    if (program == nullptr) return nullptr;
    const std::lock_guard lock(program->mutex);
    if (program->code != nullptr) return program->code;
    const auto objects = define_objects(handle);
    if (objects.empty()) return nullptr;
    std::string source = runtime::settings().inspects_kernels ? source_of(handle) : "";
    if (source.empty()) source = program->linked_source;
    program->code =
        std::shared_ptr<LoadedCode>(new LoadedCode{objects, std::move(source)}, release_later);
    for (const auto& object : objects) runtime::report_load(object);
    return program->code;
}

std::vector<std::string> binaries_of(cl_program program) {
    std::vector<std::string> binaries;
    for (const std::size_t size :
         query_list<std::size_t>(next.clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES)) {
        binaries.emplace_back(size, '\0');
    }
    std::vector<char*> places;
    places.reserve(binaries.size());
    for (std::string& binary : binaries) places.push_back(binary.data());
    const cl_int status = next.clGetProgramInfo(
        program, CL_PROGRAM_BINARIES, places.size() * sizeof(char*), places.data(), nullptr);
    if (status != CL_SUCCESS) binaries.clear();
    return binaries;
}

void unload_released_code() {
    while (released_code != nullptr) {
        const std::unique_ptr<LoadedCode> code(released_code);
        released_code = code->next_released;
        for (const auto& [file, id] : code->machine_code) runtime::report_unload(id);
        for (const auto& object : code->objects) runtime::report_unload(object->id);
    }
}

void install_program_hooks(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    table.clCreateProgramWithSource = create<&Table::clCreateProgramWithSource>;
    table.clCreateProgramWithBinary = create<&Table::clCreateProgramWithBinary>;
    table.clCreateProgramWithIL = create<&Table::clCreateProgramWithIL>;
    table.clCreateProgramWithBuiltInKernels = create_built_in;
    table.clLinkProgram = link;
    table.clBuildProgram = build;
    table.clRetainProgram = retain;
    table.clReleaseProgram = release;
}

}  // namespace warpwave::opencl

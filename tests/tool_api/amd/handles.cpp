#include "tool_api/amd/handles.hpp"

#include <dlfcn.h>

#include <array>
#include <mutex>
#include <sstream>
#include <utility>

namespace {

thread_local int current_device = 0;

void choose_device(int device) {
    if (std::exchange(current_device, device) != device) CHECK(hipSetDevice(device));
}

}  // namespace

OnDevice::OnDevice(int device) : outer_(current_device) { choose_device(device); }
OnDevice::~OnDevice() { choose_device(outer_); }
int OnDevice::current() { return current_device; }

std::filesystem::path program_folder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

const std::string& code_object(const std::string& name) {
    const std::ifstream file(program_folder() / ".." / (name + ".co"), std::ios::binary);
    REQUIRE(file.good());
    std::ostringstream contents;
    contents << file.rdbuf();
    return *new std::string(contents.str());
}

hipModule_t counted_program(int device) {
    static std::array<std::once_flag, 2> loaded;
    static std::array<hipModule_t, 2> modules{};
    std::call_once(loaded.at(device), [device] {
        const OnDevice chosen(device);
        CHECK(hipModuleLoadData(&modules.at(device), code_object("counted").data()));
    });
    return modules.at(device);
}

const KernelLibrary& load_kernel_library() {
    void* library = dlopen((program_folder() / "libtool_api_kernels.so").c_str(), RTLD_NOW);
    REQUIRE(library != nullptr);
    return *reinterpret_cast<const KernelLibrary* (*)()>(dlsym(library, "kernel_library"))();
}

hipStream_t new_stream() {
    hipStream_t stream = nullptr;
    CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

int hip_major_version() {
    int version = 0;
    CHECK(hipRuntimeGetVersion(&version));
    return version / 10'000'000;
}

const rocprofiler_agent_t& agent_of_device(int device) {
    int bus = 0;
    CHECK(hipDeviceGetAttribute(&bus, hipDeviceAttributePciBusId, device));
    for (const rocprofiler_agent_t* agent : list_agents()) {
        const bool is_gpu = agent->type == ROCPROFILER_AGENT_TYPE_GPU;
        if (is_gpu && agent->location_id >> 8 == static_cast<uint32_t>(bus)) return *agent;
    }
    throw std::runtime_error("no agent is on bus " + std::to_string(bus));
}

std::vector<hsa_agent_t> hsa_agents() {
    using List = std::vector<hsa_agent_t>;
    const auto keep = [](hsa_agent_t agent, void* list) {
        static_cast<List*>(list)->push_back(agent);
        return HSA_STATUS_SUCCESS;
    };
    List list;
    CHECK(hsa_init());
    CHECK(hsa_iterate_agents(keep, &list));
    return list;
}

hsa_amd_memory_pool_t first_pool_of(hsa_agent_t agent) {
    const auto keep = [](hsa_amd_memory_pool_t pool, void* first) {
        *static_cast<hsa_amd_memory_pool_t*>(first) = pool;
        return HSA_STATUS_INFO_BREAK;
    };
    hsa_amd_memory_pool_t first{};
    REQUIRE(hsa_amd_agent_iterate_memory_pools(agent, keep, &first) == HSA_STATUS_INFO_BREAK);
    return first;
}

HsaCopy::HsaCopy(hsa_agent_t from_agent, hsa_agent_t to_agent)
    : source_agent(from_agent), target_agent(to_agent) {
    CHECK(hsa_amd_memory_pool_allocate(first_pool_of(source_agent), size_bytes, 0, &source));
    CHECK(hsa_amd_memory_pool_allocate(first_pool_of(target_agent), size_bytes, 0, &target));
    const std::array both{source_agent, target_agent};
    for (void* memory : {source, target}) {
        CHECK(hsa_amd_agents_allow_access(both.size(), both.data(), nullptr, memory));
    }
    CHECK(hsa_signal_create(1, 0, nullptr, &done));
}

hsa_status_t HsaCopy::submit() const {
    return hsa_amd_memory_async_copy(target, target_agent, source, source_agent, size_bytes, 0,
                                     nullptr, done);
}

void HsaCopy::wait() const {
    REQUIRE(hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                      HSA_WAIT_STATE_BLOCKED) == 0);
}

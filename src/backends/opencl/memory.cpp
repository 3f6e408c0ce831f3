#include "backends/opencl/memory.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <tuple>

#include "backends/opencl/enqueue.hpp"
#include "backends/opencl/extensions.hpp"
#include "backends/opencl/handle_table.hpp"
#include "base/immortal.hpp"
#include "base/pages.hpp"

namespace warpwave::opencl {
namespace {

using records::AllocationOperation;

struct MemoryObject {
    bool has_own_storage;  // unlike a sub-buffer, or an image made from a buffer
};

struct Memory {
    HandleTable<MemoryObject> objects;
    std::atomic<bool> has_foreign_objects{false};
    std::mutex mutex;
    std::map<std::uintptr_t, Addressed> ranges;
    std::map<std::pair<std::uintptr_t, std::uintptr_t>, std::uint64_t> writable_mappings;
};

Memory& memory() { return immortal<Memory>(); }

void report_created(runtime::Allocation& allocation, cl_mem object) {
    afterwards([&] {
        const bool own_storage = property<cl_mem>(object, CL_MEM_ASSOCIATED_MEMOBJECT) == nullptr;
        memory().objects.insert(object, std::make_shared<MemoryObject>(MemoryObject{own_storage}));
        if (!own_storage) return;
        allocation.report({AllocationOperation::allocate, address_of(object),
                           agent_of(property<cl_context>(object, CL_MEM_CONTEXT)),
                           property<std::size_t>(object, CL_MEM_SIZE)});
    });
}

runtime::Allocation begin_allocating(cl_context context, std::size_t size_bytes) {
    return runtime::Allocation([&] {
        runtime::Allocation::Change change{AllocationOperation::allocate, 0, {}, size_bytes};
        runtime::guarded([&] { change.agent = agent_of(context); });
        return change;
    });
}

// Only a buffer's size is known beforehand.
template <auto entry, typename... Arguments>
cl_mem create_object(Arguments... arguments) {
    runtime::Allocation allocation;
    cl_mem object = (next.*entry)(arguments...);
    if (object != nullptr) report_created(allocation, object);
    return object;
}

template <auto entry, std::size_t size_index, typename... Arguments>
cl_mem create_buffer(cl_context context, Arguments... others) {
    auto allocation = begin_allocating(context, std::get<size_index - 1>(std::tuple{others...}));
    cl_mem object = (next.*entry)(context, others...);
    if (object != nullptr) report_created(allocation, object);
    return object;
}

cl_int retain_object(cl_mem object) {
    memory().objects.retain(object);
    return next.clRetainMemObject(object);
}

void forget_mappings(cl_mem object) {
    const std::lock_guard lock(memory().mutex);
    auto& mappings = memory().writable_mappings;
    mappings.erase(mappings.lower_bound({address_of(object), 0}),
                   mappings.lower_bound({address_of(object) + 1, 0}));
}

cl_int release_object(cl_mem object) {
    const auto last_reference = memory().objects.release(object);
    if (last_reference == nullptr) return next.clReleaseMemObject(object);
    forget_mappings(object);
    if (!last_reference->has_own_storage) return next.clReleaseMemObject(object);
    auto allocation = begin_freeing(object);
    const cl_int status = next.clReleaseMemObject(object);
    if (status == CL_SUCCESS) report_freed(allocation, object);
    return status;
}

Word create_object_by_extension(ExtensionCall& call) {
    runtime::Allocation allocation;
    const Word object = call.forward();
    if (object != 0) report_created(allocation, from_word<cl_mem>(object));
    return object;
}

void* allocate_virtual(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    auto allocation = begin_allocating(context, size);
    void* address = next.clSVMAlloc(context, flags, size, alignment);
    if (address == nullptr) return nullptr;
    const bool is_fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
    afterwards([&] {
        report_allocated(allocation, {address, size, agent_of(context), context,
                                      is_fine ? Sharing::at_any_time : Sharing::while_mapped});
    });
    return address;
}

void free_virtual(cl_context context, void* address) {
    const counters::NoReplay no_replay;
    if (!forget_allocation(address)) return next.clSVMFree(context, address);
    auto allocation = begin_freeing(address);
    next.clSVMFree(context, address);
    report_freed(allocation, address);
}

cl_int enqueue_free_virtual(cl_command_queue queue, cl_uint count, void** addresses,
                            void (*free_function)(cl_command_queue, cl_uint, void**, void*),
                            void* user_data, cl_uint wait_count, const cl_event* wait_list,
                            cl_event* event) {
    const counters::NoReplay no_replay;
    runtime::Allocation allocation;
    const cl_int status = next.clEnqueueSVMFree(queue, count, addresses, free_function, user_data,
                                                wait_count, wait_list, event);
    // A function of the program's own frees with clSVMFree, which is reported then.
    if (status != CL_SUCCESS || free_function != nullptr) return status;
    for (cl_uint index = 0; index < count; ++index) {
        if (forget_allocation(addresses[index])) report_freed(allocation, addresses[index]);
    }
    return status;
}

template <auto entry, typename... Arguments>
cl_int acquire_foreign(Arguments... arguments) {
    const cl_int status = (next.*entry)(arguments...);
    if (status == CL_SUCCESS) memory().has_foreign_objects = true;
    return status;
}

// Needs the mutex.
auto mappings_within(const Addressed& allocation) {
    auto& mappings = memory().writable_mappings;
    const std::uintptr_t start = address_of(allocation.address);
    return std::pair(mappings.lower_bound({0, start}),
                     mappings.lower_bound({0, start + allocation.size_bytes}));
}

}  // namespace

void report_allocated(runtime::Allocation& allocation, const Addressed& allocated) {
    const std::uintptr_t address = address_of(allocated.address);
    allocation.report(
        {AllocationOperation::allocate, address, allocated.agent, allocated.size_bytes});
    const std::lock_guard lock(memory().mutex);
    memory().ranges[address] = allocated;
}

std::vector<Addressed> allocations_in(cl_context context) {
    std::vector<Addressed> found;
    const std::lock_guard lock(memory().mutex);
    for (const auto& [address, allocation] : memory().ranges) {
        if (allocation.context == context) found.push_back(allocation);
    }
    return found;
}

bool is_live(cl_mem object) { return memory().objects.find(object) != nullptr; }

bool has_foreign_objects() { return memory().has_foreign_objects; }

bool forget_allocation(const void* address) {
    const std::lock_guard lock(memory().mutex);
    const auto entry = memory().ranges.extract(address_of(address));
    if (entry.empty()) return false;
    const auto [first, last] = mappings_within(entry.mapped());
    memory().writable_mappings.erase(first, last);
    return true;
}

runtime::Allocation begin_freeing(const void* address) {
    return runtime::Allocation([&] {
        return runtime::Allocation::Change{AllocationOperation::free, address_of(address)};
    });
}

void report_freed(runtime::Allocation& allocation, const void* address) {
    allocation.report({AllocationOperation::free, address_of(address)});
}

AgentId agent_holding(const void* address) {
    const std::lock_guard lock(memory().mutex);
    const auto after = memory().ranges.upper_bound(address_of(address));
    if (after == memory().ranges.begin()) return AgentId::host;
    const auto& [start, range] = *std::prev(after);
    return address_of(address) < start + range.size_bytes ? range.agent : AgentId::host;
}

void remember_mapping(cl_mem object, const void* address, std::uint64_t writable_bytes) {
    const std::lock_guard lock(memory().mutex);
    memory().writable_mappings[{address_of(object), address_of(address)}] = writable_bytes;
}

std::uint64_t take_writable_bytes(cl_mem object, const void* address) {
    const std::lock_guard lock(memory().mutex);
    const auto entry =
        memory().writable_mappings.extract({address_of(object), address_of(address)});
    return entry.empty() ? 0 : entry.mapped();
}

bool is_mapped_for_writing(const Addressed& allocation) {
    const std::lock_guard lock(memory().mutex);
    const auto [first, last] = mappings_within(allocation);
    return first != last;
}

void install_memory_hooks(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    table.clCreateBuffer = create_buffer<&Table::clCreateBuffer, 2>;
    table.clCreateBufferWithProperties = create_buffer<&Table::clCreateBufferWithProperties, 3>;
    table.clCreateSubBuffer = create_object<&Table::clCreateSubBuffer>;
    table.clCreateImage = create_object<&Table::clCreateImage>;
    table.clCreateImage2D = create_object<&Table::clCreateImage2D>;
    table.clCreateImage3D = create_object<&Table::clCreateImage3D>;
    table.clCreateImageWithProperties = create_object<&Table::clCreateImageWithProperties>;
    table.clCreatePipe = create_object<&Table::clCreatePipe>;
    table.clRetainMemObject = retain_object;
    table.clReleaseMemObject = release_object;
    table.clSVMAlloc = allocate_virtual;
    table.clSVMFree = free_virtual;
    table.clEnqueueSVMFree = enqueue_free_virtual;
    table.clEnqueueAcquireGLObjects = acquire_foreign<&Table::clEnqueueAcquireGLObjects>;
    table.clEnqueueAcquireEGLObjectsKHR = acquire_foreign<&Table::clEnqueueAcquireEGLObjectsKHR>;
    hook_extension("clCreateBufferNV", create_object_by_extension);
    hook_extension("clCreateBufferWithPropertiesINTEL", create_object_by_extension);
}

}  // namespace warpwave::opencl

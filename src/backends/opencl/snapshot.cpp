#include "backends/opencl/snapshot.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <new>
#include <string>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"

namespace warpwave::opencl {
namespace {

constexpr const char* no_room = "there is no room for a copy of the memory that they can change";

std::array<std::size_t, 3> whole_region(cl_mem image, cl_mem_object_type type) {
    const auto extent = [image](cl_image_info name) {
        return std::max<std::size_t>(1, query<std::size_t>(next.clGetImageInfo, image, name));
    };
    const bool is_row_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    const bool is_plane_array = type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    const bool is_row = type == CL_MEM_OBJECT_IMAGE1D;
    return {
        extent(CL_IMAGE_WIDTH),
        is_row ? 1 : extent(is_row_array ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT),
        is_row || is_row_array ? 1 : extent(is_plane_array ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH)};
}

}  // namespace

Snapshot::Snapshot(cl_context context, cl_device_id device, const std::vector<cl_mem>& objects,
                   const std::vector<Addressed>& allocations)
    : device_(device), queue_(next.clCreateCommandQueue(context, device, 0, nullptr)) {
    if (queue_ == nullptr) throw Error("the OpenCL runtime refused a queue for copying memory");
    for (cl_mem object : objects) objects_.push_back(describe(object));
    for (const Addressed& allocation : allocations) allocations_.push_back({allocation});
    allocate_copies(context);
    copy_all(Direction::away);
}

Snapshot::SavedObject Snapshot::describe(cl_mem object) {
    const auto type = query<cl_mem_object_type>(next.clGetMemObjectInfo, object, CL_MEM_TYPE);
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        object = query<cl_mem>(next.clGetImageInfo, object, CL_IMAGE_BUFFER);
    }
    if (next.clRetainMemObject(object) != CL_SUCCESS) throw Error("an argument is not valid");
    SavedObject saved{OwnedMemory(object)};
    if (type == CL_MEM_OBJECT_BUFFER || type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        saved.size_bytes = query<std::size_t>(next.clGetMemObjectInfo, object, CL_MEM_SIZE);
        saved.is_lent = query<void*>(next.clGetMemObjectInfo, object, CL_MEM_HOST_PTR) != nullptr;
    } else {
        saved.region = whole_region(object, type);
        saved.size_bytes = saved.region[0] * saved.region[1] * saved.region[2] *
                           query<std::size_t>(next.clGetImageInfo, object, CL_IMAGE_ELEMENT_SIZE);
    }
    return saved;
}

// Linux promises memory that it lacks, and ends the program when it is used. Restoring also uses
// pages of the originals that the program may never have touched.
void Snapshot::allocate_copies(cl_context context) {
    std::uint64_t host_bytes = 0;
    for (const SavedAllocation& saved : allocations_) host_bytes += saved.original.size_bytes;
    if (query<cl_bool>(next.clGetDeviceInfo, device_, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE) {
        for (const SavedObject& saved : objects_) host_bytes += saved.size_bytes;
    }
    if (host_bytes > available_host_bytes() / 2) throw Error(no_room);

    for (SavedObject& saved : objects_) {
        saved.copy.reset(
            next.clCreateBuffer(context, CL_MEM_READ_WRITE, saved.size_bytes, nullptr, nullptr));
        if (saved.copy == nullptr) throw Error(no_room);
    }
    for (SavedAllocation& saved : allocations_) {
        saved.copy.reset(new (std::nothrow) char[saved.original.size_bytes]);
        if (saved.copy == nullptr) throw Error(no_room);
    }
}

// It is read through a buffer of our own, since the host may have no access to the original.
bool Snapshot::is_unchanged(const SavedObject& saved) const {
    const std::size_t step_bytes = std::min<std::size_t>(saved.size_bytes, 4 << 20);
    auto* context = query<cl_context>(next.clGetCommandQueueInfo, queue_.get(), CL_QUEUE_CONTEXT);
    const OwnedMemory window(next.clCreateBuffer(context, 0, step_bytes, nullptr, nullptr));
    const auto read = [this](cl_mem buffer, std::size_t offset, std::string& into) {
        return next.clEnqueueReadBuffer(queue_.get(), buffer, CL_TRUE, offset, into.size(),
                                        into.data(), 0, nullptr, nullptr) == CL_SUCCESS;
    };
    std::string now;
    std::string before;
    for (std::size_t offset = 0; offset < saved.size_bytes; offset += step_bytes) {
        now.resize(std::min(step_bytes, saved.size_bytes - offset));
        before.resize(now.size());
        const bool is_read =
            next.clEnqueueCopyBuffer(queue_.get(), saved.original.get(), window.get(), offset, 0,
                                     now.size(), 0, nullptr, nullptr) == CL_SUCCESS &&
            read(window.get(), 0, now) && read(saved.copy.get(), offset, before);
        if (!is_read || now != before) return false;
    }
    return true;
}

cl_int Snapshot::copy(const SavedObject& saved, Direction direction) const {
    const bool is_back = direction == Direction::back;
    // The program may have lent memory that cannot be written, such as a constant.
    if (is_back && saved.is_lent && is_unchanged(saved)) return CL_SUCCESS;
    cl_mem from = is_back ? saved.copy.get() : saved.original.get();
    cl_mem to = is_back ? saved.original.get() : saved.copy.get();
    const std::array<std::size_t, 3> origin{};
    if (saved.region == origin) {
        return next.clEnqueueCopyBuffer(queue_.get(), from, to, 0, 0, saved.size_bytes, 0, nullptr,
                                        nullptr);
    }
    if (is_back) {
        return next.clEnqueueCopyBufferToImage(queue_.get(), from, to, 0, origin.data(),
                                               saved.region.data(), 0, nullptr, nullptr);
    }
    return next.clEnqueueCopyImageToBuffer(queue_.get(), from, to, origin.data(),
                                           saved.region.data(), 0, 0, nullptr, nullptr);
}

cl_int Snapshot::copy(const SavedAllocation& saved, Direction direction) const {
    auto copy_bytes = next.clEnqueueSVMMemcpy;
    if (saved.original.sharing == Sharing::unified_on_device) {
        auto* platform = query<cl_platform_id>(next.clGetDeviceInfo, device_, CL_DEVICE_PLATFORM);
        copy_bytes = reinterpret_cast<decltype(copy_bytes)>(
            next.clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueMemcpyINTEL"));
    }
    if (copy_bytes == nullptr) return CL_INVALID_OPERATION;
    void* from = saved.original.address;
    void* to = saved.copy.get();
    if (direction == Direction::back) std::swap(from, to);
    return copy_bytes(queue_.get(), CL_FALSE, to, from, saved.original.size_bytes, 0, nullptr,
                      nullptr);
}

// It cannot give up waiting, since the copies would go on. They depend on nothing.
void Snapshot::copy_all(Direction direction) const {
    cl_int failure = CL_SUCCESS;
    const auto check = [&](cl_int status) { failure = std::min(failure, status); };
    for (const SavedObject& saved : objects_) check(copy(saved, direction));
    for (const SavedAllocation& saved : allocations_) check(copy(saved, direction));
    check(next.clFinish(queue_.get()));
    if (failure == CL_MEM_OBJECT_ALLOCATION_FAILURE) throw Error(no_room);
    if (failure == CL_SUCCESS) return;
    throw Error("copying their memory failed with OpenCL's error " + std::to_string(failure));
}

}  // namespace warpwave::opencl

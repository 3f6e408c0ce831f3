#pragma once

#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <array>
#include <string>

#include "programs/scenario.hpp"

// A device of the platform whose name holds $TEST_PLATFORM (PoCL by default), with a
// context, an in-order queue and a program.
class Device {
  public:
    Device() : Device(0) {}

    explicit Device(cl_uint index_in_platform) : device_index(index_in_platform) {
        const char* chosen = std::getenv("TEST_PLATFORM");
        std::array<cl_platform_id, 16> platforms{};
        cl_uint count = 0;
        CHECK(clGetPlatformIDs(platforms.size(), platforms.data(), &count));
        for (cl_uint index = 0; index < count && platform == nullptr; ++index) {
            char name[256] = {};
            CHECK(clGetPlatformInfo(platforms[index], CL_PLATFORM_NAME, 255, name, nullptr));
            if (std::string(name).find(chosen != nullptr ? chosen : "Portable") !=
                std::string::npos) {
                platform = platforms[index];
            }
        }
        REQUIRE(platform != nullptr);
        std::vector<cl_device_id> devices(device_index + 1);
        CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, device_index + 1, devices.data(),
                             nullptr));
        id = devices.back();
        context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
        queue = new_queue();
        program = new_program(source);
    }

    cl_command_queue new_queue(cl_command_queue_properties flags = 0) const {
        cl_command_queue made = clCreateCommandQueue(context, id, flags, nullptr);
        REQUIRE(made != nullptr);
        return made;
    }

    cl_mem new_buffer(size_t size_bytes) const {
        std::vector<char> zeros(size_bytes);
        cl_mem made =
            clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size_bytes, zeros.data(), nullptr);
        REQUIRE(made != nullptr);
        return made;
    }

    cl_program new_program(const char* text, const char* options = "") const {
        cl_program made = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
        CHECK(clBuildProgram(made, 1, &id, options, nullptr, nullptr));
        return made;
    }

    cl_kernel new_kernel(const char* name, cl_mem buffer) const {
        cl_kernel made = clCreateKernel(program, name, nullptr);
        CHECK(clSetKernelArg(made, 0, sizeof(cl_mem), &buffer));
        return made;
    }

    cl_int first_number(cl_mem buffer) const {
        cl_int value = 0;
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr,
                                  nullptr));
        return value;
    }

    template <typename Value>
    Value property(cl_device_info name) const {
        Value value{};
        clGetDeviceInfo(id, name, sizeof value, &value, nullptr);
        return value;
    }

    // Skips the scenario if the device lacks the extension.
    cl_version require_extension(const std::string& name) const {
        for (const auto& extension :
             property<std::array<cl_name_version, 256>>(CL_DEVICE_EXTENSIONS_WITH_VERSION)) {
            if (extension.name == name) return extension.version;
        }
        skip(("the device lacks " + name).c_str());
    }

    // Calls an extension function. The arguments must have exactly the types that it takes.
    template <typename Result = cl_int, typename... Arguments>
    Result call(const char* name, Arguments... arguments) const {
        void* function = clGetExtensionFunctionAddressForPlatform(platform, name);
        REQUIRE(function != nullptr);
        return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
    }

    cl_uint device_index;
    cl_platform_id platform = nullptr;
    cl_device_id id = nullptr;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    cl_program program = nullptr;

  private:
    static constexpr const char* source = R"(
        kernel void increment(global int* values) { atomic_inc(values); }

        kernel void stage(global int* values, local int* extra) {
            local int tile[200];
            const size_t item = get_local_id(0);
            tile[item] = extra[item] = values[item];
            barrier(CLK_LOCAL_MEM_FENCE);
            values[item] = tile[values[0] % 200] + extra[get_local_size(0) - 1 - item];
        }

        kernel void spin(global volatile int* values) {
            for (int round = 0; round < 1000000; ++round) values[0] += 1;
        })";
};

// Launches one work-item.
inline cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_event* event = nullptr,
                     cl_event after = nullptr) {
    const size_t one = 1;
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, after != nullptr ? 1 : 0,
                                  after != nullptr ? &after : nullptr, event);
}

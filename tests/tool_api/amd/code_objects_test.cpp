// What AMD's loader tells of code objects and kernels, and the host's functions for them.
#include <elf.h>
#include <unistd.h>

#include <map>
#include <span>

#include "tool_api/amd/handles.hpp"

namespace {

using HostSymbolData = rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t;

constexpr const char* host_symbol_load = "CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER enter";

SymbolData symbol_named(const Listener& listener, const std::string& name) {
    for (const Event& event : listener.events(symbol_load)) {
        if (kernel_name(event) == name) return event.as<SymbolData>();
    }
    throw std::runtime_error("no symbol is named " + name);
}

// The address in the file of its executable segment.
uint64_t start_of_code(const std::string& image) {
    const auto& file = *reinterpret_cast<const Elf64_Ehdr*>(image.data());
    const auto* segments = reinterpret_cast<const Elf64_Phdr*>(image.data() + file.e_phoff);
    for (const Elf64_Phdr& segment : std::span(segments, file.e_phnum)) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) return segment.p_vaddr;
    }
    throw std::runtime_error("the code object has no code");
}

// Making the stream loads HIP's own code object, which is thus the first.
void run_occupy(const KernelLibrary& kernels) {
    kernels.launch_occupy(1, 1, 0, new_stream());
    CHECK(hipDeviceSynchronize());
}

void expect_host_symbols_after_their_kernels(const Listener& listener,
                                             const KernelLibrary& kernels) {
    ASSERT_EQ(listener.names(),
              (Names{object_load, symbol_load, host_symbol_load, symbol_load, host_symbol_load}));
    const Events events = listener.events();
    std::map<std::string, const void*> functions;
    Values ids;
    for (const size_t index : {1, 3}) {
        const auto& symbol = events[index].as<SymbolData>();
        const auto& host = events[index + 1].as<HostSymbolData>();
        EXPECT_EQ(host.kernel_id, symbol.kernel_id);
        EXPECT_EQ(host.code_object_id, symbol.code_object_id);
        EXPECT_EQ(host.device_function, kernel_name(events[index]));
        functions[host.device_function] = host.host_function.ptr;
        ids.push_back(host.host_function_id);
    }
    EXPECT_EQ(functions,
              (decltype(functions){{occupy_name, kernels.occupy}, {"spill", kernels.spill}}));
    EXPECT_EQ(sorted(ids), (Values{1, 2}));
}

TEST(AmdCodeObjects, HaveThePlacesThatTheLoaderChose) {
    Listener listener;
    const Tool tool([&] { listener.with_runtimes_own_code().callbacks(code_callbacks).start(); });
    const hsa_agent_t gpu = hsa_agents().at(2);
    const std::string& image = code_object("first");
    hsa_code_object_reader_t reader{};
    hsa_executable_t executable{};
    CHECK(hsa_code_object_reader_create_from_memory(image.data(), image.size(), &reader));
    CHECK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, "",
                                    &executable));
    CHECK(hsa_executable_load_agent_code_object(executable, gpu, reader, "", nullptr));
    EXPECT_EQ(listener.count(), 0U);
    CHECK(hsa_executable_freeze(executable, ""));

    const auto object = listener.only(object_load).as<ObjectData>();
    EXPECT_EQ(object.code_object_id, 1U);
    EXPECT_EQ(object.hsa_agent.handle, gpu.handle);
    EXPECT_EQ(object.agent_id.handle, list_agents().at(2)->id.handle);
    EXPECT_EQ(object.uri, "memory://" + std::to_string(getpid()) + "#offset=" +
                              text_of(image.data()) + "&size=" + std::to_string(image.size()));
    EXPECT_EQ(object.storage_type, ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY);
    EXPECT_EQ(object.memory_base, number(image.data()));
    EXPECT_EQ(object.memory_size, image.size());
    EXPECT_EQ(static_cast<uint64_t>(object.load_delta), object.load_base);  // it is linked at 0

    hsa_executable_symbol_t handle{};
    uint64_t descriptor = 0;
    CHECK(hsa_executable_get_symbol_by_name(executable, "first.kd", &gpu, &handle));
    CHECK(hsa_executable_symbol_get_info(handle, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                         &descriptor));
    const SymbolData symbol = symbol_named(listener, "first");
    EXPECT_EQ(symbol.kernel_object, descriptor);
    EXPECT_LT(symbol.kernel_object - object.load_base, object.load_size);
    EXPECT_EQ(symbol.kernel_address.value - object.load_base, start_of_code(image));
    EXPECT_EQ(symbol.kernel_address.value, descriptor + symbol.kernel_code_entry_byte_offset);

    CHECK(hsa_executable_destroy(executable));
    EXPECT_EQ(listener.names(), (Names{object_load, symbol_load, object_unload, symbol_unload}));
    EXPECT_EQ(listener.only(object_unload).as<ObjectData>().load_base, object.load_base);
}

TEST(AmdCodeObjects, KernelsHaveTheirSegmentSizesAndRegisters) {
    Listener listener;
    const Tool tool([&] { listener.with_runtimes_own_code().callbacks(code_callbacks).start(); });
    const KernelLibrary& kernels = load_kernel_library();
    hipFuncAttributes of_spill{};
    CHECK(hipFuncGetAttributes(&of_spill, kernels.spill));

    const SymbolData occupy = symbol_named(listener, occupy_name);
    EXPECT_EQ(occupy.kernarg_segment_size, 24U);
    EXPECT_EQ(occupy.kernarg_segment_alignment, 16U);
    EXPECT_EQ(occupy.group_segment_size, 400U);
    EXPECT_EQ(occupy.private_segment_size, 0U);
    // It uses 51, 41 and 11. Scalar registers come in sixteens, and the others in fours that add up
    // to eights.
    EXPECT_EQ((Values{occupy.sgpr_count, occupy.arch_vgpr_count, occupy.accum_vgpr_count}),
              (Values{64, 44, 12}));
    EXPECT_GE(of_spill.localSizeBytes, 4096 * sizeof(int));
    EXPECT_EQ(symbol_named(listener, "spill").private_segment_size, of_spill.localSizeBytes);
}

TEST(AmdCodeObjects, OfAProgramLoadFromItsFileAtTheFirstLaunchOnEachDevice) {
    Listener listener;
    const Tool tool([&] {
        listener.with_runtimes_own_code().callbacks(code_callbacks).records(kernel_records).start();
    });
    const KernelLibrary& kernels = load_kernel_library();
    for (const int device : {0, 1}) {
        CHECK(hipSetDevice(device));
        run_occupy(kernels);
    }
    listener.flush();

    std::map<uint64_t, ObjectData> objects;
    for (const Event& event : listener.events(object_load)) {
        objects[event.as<ObjectData>().code_object_id] = event.as<ObjectData>();
    }
    std::map<uint64_t, SymbolData> symbols;
    for (const Event& event : listener.events(symbol_load)) {
        EXPECT_TRUE(
            symbols.emplace(event.as<SymbolData>().kernel_id, event.as<SymbolData>()).second);
    }
    for (const int device : {0, 1}) {
        const auto info =
            listener.events(kernel_record).at(device).as<KernelRecord>().dispatch_info;
        const SymbolData& symbol = symbols.at(info.kernel_id);
        const ObjectData& object = objects.at(symbol.code_object_id);
        EXPECT_EQ(symbol.kernel_name, occupy_name + std::string(".kd"));
        EXPECT_EQ(info.agent_id.handle, agent_of_device(device).id.handle);
        EXPECT_EQ(object.agent_id.handle, info.agent_id.handle);
        const std::string uri = object.uri;
        EXPECT_TRUE(uri.starts_with("file:///")) << uri;
        EXPECT_NE(uri.find("/libtool_api_kernels.so#offset="), std::string::npos) << uri;
    }
}

TEST(AmdCodeObjects, HipsOwnAreReportedOnceAndNameTheKernelsThatFill) {
    Listener listener;
    const Tool tool(
        [&] {
            listener.with_runtimes_own_code()
                .callbacks(code_callbacks)
                .records(kernel_records)
                .start();
        },
        [&] { listener.flush(); });
    const Workload work;
    CHECK(hipMemsetAsync(work.handles().scratch, 1, 4096, work.handles().stream));
    tool.finalize();

    EXPECT_EQ(listener.count(object_load), 2U);
    EXPECT_EQ(listener.count(object_unload), 2U);
    EXPECT_EQ(listener.count(symbol_unload), listener.count(symbol_load));
    const SymbolData fill = symbol_named(listener, "__amd_rocclr_fillBufferAligned");
    EXPECT_EQ(fill.code_object_id, 1U);
    EXPECT_EQ(listener.only(kernel_record).as<KernelRecord>().dispatch_info.kernel_id,
              fill.kernel_id);
}

TEST(HostSymbols, FollowTheirKernelsAndHaveNoUnload) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(code_callbacks).start(); });
    const KernelLibrary& kernels = load_kernel_library();
    run_occupy(kernels);
    expect_host_symbols_after_their_kernels(listener, kernels);
    tool.finalize();
    const Names names = listener.names();
    EXPECT_EQ(Names(names.begin() + 5, names.end()),
              (Names{object_unload, symbol_unload, symbol_unload}));
}

TEST(HostSymbols, ThatWereRegisteredBeforeThereWasAToolAreKnownToo) {
    const KernelLibrary& kernels = load_kernel_library();
    run_occupy(kernels);
    Listener listener;
    const Tool tool([&] { listener.callbacks(code_callbacks).start(); });
    expect_host_symbols_after_their_kernels(listener, kernels);
}

}  // namespace

// Programs as code objects, and their kernels as symbols.
#include <latch>
#include <map>
#include <set>

#include "tool_api/workload.hpp"

namespace {

TEST(CodeObjects, ABuildLoadsTheObjectAndThenItsSymbolsOnThatThread) {
    Listener listener;
    Listener of_all;
    const Tool tool([&] {
        listener.callbacks(code_callbacks).start();
        of_all.with_runtimes_own_code().callbacks(code_callbacks).start();
    });
    const Workload work;
    ASSERT_EQ(listener.names(), (Names{object_load, symbol_load, symbol_load, symbol_load}));
    EXPECT_EQ(values(listener.events(), &Event::heard_on), Values(4, this_thread()));
    EXPECT_EQ(values(listener.events(), &Event::id), Values(4, 0));

    const auto object = listener.only(object_load).as<ObjectData>();
    EXPECT_EQ(object.code_object_id, api.own_object_count + 1);
    EXPECT_EQ(object.agent_id.handle, work.agent().id.handle);
    EXPECT_STRNE(object.uri, nullptr);
    ASSERT_EQ(object.storage_type, ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the interface gives the address as a number
    const std::string image(reinterpret_cast<const char*>(object.memory_base), object.memory_size);
    EXPECT_NE(image.find(api.text_in_image), std::string::npos);

    std::set<std::string> names;
    for (const Event& event : listener.events(symbol_load)) {
        EXPECT_EQ(event.as<SymbolData>().code_object_id, object.code_object_id);
        names.insert(kernel_name(event));
    }
    EXPECT_EQ(names, (std::set<std::string>{"increment", "spin", "stage"}));
    Values ids;
    for (const Event& event : of_all.events(symbol_load)) {
        ids.push_back(event.as<SymbolData>().kernel_id);
    }
    EXPECT_EQ(sorted(ids), from_one_to(ids.size()));
}

TEST(CodeObjects, EachIsReportedOnceAndAtExitTheNewestIsUnloadedFirst) {
    Listener listener;
    const Names expected{"load 2",   "load first",    "load 3",   "load second",
                         "unload 3", "unload second", "unload 2", "unload first"};
    check_at_exit([&] { EXPECT_EQ(story(listener), expected); });
    const Tool tool([&] { listener.callbacks(code_callbacks); },
                    [&] { EXPECT_EQ(story(listener), expected); });
    const Workload work;
    listener.start();
    work.build("first");
    work.build("second");
    std::exit(0);
}

TEST(CodeObjects, ReleasesThatRaceFinalizationUnloadOnce) {
    constexpr size_t count = 6;
    Listener listener;
    size_t heard = 0;
    const Tool tool([&] { listener.callbacks(code_callbacks); }, [&] { heard = listener.count(); });
    const Workload work;
    listener.start();
    std::array<Program, count> programs{};
    for (Program& program : programs) program = work.build("first");
    std::latch ready(count + 1);
    on_threads(count + 1, [&](size_t index) {
        ready.arrive_and_wait();
        if (index == count) return tool.finalize();
        programs.at(index).release();
    });
    Values unloaded;
    for (const Event& event : listener.events(object_unload)) {
        unloaded.push_back(event.as<ObjectData>().code_object_id - api.own_object_count);
    }
    EXPECT_EQ(sorted(unloaded), (Values{2, 3, 4, 5, 6, 7}));
    EXPECT_EQ(listener.count(symbol_unload), count);
    EXPECT_EQ(heard, 4 * count);
}

TEST(CodeObjects, TheUnloadGoesToExactlyThoseWhoSawTheLoadWithTheirUserData) {
    Listener earlier;
    Listener later;
    uint64_t next_tag = 11;
    const auto tag = [&](const Event& event) { *event.kept = next_tag++; };
    const Tool tool([&] {
        earlier.callbacks(code_callbacks, tag);
        later.callbacks(code_callbacks, tag);
    });
    const Workload work;
    earlier.start();
    const Program first = work.build("first");
    earlier.stop();
    later.start();
    const Program second = work.build("second");
    first.release();
    second.release();
    work.release_program();
    EXPECT_EQ(story(earlier), (Names{"load 2", "load first", "unload 2", "unload first"}));
    EXPECT_EQ(story(later), (Names{"load 3", "load second", "unload 3", "unload second"}));
    EXPECT_EQ(values(earlier.events(), &Event::user_data), (Values{0, 0, 11, 12}));
    EXPECT_EQ(values(later.events(), &Event::user_data), (Values{0, 0, 13, 14}));
}

TEST(CodeObjects, AFlushInTheUnloadDeliversKernelsThatOutlivedTheRelease) {
    Listener listener;
    const auto flush_at_unload = [&](const Event& event) {
        if (event.name == object_unload) listener.flush();
    };
    const Tool tool([&] {
        listener.callbacks(code_callbacks, flush_at_unload).records(kernel_records).start();
    });
    const Workload work;
    const Gate gate = work.launch_held();
    work.launch();
    work.release_program();
    EXPECT_EQ(listener.count(object_unload), 0U);
    gate.open();
    work.collect_garbage();
    listener.wait_for(symbol_unload, Workload::kernels_in_program);
    EXPECT_EQ(listener.names(),
              (Names{object_load, symbol_load, symbol_load, symbol_load, object_unload,
                     kernel_record, kernel_record, symbol_unload, symbol_unload, symbol_unload}));
}

TEST(CodeObjects, RecycledHandlesGetNewIdsAndTheirDispatchesTheRightNames) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(code_callbacks).records(kernel_records); });
    const Workload work;
    listener.start();
    const Names run{"first", "second", "first", "second"};
    for (const std::string& name : run) {
        const Program program = work.build(name);
        program.run();
        program.release();
    }
    listener.flush();
    listener.wait_for(symbol_unload, run.size());

    std::map<uint64_t, std::string> names_by_id;  // read after the unloads, which names outlive
    for (const Event& event : listener.events(symbol_load)) {
        names_by_id[event.as<SymbolData>().kernel_id] = kernel_name(event);
    }
    EXPECT_EQ(names_by_id.size(), run.size());
    Names recorded;
    for (const Event& event : listener.events(kernel_record)) {
        recorded.push_back(names_by_id[event.as<KernelRecord>().dispatch_info.kernel_id]);
    }
    EXPECT_EQ(recorded, run);
}

TEST(CodeObjects, AnUnloadFollowsItsDispatchesAlsoIfACompleteCallbackFindsThemFinished) {
    Listener listener;
    const Workload work;
    Gate gate;
    std::atomic<bool> is_released{false};
    const auto finish_the_rest = [&](const Event& event) {
        if (event.name != kernel_complete || listener.count(kernel_complete) != 1) return;
        is_released.wait(false);
        gate.open();
        work.finish();
    };
    const Tool tool([&] {
        listener.callbacks(code_callbacks).callbacks(kernel_callbacks, finish_the_rest).start();
    });
    work.run();
    gate = work.launch_held();
    work.launch(2);
    work.release_program();
    is_released = true;
    is_released.notify_one();
    listener.wait_for(symbol_unload, Workload::kernels_in_program);
    const Names names = listener.names();
    EXPECT_EQ(std::count(names.begin(), std::find(names.begin(), names.end(), object_unload),
                         kernel_complete),
              4);
}

TEST(CodeObjects, AFilterSelectsObjectsOrSymbols) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(code_callbacks, {},
                           {ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER});
    });
    const Workload work;
    listener.start();
    work.build("first").release();
    EXPECT_EQ(story(listener), (Names{"load first", "unload first"}));
}

}  // namespace

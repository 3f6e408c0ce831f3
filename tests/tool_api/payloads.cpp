#include "tool_api/payloads.hpp"

Names arguments_of(const Event& event, int max_dereferences) {
    const auto describe = [](rocprofiler_callback_tracing_kind_t, rocprofiler_tracing_operation_t,
                             uint32_t index, const void*, int32_t depth, const char* type,
                             const char* name, const char* text, int32_t dereferences, void* list) {
        static_cast<Names*>(list)->push_back(std::to_string(index) + " " + type + " " + name + "=" +
                                             text + " " + std::to_string(depth) + " " +
                                             std::to_string(dereferences));
        return 0;
    };
    Names list;
    EXPECT_OK(rocprofiler_iterate_callback_tracing_kind_operation_args(*event.callback, describe,
                                                                       max_dereferences, &list));
    return list;
}

std::string kernel_name(const Event& symbol) {
    const std::string name = symbol.as<SymbolData>().kernel_name;
    const std::string suffix = api.symbol_suffix;
    EXPECT_TRUE(name.ends_with(suffix)) << name;
    return name.substr(0, name.size() - suffix.size());
}

Names story(const Listener& listener) {
    Names told;
    for (const Event& event : listener.events()) {
        const std::string verb = event.name.ends_with(" enter") ? "load " : "unload ";
        if (event.name == object_load || event.name == object_unload) {
            const uint64_t id = event.as<ObjectData>().code_object_id;
            told.push_back(verb + std::to_string(id - api.own_object_count));
        } else if (event.name == symbol_load || event.name == symbol_unload) {
            told.push_back(verb + kernel_name(event));
        }
    }
    return told;
}

void expect_copy(const Listener& listener, const std::string& direction, const Values& expected) {
    const std::string name = "MEMORY_COPY_" + direction;
    EXPECT_EQ(contents<CopyData>(listener.only(name + " enter")), expected) << name;
    EXPECT_EQ(contents<CopyData>(listener.only(name + " exit")), expected) << name;
    EXPECT_EQ(contents<CopyRecord>(listener.only(name + " record")), expected) << name;
}

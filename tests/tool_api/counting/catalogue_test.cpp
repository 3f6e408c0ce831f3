// Listing, describing and defining counters.
#include <gmock/gmock.h>
#include <rocprofiler-sdk/experimental/counters.h>

#include <map>
#include <set>

#include "tool_api/counting/counting.hpp"

namespace {

using ::testing::HasSubstr;
using ::testing::internal::CaptureStderr;
using ::testing::internal::GetCapturedStderr;
using CounterId = rocprofiler_counter_id_t;

rocprofiler_counter_info_v1_t describe(CounterId id) {
    rocprofiler_counter_info_v1_t info{};
    EXPECT_OK(rocprofiler_query_counter_info(id, ROCPROFILER_COUNTER_INFO_VERSION_1, &info));
    return info;
}

rocprofiler_status_t list(rocprofiler_agent_id_t agent, std::vector<CounterId>& ids) {
    const auto keep = [](rocprofiler_agent_id_t, CounterId* first, size_t count, void* data) {
        static_cast<std::vector<CounterId>*>(data)->assign(first, first + count);
        return ROCPROFILER_STATUS_SUCCESS;
    };
    return rocprofiler_iterate_agent_supported_counters(agent, keep, &ids);
}

std::map<std::string, uint64_t> ids_by_name(rocprofiler_agent_id_t agent) {
    std::vector<CounterId> ids;
    EXPECT_OK(list(agent, ids));
    std::map<std::string, uint64_t> by_name;
    for (const CounterId id : ids) by_name[describe(id).name] = id.handle;
    EXPECT_EQ(by_name.size(), ids.size());
    return by_name;
}

rocprofiler_status_t create(rocprofiler_agent_id_t agent, const std::string& name,
                            const std::string& expression, CounterId& id) {
    return rocprofiler_create_counter((name + "#").c_str(), name.size(), expression.c_str(),
                                      expression.size() + 1, "Mine.", 5, agent, &id);
}

rocprofiler_status_t load(const std::string& name, const std::string& expression,
                          rocprofiler_counter_flag_t flag) {
    const std::string yaml = "rocprofiler-sdk:\n  counters:\n  - name: " + name +
                             "\n    definitions:\n    - expression: " + expression;
    return rocprofiler_load_counter_definition(yaml.c_str(), yaml.size() + 1, flag);
}

void expect_instances_decode(const rocprofiler_counter_info_v1_t& info) {
    std::set<std::vector<size_t>> places;
    for (size_t index = 0; index < info.dimensions_instances_count; ++index) {
        const auto& instance = info.dimensions_instances[0][index];
        ASSERT_EQ(&instance, info.dimensions_instances[index]);
        CounterId counter{};
        EXPECT_OK(rocprofiler_query_record_counter_id(instance.instance_id, &counter));
        ASSERT_EQ(counter.handle, info.id.handle);
        ASSERT_EQ(instance.dimensions_count, info.dimensions_count);
        std::vector<size_t> place(info.dimensions_count);
        for (size_t axis = 0; axis < place.size(); ++axis) {
            const auto& dimension = info.dimensions[0][axis];
            EXPECT_OK(rocprofiler_query_record_dimension_position(instance.instance_id,
                                                                  dimension.id, &place[axis]));
            ASSERT_LT(place[axis], dimension.instance_size);
            ASSERT_EQ(instance.dimensions[0][axis].index, place[axis]);
            ASSERT_STREQ(instance.dimensions[axis]->dimension_name, dimension.name);
        }
        places.insert(place);
    }
    EXPECT_EQ(places.size(), info.dimensions_instances_count);
}

TEST(Catalogue, DescribesEveryCounterAndItsInstances) {
    NEEDS_COUNTERS();
    const Workload work;
    const auto by_name = ids_by_name(work.agent().id);
    for (const Names& names : {known_counters().dispatch, known_counters().device}) {
        for (const std::string& name : names) EXPECT_TRUE(by_name.contains(name)) << name;
    }
    for (const auto& [name, handle] : by_name) {
        SCOPED_TRACE(name);
        const auto info = describe({handle});
        rocprofiler_counter_info_v0_t brief{};
        EXPECT_OK(
            rocprofiler_query_counter_info({handle}, ROCPROFILER_COUNTER_INFO_VERSION_0, &brief));
        ASSERT_EQ(brief.name, name);
        ASSERT_EQ(info.is_derived, *info.expression != '\0');

        size_t product = 1;
        const auto multiply = [](CounterId, const rocprofiler_record_dimension_info_t* dimensions,
                                 size_t count, void* data) {
            while (count > 0) *static_cast<size_t*>(data) *= dimensions[--count].instance_size;
            return ROCPROFILER_STATUS_SUCCESS;
        };
        EXPECT_OK(rocprofiler_iterate_counter_dimensions({handle}, multiply, &product));
        size_t count = 0;
        EXPECT_OK(rocprofiler_query_counter_instance_count(work.agent().id, {handle}, &count));
        ASSERT_EQ(count, product);
        ASSERT_EQ(info.dimensions_instances_count, product);
        expect_instances_decode(info);
    }
    EXPECT_TRUE(describe({by_name.at("cu_count")}).is_constant);
}

TEST(Catalogue, GivesTheStatusOfEachMistake) {
    NEEDS_COUNTERS();
    const Workload work;
    std::vector<CounterId> ids;
    CaptureStderr();
    EXPECT_ERROR(list(host_agent().id, ids), AGENT_ARCH_NOT_SUPPORTED);
    EXPECT_EQ(GetCapturedStderr(), "");
    EXPECT_ERROR(list({work.agent().id.handle + (1ULL << 32)}, ids), AGENT_NOT_FOUND);
    const auto refuse = [](rocprofiler_agent_id_t, CounterId*, size_t, void*) {
        return ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE;
    };
    EXPECT_ERROR(rocprofiler_iterate_agent_supported_counters(work.agent().id, refuse, nullptr),
                 NOT_AVAILABLE);

    EXPECT_OK(list(work.agent().id, ids));
    rocprofiler_counter_info_v1_t info{};
    EXPECT_ERROR(
        rocprofiler_query_counter_info(ids.at(0), ROCPROFILER_COUNTER_INFO_VERSION_LAST, &info),
        INCOMPATIBLE_ABI);
    EXPECT_ERROR(rocprofiler_query_counter_info({ids.at(0).handle + (1 << 16)},
                                                ROCPROFILER_COUNTER_INFO_VERSION_1, &info),
                 COUNTER_NOT_FOUND);
}

TEST(Catalogue, CreatesACounterOrSaysWhyNot) {
    NEEDS_COUNTERS();
    const Workload work;
    const rocprofiler_agent_id_t agent = work.agent().id;
    const std::string known = known_counters().dispatch.at(0);
    auto expected = ids_by_name(agent);
    CounterId id{};
    CaptureStderr();
    EXPECT_ERROR(create(agent, "MINE", "1 +", id), AST_GENERATION_FAILED);
    EXPECT_ERROR(create(agent, "MINE", "cu_cuont", id), AST_GENERATION_FAILED);
    EXPECT_ERROR(create(agent, "MINE", "reduce(1, sum, [DIMENSION_XCC])", id), AST_NOT_FOUND);
    EXPECT_ERROR(create(agent, known, "1", id), INVALID_ARGUMENT);
    EXPECT_ERROR(create({9999}, "MINE", "1", id), AGENT_NOT_FOUND);
    const std::string warnings = GetCapturedStderr();
    EXPECT_THAT(warnings, HasSubstr("'MINE': at character 4: expected a number"));
    EXPECT_THAT(warnings, HasSubstr("did you mean 'cu_count'?"));

    const std::string expression = "reduce(" + known + ", sum) / cu_count";
    EXPECT_OK(create(agent, "MINE", expression, id));
    const auto info = describe(id);
    EXPECT_EQ(info.expression, expression);
    EXPECT_STREQ(info.description, "Mine.");
    EXPECT_EQ(info.dimensions_instances_count, 1U);
    EXPECT_STREQ(info.dimensions[0]->name, "DIMENSION_INSTANCE");
    expected["MINE"] = id.handle;
    EXPECT_TRUE(ids_by_name(agent) == expected);
}

TEST(Catalogue, ShowsOnlyTheFirstOfManyRefusals) {
    NEEDS_COUNTERS();
    const Workload work;
    CounterId id{};
    CaptureStderr();
    for (int index = 0; index < 50; ++index)
        create(work.agent().id, "N" + std::to_string(index), "", id);
    EXPECT_EQ(std::ranges::count(GetCapturedStderr(), '\n'), 11);
}

TEST(Catalogue, LoadsDefinitionsOnlyBeforeItsFirstUse) {
    NEEDS_COUNTERS();
    constexpr auto append = ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION;
    constexpr auto replace = ROCPROFILER_COUNTER_FLAG_NONE;
    EXPECT_ERROR(rocprofiler_load_counter_definition(nullptr, 1, append), INVALID_ARGUMENT);
    EXPECT_ERROR(load("CYCLE", "CYCLE + 1", append), AST_GENERATION_FAILED);
    EXPECT_OK(load("ADDED", "reduce(1, sum, [DIMENSION_XCC])", append));
    EXPECT_OK(load("ADDED", "2 * BASE", append));  // which hides the one that cannot work
    EXPECT_OK(load("REPLACED", "1", replace));
    EXPECT_OK(load("BASE", "cu_count", replace));
    EXPECT_OK(load("BROKEN", "absent", append));

    const Workload work;
    CounterId id{};
    CaptureStderr();
    EXPECT_OK(create(work.agent().id, "REPLACED", "ADDED", id));
    EXPECT_THAT(GetCapturedStderr(),
                HasSubstr("'BROKEN' (the tool's definitions:5): at character 1"));
    EXPECT_ERROR(create(work.agent().id, "ADDED", "1", id), INVALID_ARGUMENT);
    EXPECT_ERROR(create(work.agent().id, "OTHER", "CYCLE", id), AST_GENERATION_FAILED);
    EXPECT_EQ(load("LATE", "1", append), ROCPROFILER_STATUS_ERROR);
}

}  // namespace

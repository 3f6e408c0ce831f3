// The language of derived counters.
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "unit/fake_source.hpp"

namespace warpwave::testing {
namespace {

using ::testing::ElementsAre;

class Language : public ::testing::Test {
  protected:
    std::vector<double> values(const std::string& expression) {
        return source.evaluate(
            source.derive(expression),
            {{"grid", {1, 2, 3, 10, 20, 30}}, {"row", {4, 0, 2}}, {"one.sum", {8}}});
    }

    FakeSource& source = FakeSource::make();
};

TEST_F(Language, HasTheUsualArithmetic) {
    EXPECT_THAT(values("2 + 3 * 4 - 6 / 2 / 3 - 1"), ElementsAre(12));
    EXPECT_THAT(values("(2 + 3) * one.sum // a comment\r\n\t+ cu_count"), ElementsAre(46));
    EXPECT_THAT(values("0.5 * 3 + .25 + 1e2"), ElementsAre(101.75));
}

TEST_F(Language, BroadcastsWithoutSwappingOperands) {
    EXPECT_THAT(values("10 - row"), ElementsAre(6, 10, 8));
    EXPECT_THAT(values("one.sum / row"), ElementsAre(2, 0, 4));
    EXPECT_THAT(values("row / 2"), ElementsAre(2, 0, 1));
}

TEST_F(Language, ReducesAndSelects) {
    EXPECT_THAT(values("reduce(grid, avr)"), ElementsAre(11));
    EXPECT_THAT(values("reduce(grid, sum, [DIMENSION_XCC]) + row"), ElementsAre(15, 22, 35));
    EXPECT_THAT(values("reduce(0 - grid, MAX, [DIMENSION_INSTANCE])"), ElementsAre(-1, -10));
    EXPECT_THAT(values("select(grid, [DIMENSION_INSTANCE=[2, 0]])"), ElementsAre(1, 3, 10, 30));
    EXPECT_THAT(values("select(grid, [DIMENSION_XCC=[1], DIMENSION_INSTANCE=[1]])"),
                ElementsAre(20));
}

TEST_F(Language, SaysWhereTheSyntaxIsWrong) {
    const std::pair<std::string, const char*> cases[] = {
        {"", "character 1: expected a number, a name or '(', but found the end"},
        {"row +* 2", "character 6: expected a number"},
        {"(row", "character 5: expected ')'"},
        {"row row", "character 5: expected an operator or the end, but found 'row'"},
        {{"row\0+1", 6}, "character 4: expected an operator"},
        {"2 * -row", "character 5: there is no unary minus"},
        {"1e999", "character 1: the number is out of range"},
        {"1 + sqrt(row)", "character 5: 'sqrt' is no function"},
        {"reduce(row, mean)", "character 13: expected one of sum, avr, min, max"},
        {"reduce(row, sum, [XCC])", "character 19: expected one of DIMENSION_XCC"},
        {"select(row, [DIMENSION_INSTANCE=[0:2]])", "character 35: expected ',' or ']'"},
        {"select(grid, [DIMENSION_XCC=[0], DIMENSION_XCC=[1]])", "given twice"},
        {"accumulate(row, HIGH_RES)", "block SQ"},
        {"1 + grod", "character 5: chip"},
        {"1 + grod", "no counter 'grod'; did you mean 'grid'?"},
        {"one", "did you mean 'one.sum'?"},
        {std::string(10'000, '('), "nested more than 64 deep"},
        {std::string(20'000, ' ') + "1", "16384 characters at most"}};
    for (const auto& each : cases)
        EXPECT_REFUSED(source.derive(each.first), bad_definition, each.second);
}

TEST_F(Language, ChecksShapes) {
    EXPECT_REFUSED(
        source.derive("grid + row"), bad_shape,
        "character 6: the left of '+' has DIMENSION_XCC[0:1] DIMENSION_INSTANCE[0:2] and "
        "the right has DIMENSION_INSTANCE[0:2]");
    EXPECT_REFUSED(source.derive("reduce(row, sum, [DIMENSION_XCC])"), bad_shape,
                   "no DIMENSION_XCC");
    EXPECT_REFUSED(source.derive("select(row, [DIMENSION_INSTANCE=[3]])"), bad_shape,
                   "3 is outside");
}

TEST_F(Language, TakesTheLongestChainOfOperators) {
    std::string sum = "1";
    while (sum.size() < 16'383) sum += "+1";
    EXPECT_THAT(values(sum), ElementsAre(8192));
}

TEST_F(Language, ComputesASharedCounterOnceAndBoundsTheDepth) {
    std::string name = "one.sum";
    for (int depth = 1; depth < 32; ++depth) {
        std::string sum = "0";
        for (int copy = 0; copy < 4; ++copy) sum.append("+").append(name);
        name = source.derive(sum).name;
    }
    EXPECT_THAT(values(name), ElementsAre(0x1p65));
    EXPECT_REFUSED(source.derive("derived32"), bad_definition, "more than 32 deep");
}

// An expression, and its values by their coordinates. One value has none.
struct Model {
    using Point = std::map<Axis, std::uint32_t>;

    std::string text;
    std::map<Point, double> values;
};

class RandomModels {
  public:
    explicit RandomModels(unsigned seed) : random_(seed) {
        for (const Axis axis : {Axis::xcc, Axis::shader_engine, Axis::instance}) {
            shape.push_back({axis, 2 + below(3)});
        }
        for (std::uint32_t x = 0; x < shape[0].extent; ++x) {
            for (std::uint32_t y = 0; y < shape[1].extent; ++y) {
                for (std::uint32_t z = 0; z < shape[2].extent; ++z) {
                    grid_.values[{{Axis::xcc, x}, {Axis::shader_engine, y}, {Axis::instance, z}}] =
                        reading.emplace_back(below(9));
                }
            }
        }
    }

    Model make(int depth) {
        if (depth == 0) return grid_;
        const Model inner = make(depth - 1);
        const Model::Point& last = inner.values.rbegin()->first;
        const std::uint32_t choice = below(4);
        if (choice < 2 || last.empty()) return combine(inner, make(depth - 1));
        const auto [axis, highest] = *std::next(last.begin(), below(last.size()));
        return choice == 2 ? reduce(inner, axis) : select(inner, axis, highest);
    }

    Shape shape;
    Reading reading;

  private:
    std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(random_() % limit); }

    Model combine(Model left, Model right) {
        if (left.values.rbegin()->first != right.values.rbegin()->first) right = reduce(right, {});
        if (below(2) == 0) std::swap(left, right);
        const char sign = "+-*/"[below(4)];
        Model result{"(" + left.text + sign + right.text + ")"};
        for (const auto& [point, unused] : (left.values.size() > 1 ? left : right).values) {
            const double a = left.values.at(left.values.size() > 1 ? point : Model::Point{});
            const double b = right.values.at(right.values.size() > 1 ? point : Model::Point{});
            const std::map<char, double> results{
                {'+', a + b}, {'-', a - b}, {'*', a * b}, {'/', b == 0 ? 0 : a / b}};
            result.values[point] = results.at(sign);
        }
        return result;
    }

    Model reduce(const Model& inner, std::optional<Axis> axis) {
        const std::string kind = std::array{"sum", "avr", "min", "max"}[below(4)];
        const std::string axes = axis ? ",[" + std::string(name_of(*axis)) + "]" : "";
        Model result{"reduce(" + inner.text + "," + kind + axes + ")"};
        std::map<Model::Point, std::vector<double>> groups;
        for (const auto& [point, value] : inner.values) {
            Model::Point rest = axis ? point : Model::Point{};
            if (axis) rest.erase(*axis);
            groups[rest].push_back(value);
        }
        for (const auto& [point, group] : groups) {
            const double sum = std::accumulate(group.begin(), group.end(), 0.0);
            const std::map<std::string, double> results{{"sum", sum},
                                                        {"avr", sum / double(group.size())},
                                                        {"min", std::ranges::min(group)},
                                                        {"max", std::ranges::max(group)}};
            result.values[point] = results.at(kind);
        }
        return result;
    }

    Model select(const Model& inner, Axis axis, std::uint32_t highest) {
        const std::uint32_t one = below(highest + 1);
        const std::uint32_t other = below(highest + 1);
        Model result{"select(" + inner.text + ",[" + std::string(name_of(axis)) + "=[" +
                     std::to_string(one) + "," + std::to_string(other) + "]])"};
        for (const auto& [point, value] : inner.values) {
            if (point.at(axis) != one && point.at(axis) != other) continue;
            Model::Point moved = point;
            moved[axis] = point.at(axis) > std::min(one, other);
            if (one == other) moved.erase(axis);
            result.values[moved] = value;
        }
        return result;
    }

    std::mt19937 random_;
    Model grid_{"grid"};
};

TEST(RandomExpressions, AgreeWithANaiveModel) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        RandomModels models(seed);
        FakeSource& source = FakeSource::make();
        source.shapes["grid"] = models.shape;
        for (int round = 0; round < 25; ++round) {
            const Model model = models.make(1 + round % 5);
            const Counter& counter = source.derive(model.text);
            const std::vector<double> values = source.evaluate(counter, {{"grid", models.reading}});
            ASSERT_EQ(values.size(), model.values.size()) << model.text;
            for (std::size_t index = 0; const auto& [point, value] : model.values) {
                ASSERT_DOUBLE_EQ(values[index], value) << model.text;
                for (const auto& [axis, position] : point) {
                    ASSERT_EQ(position_along(axis, counter.shape, index), position) << model.text;
                }
                ++index;
            }
        }
    }
}

TEST_F(Language, AcceptsOrRefusesEveryDamagedExpression) {
    const std::string whole =
        "reduce(select(grid,[DIMENSION_XCC=[0,1]]),avr,[DIMENSION_XCC])/(row-1.5)";
    std::mt19937 random(1);
    int accepted = 0;
    for (int round = 0; round < 3000; ++round) {
        std::string text = whole;
        text.replace(random() % text.size(), random() % 4, 1, whole[random() % whole.size()]);
        try {
            accepted += !values(text).empty();
        } catch (const Refusal& refused) {
            ASSERT_THAT(refused.what(), ::testing::HasSubstr("at character")) << text;
        }
    }
    EXPECT_GT(accepted, 0);
}

}  // namespace
}  // namespace warpwave::testing

#include "services/catalogue/formula.hpp"

#include <algorithm>

namespace warpwave::counters {
namespace {

[[noreturn]] void misfit(const std::string& problem) {
    throw Refusal(Refusal::Cause::bad_shape, problem);
}

std::string describe(const Shape& shape) {
    std::string text;
    for (const auto& [axis, extent] : shape) {
        if (!text.empty()) text += ' ';
        text += std::string(name_of(axis)) + "[0:" + std::to_string(extent - 1) + "]";
    }
    return text;
}

std::size_t index_of(Axis axis, const Shape& shape) {
    const auto found = std::ranges::find(shape, axis, &Dimension::axis);
    if (found == shape.end()) {
        misfit("there is no " + std::string(name_of(axis)) + " in " + describe(shape));
    }
    return found - shape.begin();
}

bool folds(const Reduction& reduction, Axis axis) {
    return reduction.axes.empty() || std::ranges::count(reduction.axes, axis) != 0;
}

// Where an instance goes among those that remain.
std::size_t folded_index(const Reduction& reduction, const Shape& shape, std::size_t index) {
    std::size_t folded = 0;
    for (const auto& [axis, extent] : shape) {
        if (!folds(reduction, axis)) folded = folded * extent + position_along(axis, shape, index);
    }
    return folded;
}

double fold(Reduction::Kind kind, double so_far, double value) {
    if (kind == Reduction::Kind::minimum) return std::min(so_far, value);
    if (kind == Reduction::Kind::maximum) return std::max(so_far, value);
    return so_far + value;
}

double compute(Arithmetic arithmetic, double left, double right) {
    if (arithmetic == Arithmetic::add) return left + right;
    if (arithmetic == Arithmetic::subtract) return left - right;
    if (arithmetic == Arithmetic::multiply) return left * right;
    return right != 0 ? left / right : 0;
}

}  // namespace

Shape shape_after(Arithmetic arithmetic, const Shape& left, const Shape& right) {
    if (left == single_value()) return right;
    if (left == right || instance_count(right) == 1) return left;
    if (instance_count(left) == 1) return right;
    misfit(std::string("the left of '") + number(arithmetic) + "' has " + describe(left) +
           " and the right has " + describe(right) + "; reduce or select one of them");
}

Shape shape_after(const Reduction& reduction, const Shape& shape) {
    for (const Axis axis : reduction.axes) index_of(axis, shape);
    Shape rest = shape;
    std::erase_if(rest, [&](const Dimension& each) { return folds(reduction, each.axis); });
    return rest.empty() ? single_value() : rest;
}

Shape shape_after(const Selection& selection, const Shape& shape) {
    Shape rest = shape;
    Dimension& dimension = rest[index_of(selection.axis, shape)];
    if (selection.positions.back() >= dimension.extent) {
        misfit(std::to_string(selection.positions.back()) + " is outside " + describe({dimension}));
    }
    dimension.extent = static_cast<std::uint32_t>(selection.positions.size());
    if (dimension.extent == 1) std::erase(rest, Dimension{selection.axis, 1});
    return rest.empty() ? single_value() : rest;
}

Values apply(Arithmetic arithmetic, const Values& left, const Values& right) {
    Values result(std::max(left.size(), right.size()));
    for (std::size_t index = 0; index < result.size(); ++index) {
        result[index] = compute(arithmetic, left[left.size() == 1 ? 0 : index],
                                right[right.size() == 1 ? 0 : index]);
    }
    return result;
}

Values apply(const Reduction& reduction, const Shape& shape, const Values& values) {
    Values result;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::size_t folded = folded_index(reduction, shape, index);
        if (folded == result.size()) {  // the results are first met in their order
            result.push_back(values[index]);
        } else {
            result[folded] = fold(reduction.kind, result[folded], values[index]);
        }
    }
    if (reduction.kind == Reduction::Kind::average) {
        const std::size_t count = values.size() / result.size();
        for (double& sum : result) sum /= static_cast<double>(count);
    }
    return result;
}

Values apply(const Selection& selection, const Shape& shape, const Values& values) {
    Values result;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::size_t position = position_along(selection.axis, shape, index);
        if (std::ranges::binary_search(selection.positions, position)) {
            result.push_back(values[index]);
        }
    }
    return result;
}

}  // namespace warpwave::counters

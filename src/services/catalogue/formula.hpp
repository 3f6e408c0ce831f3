#pragma once

#include <variant>
#include <vector>

#include "services/catalogue/catalogue.hpp"
#include "services/catalogue/expression.hpp"

// What expressions mean: their shapes and their values.
namespace warpwave::counters {

struct Formula;

struct Step {
    std::variant<double, Event, const Formula*, Arithmetic, Reduction, Selection> what;
    Shape shape;  // of the result
};

// How one agent gets a counter's values. Never destroyed or changed.
struct Formula {
    const Counter* counter = nullptr;
    std::vector<Step> steps;  // in postfix order
    int depth = 0;            // of the longest chain of formulas that it refers to
};

// They throw a Refusal if the operation does not fit the shape.
Shape shape_after(Arithmetic arithmetic, const Shape& left, const Shape& right);
Shape shape_after(const Reduction& reduction, const Shape& shape);
Shape shape_after(const Selection& selection, const Shape& shape);

using Values = std::vector<double>;

Values apply(Arithmetic arithmetic, const Values& left, const Values& right);
Values apply(const Reduction& reduction, const Shape& shape, const Values& values);
Values apply(const Selection& selection, const Shape& shape, const Values& values);

}  // namespace warpwave::counters

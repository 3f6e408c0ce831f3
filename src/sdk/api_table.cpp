#include "sdk/api_table.hpp"

#include <atomic>
#include <string>

namespace warpwave::sdk {
namespace {

// All zero where the API leaves an id unused.
struct Function {
    std::uint32_t name_offset;
    std::uint16_t first_parameter;
    std::uint8_t parameter_count;
    std::uint8_t argument_bytes;
    std::uint8_t result_bytes;
};

struct Api {
    std::uint16_t first_function;
    std::uint16_t function_count;
};

// Defines `strings`, `parameters`, `functions`, and `apis` by callback kind.
#include "sdk/api_rows.inc"

std::span<const Function> functions_of(unsigned api) {
    if (api >= std::size(apis)) return {};
    return std::span(functions).subspan(apis[api].first_function, apis[api].function_count);
}

Function listed(unsigned api, int operation) {
    const std::span<const Function> list = functions_of(api);
    const auto index = static_cast<std::size_t>(operation);
    return index < list.size() ? list[index] : Function{};
}

// The list only grows, at its head. It has no lock that a fork could leave held.
struct AddedFunction {
    unsigned api;
    int operation;
    std::string name;
    const AddedFunction* older;
};
constinit std::atomic<const AddedFunction*> newest_added{nullptr};

}  // namespace

const char* Parameter::name() const { return &strings[name_offset]; }

const char* Parameter::type() const { return &strings[type_offset]; }

std::span<const Parameter> parameters_of(unsigned api, int operation) {
    const Function function = listed(api, operation);
    return std::span(parameters).subspan(function.first_parameter, function.parameter_count);
}

std::size_t argument_bytes(unsigned api, int operation) {
    return listed(api, operation).argument_bytes;
}

std::size_t result_bytes(unsigned api, int operation) {
    return listed(api, operation).result_bytes;
}

const char* function_name(unsigned api, int operation) {
    if (const std::uint32_t offset = listed(api, operation).name_offset) return &strings[offset];
    for (const AddedFunction* added = newest_added; added != nullptr; added = added->older) {
        if (added->api == api && added->operation == operation) return added->name.c_str();
    }
    return nullptr;
}

std::optional<int> function_after(unsigned api, int operation) {
    std::optional<int> least;
    const std::span<const Function> list = functions_of(api);
    for (auto id = static_cast<std::size_t>(operation) + 1; id < list.size() && !least; ++id) {
        if (list[id].name_offset != 0) least = static_cast<int>(id);
    }
    for (const AddedFunction* added = newest_added; added != nullptr; added = added->older) {
        if (added->api != api || added->operation <= operation) continue;
        if (!least || added->operation < *least) least = added->operation;
    }
    return least;
}

void add_operation_name(unsigned api, int operation, std::string_view name) {
    if (operation < 0 || functions_of(api).empty()) return;
    const AddedFunction* newest = newest_added;
    while (function_name(api, operation) == nullptr) {
        const auto* added = new AddedFunction{api, operation, std::string(name), newest};
        if (newest_added.compare_exchange_strong(newest, added)) return;
        delete added;  // another thread came first, perhaps with this function
    }
}

}  // namespace warpwave::sdk

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sdk/kinds.hpp"

// The functions of each API, as src/records/apis describes them. An `api` is the number of a
// callback tracing kind.
namespace warpwave::sdk {

// How a value is printed.
enum class Form : std::uint8_t {
    opaque,  // never read: void, or a struct that is only pointed to
    signed_number,
    unsigned_number,
    real_number,
    character,
    handle,   // an address or an id, held in an integer
    pointer,  // the same under a name for a pointer type; never followed
    dim3,
    extent,
    record,  // any other struct
};

struct ValueType {
    Form form;
    std::uint8_t size;
    std::uint8_t alignment;
};

// Strings are offsets into one array, so that loading the library relocates none of them.
struct Parameter {
    std::uint32_t name_offset;
    std::uint32_t type_offset;
    std::uint8_t offset;  // in the struct of arguments
    std::uint8_t stars;   // how many pointers lead from the argument to a `value`
    ValueType value;

    const char* name() const;
    const char* type() const;
};

// Empty also for a function whose parameters are not known.
std::span<const Parameter> parameters_of(unsigned api, int operation);

// The size of the struct of parameters; 0 if unknown.
std::size_t argument_bytes(unsigned api, int operation);

// 0 for void, if unknown, and if the result is too large for the payload of the API's callbacks.
std::size_t result_bytes(unsigned api, int operation);

// Null if unknown.
const char* function_name(unsigned api, int operation);

// The least known operation above `operation`. Start from -1.
std::optional<int> function_after(unsigned api, int operation);

// Names, for good, a function that was met at run time; does nothing if it is known. Thread-safe.
void add_operation_name(unsigned api, int operation, std::string_view name);

}  // namespace warpwave::sdk

#pragma once

#include <optional>
#include <span>

// The tracing kinds, in their three numberings, and the operations of each.
namespace warpwave::sdk {

// Names are held in place, so that loading the library does not relocate them.
struct NamedOperation {
    int number;
    char name[60];
};

struct Kind {
    unsigned number;
    char name[28];
    unsigned api = 0;  // if its operations are functions, whose; otherwise they are listed here:
    std::span<const NamedOperation> operations;

    bool has_operations() const { return api != 0 || !operations.empty(); }

    // Null if unknown.
    const char* operation_name(int operation) const;

    // The least operation above `operation`. Start from -1.
    std::optional<int> operation_after(int operation) const;
};

// Each ascends from NONE.
std::span<const Kind> callback_kinds();
std::span<const Kind> buffer_kinds();
std::span<const Kind> request_kinds();  // of external correlation ids; these have only names

// Null if unknown.
const Kind* find_kind(std::span<const Kind> kinds, unsigned number);

// False for NONE and for unknown kinds.
bool is_callback_kind(unsigned number);
bool is_buffer_kind(unsigned number);
bool is_request_kind(unsigned number);

}  // namespace warpwave::sdk

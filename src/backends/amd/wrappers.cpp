// The one template from which every function of every family gets its wrapper.
#include <algorithm>
#include <type_traits>

#include "backends/amd/functions.hpp"
#include "backends/amd/hip_binding.hpp"
#include "backends/amd/traced_call.hpp"
#include "runtime/packed.hpp"

namespace warpwave::amd {
namespace {

// A struct of integers or pointers that is passed by value.
template <typename Word, std::size_t count>
struct Record {
    Word words[count];
};

constexpr bool contains(std::string_view name, std::string_view part) {
    return name.find(part) != std::string_view::npos;
}

constexpr bool waits(std::string_view name) {
    return contains(name, "Synchronize") || contains(name, "Query") || contains(name, "Memcpy") ||
           contains(name, "Memset") || contains(name, "Free") || contains(name, "_wait_") ||
           name == "hipDeviceReset";
}

constexpr bool uses_thread_stream(std::string_view name) { return name.ends_with("_spt"); }

// Functions with the same signature share this.
template <typename Result, typename... Values>
[[gnu::noinline]] Result trace(Values... values, Family family, std::uint16_t operation) {
    const auto next = reinterpret_cast<Result (*)(Values...)>(route(family, operation).next);
    const Function& function = functions_of(family)[operation];
    const runtime::Packed<Values...> arguments(values...);
    if constexpr (std::is_void_v<Result>) {
        const TracedCall call(function, arguments.view());
        next(values...);
    } else {
        Result result{};
        TracedCall call(function, arguments.view());
        result = next(values...);
        if constexpr (std::is_class_v<Result>) {
            call.set_large_result(std::as_bytes(std::span(&result, 1)));
        } else {
            call.set_result(result);
        }
        return result;
    }
}

// A plain function needs nothing done while nobody listens to it.
template <Family family, std::uint16_t operation, bool is_plain, typename Signature>
struct Wrapped;

template <Family family, std::uint16_t operation, bool is_plain, typename Result,
          typename... Values>
struct Wrapped<family, operation, is_plain, Result(Values...)> {
    using Pointer = Result (*)(Values...);

    static Result wrapper(Values... values) {
        if (is_plain && runtime::audience_of(topic_of(family), operation) == nullptr) {
            return reinterpret_cast<Pointer>(route(family, operation).next)(values...);
        }
        return trace<Result, Values...>(values..., family, operation);
    }

    static Result entry(Values... values) {
        return reinterpret_cast<Pointer>(bound_hip_function(family, operation))(values...);
    }

    static void* entry_if_hip() {
        if constexpr (family == Family::hip_runtime || family == Family::hip_compiler) {
            return reinterpret_cast<void*>(&entry);
        } else {
            return nullptr;
        }
    }
};

#define WRAPPED(family, id, name, stream_offset, ...) \
    Wrapped<Family::family, id,                       \
            stream_offset == -1 && !waits(#name) && !uses_thread_stream(#name), __VA_ARGS__>

#define FUNCTION(family, id, name, stream_offset, ...)                                         \
    {Family::family,                                                                           \
     id,                                                                                       \
     stream_offset,                                                                            \
     waits(#name),                                                                             \
     uses_thread_stream(#name),                                                                \
     #name,                                                                                    \
     reinterpret_cast<void*>(&WRAPPED(family, id, name, stream_offset, __VA_ARGS__)::wrapper), \
     WRAPPED(family, id, name, stream_offset, __VA_ARGS__)::entry_if_hip()},

const Function all_functions[] = {
#include "backends/amd/functions.inc"
};

#undef FUNCTION
#undef WRAPPED

// Where each family's functions are in that list.
constexpr auto places = [] {
    std::array<std::pair<std::size_t, std::size_t>, family_count> first_and_count{};
    std::size_t index = 0;
#define FUNCTION(family, id, ...) \
    first_and_count[number(Family::family)] = {index++ - (id), (id) + 1};
#include "backends/amd/functions.inc"
#undef FUNCTION
    return first_and_count;
}();
static_assert(std::ranges::all_of(places,
                                  [](auto place) { return place.second <= most_functions; }));

}  // namespace

std::span<const Function> functions_of(Family family) {
    const auto [first, count] = places[number(family)];
    return std::span(all_functions).subspan(first, count);
}

}  // namespace warpwave::amd

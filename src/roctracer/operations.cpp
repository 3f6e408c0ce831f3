#include "roctracer/operations.hpp"

#include <roctracer/roctracer_ext.h>
#include <roctracer/roctracer_hip.h>

#include <array>
#include <span>

#include "base/ids.hpp"
#include "roctracer/boundary.hpp"
#include "roctracer/hip_calls.hpp"
#include "roctracer/hsa_calls.hpp"

namespace warpwave::roctracer {
namespace {

constexpr std::array domain_names{"HSA_API", "HSA_OPS", "HIP_OPS", "HIP_API",
                                  "KFD_API", "EXT_API", "ROCTX",   "HSA_EVT"};
constexpr std::array work_names{"DISPATCH", "COPY", "BARRIER"};
constexpr std::array extension_names{"MARK", "EXTERN_ID"};
constexpr std::array marker_names{"roctxMarkA", "roctxRangePushA", "roctxRangePop",
                                  "roctxRangeStartA", "roctxRangeStop"};

struct Command {
    std::uint32_t op;
    Kind kind;
    const char* name;  // as HIP 6 gives it
};

constexpr std::array<Command, 5> commands{{
    {HIP_OP_ID_DISPATCH, Kind::kernel, "KernelExecution"},
    {HIP_OP_ID_COPY, Kind::device_to_host, "CopyDeviceToHost"},
    {HIP_OP_ID_COPY, Kind::host_to_device, "CopyHostToDevice"},
    {HIP_OP_ID_COPY, Kind::device_to_device, "CopyDeviceToDevice"},
    {HIP_OP_ID_COPY, Kind::fill, "FillBuffer"},
}};

std::span<const char* const> fixed_names(std::uint32_t domain) {
    switch (domain) {
        case ACTIVITY_DOMAIN_HSA_OPS:
        case ACTIVITY_DOMAIN_HIP_OPS:
            return work_names;
        case ACTIVITY_DOMAIN_EXT_API:
            return extension_names;
        case ACTIVITY_DOMAIN_ROCTX:
            return marker_names;
        default:
            return {};
    }
}

// Null for an id that HIP does not use.
const char* name_of(activity_domain_t domain, std::uint32_t op) {
    if (domain == ACTIVITY_DOMAIN_HIP_API) return hip_name(op);
    if (domain == ACTIVITY_DOMAIN_HSA_API) return hsa_name(op);
    return fixed_names(domain)[op];
}

[[noreturn]] void throw_unknown(std::uint32_t domain, const std::string& operation) {
    throw Failure(ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT,
                  std::string(domain_names[domain]) + " has no operation " + operation);
}

[[noreturn]] void throw_not_implemented(const std::string& what, activity_domain_t domain) {
    throw Failure(ROCTRACER_STATUS_ERROR_NOT_IMPLEMENTED,
                  "warpwave has no " + what + " in the domain " + domain_names[domain]);
}

void check_is_offered(std::uint32_t domain) {
    const Operations all = whole_domain(domain);
    if (all.end == 0) throw_not_implemented("operations", all.domain);
}

}  // namespace

Operations whole_domain(std::uint32_t domain) {
    if (domain >= ACTIVITY_DOMAIN_NUMBER) {
        throw Failure(ROCTRACER_STATUS_ERROR_INVALID_DOMAIN_ID,
                      "there is no domain " + std::to_string(domain));
    }
    auto end = static_cast<std::uint32_t>(fixed_names(domain).size());
    if (domain == ACTIVITY_DOMAIN_HIP_API) end = hip_id_end();
    if (domain == ACTIVITY_DOMAIN_HSA_API) end = hsa_id_end();
    return {static_cast<activity_domain_t>(domain), 0, end};
}

// An unused id of HIP's is accepted, as tools count through them all.
Operations one_operation(std::uint32_t domain, std::uint32_t op) {
    check_is_offered(domain);
    const Operations all = whole_domain(domain);
    if (op >= all.end) throw_unknown(domain, std::to_string(op));
    return {all.domain, op, op + 1};
}

void check_has_callbacks(Operations operations) {
    const activity_domain_t domain = operations.domain;
    if (domain != ACTIVITY_DOMAIN_HIP_API && domain != ACTIVITY_DOMAIN_HSA_API &&
        domain != ACTIVITY_DOMAIN_ROCTX) {
        throw_not_implemented("callbacks", domain);
    }
}

void check_has_activity(Operations operations) {
    const auto [domain, first, end] = operations;
    if (end == 0 || domain == ACTIVITY_DOMAIN_ROCTX) throw_not_implemented("records", domain);
    const bool is_work = domain == ACTIVITY_DOMAIN_HIP_OPS || domain == ACTIVITY_DOMAIN_HSA_OPS;
    if ((is_work && first == HIP_OP_ID_BARRIER) ||
        (domain == ACTIVITY_DOMAIN_EXT_API && end <= ACTIVITY_EXT_OP_EXTERN_ID)) {
        throw_not_implemented(std::string("records of ") + name_of(domain, first), domain);
    }
}

const char* operation_name(std::uint32_t domain, std::uint32_t op, std::uint32_t kind) {
    const char* const name = name_of(one_operation(domain, op).domain, op);
    if (name == nullptr) throw_unknown(domain, std::to_string(op));
    if (domain != ACTIVITY_DOMAIN_HIP_OPS) return name;
    for (const Command& command : commands) {
        if (number(command.kind) == kind) return command.name;
    }
    return name;
}

NamedOperation find_operation(std::uint32_t domain, std::string_view name) {
    check_is_offered(domain);
    const Operations all = whole_domain(domain);
    for (std::uint32_t op = 0; op < all.end; ++op) {
        const char* const known = name_of(all.domain, op);
        if (known != nullptr && known == name) return {op};
    }
    if (domain == ACTIVITY_DOMAIN_HIP_API) {
        if (const auto op = hip_id_of_alias(name)) return {*op};
    }
    for (const Command& command : commands) {
        if (domain == ACTIVITY_DOMAIN_HIP_OPS && command.name == name) {
            return {command.op, command.kind};
        }
    }
    throw_unknown(domain, "named '" + std::string(name) + "'");
}

}  // namespace warpwave::roctracer

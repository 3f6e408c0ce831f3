#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "roctracer/operations.hpp"
#include "runtime/observer.hpp"

// HIP's calls as HIP's own hip_prof_str.h numbers and describes them.
namespace warpwave::roctracer {

std::uint32_t hip_id_end();

// Null for an unused id.
const char* hip_name(std::uint32_t id);

// For a name that is a macro in HIP 6, such as hipGetDeviceProperties.
std::optional<std::uint32_t> hip_id_of_alias(std::string_view name);

// 0 for a function that HIP does not report.
std::uint32_t hip_id(records::Api api, std::uint32_t operation);

// A hip_api_data_t of the HIP that is running.
class HipData {
  public:
    HipData(const runtime::ObservedCall& call, activity_api_phase_t phase,
            std::uint64_t& phase_data);

  private:
    alignas(std::uint64_t) std::array<std::byte, 1520> bytes_{};
};

// What a copy or memset was asked to do. HIP does some with kernels, which show neither fact.
struct Transfer {
    Kind kind{};
    std::size_t bytes = 0;
};

bool is_transfer(records::Api api, std::uint32_t operation);

// Its kind is `none` for any other call.
Transfer transfer_of(const runtime::ObservedCall& call);

}  // namespace warpwave::roctracer

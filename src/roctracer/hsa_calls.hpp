#pragma once

#include <roctracer/roctracer_hsa.h>

#include <cstdint>

#include "runtime/observer.hpp"

// HSA's calls as the HSA_API domain numbers and describes them.
namespace warpwave::roctracer {

constexpr std::uint32_t hsa_id_end() { return HSA_API_ID_NUMBER; }

const char* hsa_name(std::uint32_t id);

// For a function of the core, AMD or image table.
std::uint32_t hsa_id(records::Api api, std::uint32_t operation);

hsa_api_data_t hsa_data(const runtime::ObservedCall& call, activity_api_phase_t phase,
                        std::uint64_t& phase_data);

}  // namespace warpwave::roctracer

#pragma once

#include <memory>

#include "services/catalogue/source.hpp"

// Counting a whole GPU, from a queue of our own.
namespace warpwave::amd {

// Takes the driver's id of the GPU. Throws a Refusal.
std::unique_ptr<counters::Meter> open_meter(std::shared_ptr<const counters::Program> program,
                                            std::uint32_t gpu_id);

// Tools start inside hsa_init, where no queue can be made yet. A meter that is opened there starts
// before the program's first queue is made, or when it is first read.
enum class HsaStage : std::uint8_t {
    down,
    attaching,
    attached,  // hsa_init may still be under way
    running,
};
void tell_meters(HsaStage stage);

void forget_meters_in_child();

}  // namespace warpwave::amd

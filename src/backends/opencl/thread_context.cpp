#include "backends/opencl/thread_context.hpp"

namespace warpwave::opencl {

ObservedCall::ObservedCall(const runtime::Audience& audience, std::uint16_t operation,
                           runtime::Arguments arguments)
    : Call(audience, records::Api::opencl, operation, arguments) {}

ObservedCall::~ObservedCall() = default;

}  // namespace warpwave::opencl

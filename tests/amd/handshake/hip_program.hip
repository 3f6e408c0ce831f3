// Uses only the functions of hip_forwarder.cpp.
#include "amd/programs/hip_support.hpp"

int main() {
    stand_in::set_body("add", add_on_host);
    constexpr int count = 1 << 18;
    const std::vector<int> ones(count, 1);
    int* values = nullptr;
    hipStream_t stream = nullptr;
    CHECK(hipMalloc(&values, count * sizeof(int)));
    CHECK(hipMemcpy(values, ones.data(), count * sizeof(int), hipMemcpyHostToDevice));
    CHECK(hipStreamCreate(&stream));
    add<<<count / 64, 64, 0, stream>>>(values, count, 2);
    CHECK(hipStreamSynchronize(stream));
    require_all(values, count, 3);
}

#pragma once

#include <cuda.h>

#include "programs/scenario.hpp"

// A module of its own, whose kernel keeps four multiprocessors busy for 10 ms.
class BusyModule {
  public:
    BusyModule() {
        CHECK(cuModuleLoadData(&module_, source));
        CHECK(cuModuleGetFunction(&kernel_, module_, "busy"));
    }

    void launch(CUstream stream) const {
        CHECK(cuLaunchKernel(kernel_, 4, 1, 1, 1024, 1, 1, 0, stream, nullptr, nullptr));
    }

    void unload() const { CHECK(cuModuleUnload(module_)); }

  private:
    static constexpr const char* source = R"(
        .version 7.0
        .target sm_70
        .address_size 64
        .visible .entry busy() {
            .reg .u64 end, now;
            .reg .pred is_early;
            mov.u64 end, %globaltimer;
            add.u64 end, end, 10000000;
        again:
            mov.u64 now, %globaltimer;
            setp.lt.u64 is_early, now, end;
            @is_early bra again;
            ret;
        })";

    CUmodule module_ = nullptr;
    CUfunction kernel_ = nullptr;
};

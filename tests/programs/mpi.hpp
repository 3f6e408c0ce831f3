#pragma once

#include <dlfcn.h>

#include "programs/opencl_device.hpp"

// Open MPI's library is loaded by hand, so that its headers need not be installed.
class Mpi {
  public:
    Mpi() {
        REQUIRE(dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL) != nullptr);
        world_ = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
        call("MPI_Init", static_cast<int*>(nullptr), static_cast<char***>(nullptr));
        call("MPI_Comm_rank", world_, &rank_);
    }

    int rank() const { return rank_; }
    void barrier() const { call("MPI_Barrier", world_); }
    static void finalize() { call("MPI_Finalize"); }

  private:
    template <typename... Arguments>
    static void call(const char* name, Arguments... arguments) {
        CHECK(reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name))(arguments...));
    }

    void* world_ = nullptr;
    int rank_ = 0;
};

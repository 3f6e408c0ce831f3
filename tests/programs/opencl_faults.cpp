// The programs of faults.hpp on OpenCL, and a job with a slow rank.
#include "programs/faults.hpp"
#include "programs/mpi.hpp"
#include "programs/opencl_device.hpp"

namespace {

class Gpu {
  public:
    Gpu() {
        for (const int groups : {1, faults::enough_groups}) launch(groups, 0);
        tidy_up();
        finish();
    }

    // The time is that of one processor, roughly.
    void launch(size_t groups, int microseconds) {
        const auto rounds = static_cast<cl_int>(1000L * microseconds / groups);
        const size_t one = 1;
        CHECK(clSetKernelArg(work_, 1, sizeof rounds, &rounds));
        CHECK(
            clEnqueueNDRangeKernel(queue(), work_, 1, nullptr, &groups, &one, 0, nullptr, nullptr));
    }

    void tidy_up() { CHECK(::launch(queue(), increment_)); }
    void finish() { CHECK(clFinish(queue())); }
    void read() { device_.first_number(buffer_); }

    void upload(size_t bytes) {
        CHECK(clEnqueueWriteBuffer(queue(), buffer_, CL_TRUE, 0, bytes, host_.data(), 0, nullptr,
                                   nullptr));
    }

    void allocate_slowly() {
        CHECK(clReleaseMemObject(clCreateBuffer(device_.context, CL_MEM_COPY_HOST_PTR, host_.size(),
                                                host_.data(), nullptr)));
    }

    void compile() { device_.new_program(source); }

  private:
    static constexpr const char* source = R"(
        kernel void work(global uint* values, int rounds) {
            uint value = get_global_id(0);
            for (int round = 0; round < rounds; ++round) value = value * value + 1;
            if (value == 3) values[1] = value;
        })";

    cl_command_queue queue() const { return device_.queue; }

    cl_kernel new_work() const {
        cl_kernel made = clCreateKernel(device_.new_program(source), "work", nullptr);
        CHECK(clSetKernelArg(made, 0, sizeof(cl_mem), &buffer_));
        return made;
    }

    Device device_;
    std::vector<char> host_ = std::vector<char>(64 << 20);
    cl_mem buffer_ = device_.new_buffer(1 << 20);
    cl_kernel work_ = new_work();
    cl_kernel increment_ = device_.new_kernel("increment", buffer_);
};

// slow_rank RANK MARKED: if the barrier is marked with a range, that rank is slow on the host, and
// else its kernels are.
void slow_rank(const Numbers& numbers) {
    const Mpi job;
    const int rank = job.rank();
    const bool is_slow = rank == numbers.at(0);
    const bool is_marked = numbers.at(1) == 1;
    Gpu gpu;
    job.barrier();
    roctxProfilerResume(0);
    for (int step = 0; step < 4; ++step) {
        usleep(is_slow && is_marked ? 200'000 : 100'000);
        gpu.launch(faults::enough_groups, is_slow && !is_marked ? 100'000 : 500);
        gpu.read();
        if (is_marked) roctxRangePush("MPI_Barrier");
        job.barrier();
        if (is_marked) roctxRangePop();
    }
    Mpi::finalize();
}

}  // namespace

int main(int argc, char** argv) {
    Scenarios scenarios = faults::scenarios<Gpu>();
    scenarios["slow_rank"] = slow_rank;
    return run_scenario(argc, argv, scenarios);
}

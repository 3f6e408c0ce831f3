// PoCL 7 unloads kernels, and others get their addresses. Older versions never do.
#include "backends/opencl/images.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <filesystem>

namespace warpwave::opencl {
namespace {

class Kernel {
  public:
    explicit Kernel(const std::string& name)
        : path(std::filesystem::read_symlink("/proc/self/exe").parent_path() /
               ("lib" + name + "_kernel.so")),
          handle_(dlopen(path.c_str(), RTLD_NOW)),
          entry_(dlsym(handle_, ("_pocl_kernel_" + name + "_workgroup").c_str())) {}
    Kernel(const Kernel&) = delete;
    ~Kernel() { dlclose(handle_); }

    std::uint64_t address() const { return reinterpret_cast<std::uintptr_t>(entry_); }

    const std::string path;

  private:
    void* handle_;
    void* entry_;
};

TEST(Images, FollowKernelsThatComeAndGo) {
    Images images;
    std::uint64_t address = 0;
    for (const char* name : {"left", "right", "left"}) {
        const Kernel kernel(name);
        address = kernel.address();
        images.refresh();
        const auto image = images.find(address);
        ASSERT_NE(image, nullptr);
        EXPECT_EQ(image->kernel, name);
        EXPECT_EQ(image->bytes.size(), std::filesystem::file_size(kernel.path));
        EXPECT_FALSE(images.is_in_doubt(address));
    }
    images.refresh();
    EXPECT_EQ(images.find(address), nullptr);
}

TEST(Images, DoubtWhatIsNewAfterAllCouldHaveBeenReplaced) {
    Images images;
    const Kernel old("left");
    images.refresh();
    for (int count = 0; count < 128; ++count) Kernel("right").address();
    const Kernel fresh("right");
    images.refresh();
    EXPECT_FALSE(images.is_in_doubt(old.address()));
    EXPECT_TRUE(images.is_in_doubt(fresh.address()));
    images.refresh();
    EXPECT_FALSE(images.is_in_doubt(fresh.address()));
}

TEST(Images, OfLibrariesAreNotRead) {
    Images images;
    images.refresh();
    const auto image = images.find(reinterpret_cast<std::uintptr_t>(dlsym(RTLD_DEFAULT, "qsort")));
    ASSERT_NE(image, nullptr);
    EXPECT_EQ(image->kernel, "");
    EXPECT_EQ(image->bytes, "");
}

}  // namespace
}  // namespace warpwave::opencl

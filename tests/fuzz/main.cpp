// With libFuzzer, runs the target that FUZZ_TARGET names. Without, `fuzz_targets FOLDER` gives each
// target the files of FOLDER/NAME: its seeds, and all that fuzzing has ever found.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/folders.hpp"
#include "base/process.hpp"
#include "collector/station.hpp"
#include "fuzz/targets.hpp"

namespace warpwave::fuzz {

const std::string& scratch_folder() {
    static const collector::RunFolder folder(0);
    return folder.path();
}

std::string write_file(const std::string& name, std::string_view bytes) {
    std::string path = scratch_folder() + "/" + name;
    File(path, O_WRONLY | O_CREAT | O_TRUNC).write(bytes);
    return path;
}

namespace {

// False if it was refused.
bool run(const Target& target, std::string_view bytes) {
    try {
        target.run(bytes);
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace
}  // namespace warpwave::fuzz

using namespace warpwave;

#ifdef HAS_LIBFUZZER

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    static const std::string name = environment_variable("FUZZ_TARGET");
    const auto* const target = std::ranges::find(fuzz::targets, name, &fuzz::Target::name);
    if (target == std::end(fuzz::targets)) std::abort();
    fuzz::run(*target, {bytes, size});
    return 0;
}

#else

// A target that took nothing would not be reaching its parser.
int main(int argc, char** argv) {
    int status = 0;
    for (const fuzz::Target& target : fuzz::targets) {
        const auto folder = std::filesystem::path(argc == 2 ? argv[1] : "") / target.name;
        int taken = 0;
        for (const std::string& name : names_in(folder)) {
            std::fprintf(stderr, "%s\n", (folder / name).c_str());
            taken += fuzz::run(target, read_small_file(folder / name).value_or("")) ? 1 : 0;
        }
        if (taken == 0) status = 1;
    }
    return status;
}

#endif

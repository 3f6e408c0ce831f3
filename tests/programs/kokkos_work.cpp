// One of each thing that Kokkos tells its tool.
#include <Kokkos_Core.hpp>

int main(int argc, char** argv) {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    std::uint32_t section = 0;
    Kokkos::Profiling::createProfileSection("section", &section);
    Kokkos::Profiling::startSection(section);
    Kokkos::Profiling::pushRegion("region");
    int sum = 0;
    Kokkos::parallel_for("for", 10, [](int /*index*/) {});
    Kokkos::parallel_reduce(
        "reduce", 10, [](int index, int& part) { part += index; }, sum);
    Kokkos::parallel_scan("scan", 10, [](int index, int& part, bool /*last*/) { part += index; });
    Kokkos::Profiling::markEvent("event");
    Kokkos::Profiling::popRegion();
    Kokkos::Profiling::stopSection(section);
    Kokkos::Profiling::destroyProfileSection(section);
    return sum == 45 ? 0 : 1;
}

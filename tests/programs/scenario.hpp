#pragma once

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <vector>

// A test program is a set of scenarios: `program NAME [NUMBER...]` runs one. The programs know
// nothing of warpwave.

using Numbers = std::vector<long>;
using Scenarios = std::map<std::string, void (*)(const Numbers&)>;

// Ends the program unless an OpenCL, CUDA or CUPTI call returned success.
#define CHECK(call) check_status(static_cast<int>(call), #call)
#define REQUIRE(condition) check_status((condition) ? 0 : 1, #condition)

inline void check_status(int status, const char* call) {
    if (status == 0) return;
    std::fprintf(stderr, "%s failed with status %d\n", call, status);
    std::_Exit(1);
}

// Tells the test that this device cannot run the scenario.
[[noreturn]] inline void skip(const char* reason) {
    std::printf("%s\n", reason);
    std::exit(77);
}

inline void print_peak_memory() {
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);) {
        if (line.rfind("VmHWM:", 0) == 0) std::printf("peak_kib %ld\n", std::stol(line.substr(6)));
    }
}

// Lets the test act at a known point: it reads the line, and answers with one.
inline void pause_at(const char* point) {
    std::printf("%s\n", point);
    for (int byte = 0; byte != '\n' && byte != EOF;) byte = std::getchar();
}

inline int run_scenario(int argc, char** argv, const Scenarios& scenarios) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    REQUIRE(argc >= 2 && scenarios.count(argv[1]) == 1);
    Numbers numbers;
    for (int index = 2; index < argc; ++index) numbers.push_back(std::atol(argv[index]));
    scenarios.at(argv[1])(numbers);
    return 0;
}

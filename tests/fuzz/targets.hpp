#pragma once

#include <string>
#include <string_view>

// Each gives any bytes to one of our parsers, which must take them or throw an Error.
namespace warpwave::fuzz {

void trace(std::string_view bytes);
void stream(std::string_view bytes);
void counters(std::string_view bytes);
void job_file(std::string_view bytes);
void control(std::string_view bytes);

struct Target {
    std::string_view name;
    void (*run)(std::string_view);
};
constexpr Target targets[]{{"trace", trace},
                           {"stream", stream},
                           {"counters", counters},
                           {"job_file", job_file},
                           {"control", control}};

// Removed when the process exits.
const std::string& scratch_folder();

// In that folder, replacing any of that name. Gives its path.
std::string write_file(const std::string& name, std::string_view bytes);

}  // namespace warpwave::fuzz

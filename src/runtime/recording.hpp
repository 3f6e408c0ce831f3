#pragma once

#include <cstdint>
#include <string>

// What is recorded, and when: only while the program has not paused it, a collection period lasts,
// and the collector has switched it on.
namespace warpwave::runtime {

// Starts the recorder and the command's services as the settings say, switched off.
void set_up_recording(const std::string& run_folder);

bool is_recording_set_up();

// For the topics of records::Settings.
void choose_topics(std::uint32_t topics);

void switch_recording(bool is_on);

}  // namespace warpwave::runtime

# The names of kinds and operations, and the sizes of records, are those of the tool API.
add_library(warpwave_json OBJECT
    agents.cpp answers.cpp code.cpp counters.cpp events.cpp inventory.cpp json.cpp metadata.cpp
    name_tables.cpp samples.cpp writer.cpp)
target_link_libraries(warpwave_json PRIVATE
    warpwave_common warpwave_public_headers warpwave_fmt)
set_source_files_properties(metadata.cpp PROPERTIES
    COMPILE_DEFINITIONS WARPWAVE_VERSION="${PROJECT_VERSION}")
target_sources(warpwave_offline PRIVATE
    $<TARGET_OBJECTS:warpwave_json> $<TARGET_OBJECTS:warpwave_sdk_tables>)

target_sources(warpwave_offline PRIVATE
    command_line.cpp
    completion.cpp
    help.cpp
    job_file.cpp
    json_tree.cpp
    table.cpp
    values.cpp
    variables.cpp
    words.cpp)
target_link_libraries(warpwave_offline PRIVATE nlohmann_json::nlohmann_json)

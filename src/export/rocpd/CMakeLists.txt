target_sources(warpwave_offline PRIVATE
    data_set.cpp
    extdata.cpp
    info_tables.cpp
    input.cpp
    inserter.cpp
    record_tables.cpp
    restore.cpp
    restored_names.cpp
    rocpd.cpp
    schema.cpp
    sqlite.cpp
    views.cpp)
target_link_libraries(warpwave_offline PRIVATE ${SQLITE_LIBRARY} nlohmann_json::nlohmann_json)

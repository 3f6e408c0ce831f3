target_sources(warpwave_offline PRIVATE
    blocks.cpp
    catalog.cpp
    columns.cpp
    instructions.cpp
    reader.cpp
    readings.cpp
    stored_files.cpp
    writer.cpp)

target_sources(warpwave_offline PRIVATE
    counters.cpp flows.cpp packets.cpp perfetto.cpp slice_reader.cpp slice_writer.cpp)
target_include_directories(warpwave_offline SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

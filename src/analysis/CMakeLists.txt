target_sources(warpwave_offline PRIVATE
    alignment.cpp
    counters.cpp
    inspection.cpp
    merge.cpp
    merged_trace.cpp
    names.cpp
    naming.cpp
    profile.cpp
    source.cpp
    timeline.cpp)

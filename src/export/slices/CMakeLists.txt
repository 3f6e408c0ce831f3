target_sources(warpwave_offline PRIVATE lanes.cpp sorter.cpp tracks.cpp words.cpp)

target_sources(warpwave_offline PRIVATE archive.cpp definitions.cpp otf2.cpp)
target_link_libraries(warpwave_offline PRIVATE ${OTF2_LIBRARY})

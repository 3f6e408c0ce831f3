target_sources(warpwave_runtime_objects PRIVATE agents.cpp plan.cpp session.cpp)

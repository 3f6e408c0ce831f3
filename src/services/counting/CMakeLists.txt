target_sources(warpwave_runtime_objects PRIVATE
    audience.cpp chore.cpp client.cpp exclusion.cpp job.cpp launch.cpp probe.cpp replay.cpp
    streaming.cpp turn.cpp)

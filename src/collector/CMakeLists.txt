target_sources(warpwave_offline PRIVATE
    code_resolver.cpp
    collector.cpp
    earlier_runs.cpp
    environment.cpp
    exit_watch.cpp
    lister.cpp
    output_paths.cpp
    placeholders.cpp
    process_trace.cpp
    program.cpp
    repeated_input.cpp
    run_files.cpp
    signal_witness.cpp
    stored_origin.cpp
    tick_converter.cpp)

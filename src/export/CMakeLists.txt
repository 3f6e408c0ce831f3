target_sources(warpwave_offline PRIVATE
    annotated_source.cpp
    completeness.cpp
    counter_csv.cpp
    counter_summary.cpp
    csv.cpp
    csv_file.cpp
    csv_set.cpp
    formats.cpp
    hot_tables.cpp
    inspection_csv.cpp
    inspection_summary.cpp
    job_summary.cpp
    listing.cpp
    output_file.cpp
    period_log.cpp
    statistics_csv.cpp
    summary.cpp
    summary_table.cpp
    text.cpp
    thread_traces.cpp
    values.cpp)

add_subdirectory(json)
add_subdirectory(otf2)
add_subdirectory(perfetto)
add_subdirectory(rocpd)
add_subdirectory(slices)

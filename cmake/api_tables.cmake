# What is made from the API tables in src/records/apis.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

block()
    set(generator ${PROJECT_SOURCE_DIR}/tools/generate_api_tables.py)
    set(generate ${Python3_EXECUTABLE} -B ${generator} ${PROJECT_BINARY_DIR})
    set(stamp ${PROJECT_BINARY_DIR}/generated/api_tables.stamp)
    file(GLOB_RECURSE inputs CONFIGURE_DEPENDS
        ${PROJECT_SOURCE_DIR}/src/records/apis/*.tsv ${PROJECT_SOURCE_DIR}/tools/api_tables/*.py)

    # A first run names the outputs, and lets clang-tidy work on a tree that is only configured.
    execute_process(COMMAND ${generate} OUTPUT_VARIABLE outputs OUTPUT_STRIP_TRAILING_WHITESPACE
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE "\n" ";" outputs "${outputs}")
    add_custom_command(OUTPUT ${stamp} BYPRODUCTS ${outputs}
        COMMAND ${generate} > ${stamp}
        DEPENDS ${generator} ${inputs}
        COMMENT "Generating the API headers and tables"
        VERBATIM)
    add_custom_target(warpwave_generate_api_tables DEPENDS ${stamp})
endblock()

add_library(warpwave_public_headers INTERFACE)
target_include_directories(warpwave_public_headers INTERFACE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include)
add_dependencies(warpwave_public_headers warpwave_generate_api_tables)

add_library(warpwave_generated_sources INTERFACE)
target_include_directories(warpwave_generated_sources INTERFACE ${PROJECT_BINARY_DIR}/generated)
add_dependencies(warpwave_generated_sources warpwave_generate_api_tables)

# The part of the tool API that needs only the tables: name queries and argument iteration.
add_library(warpwave_sdk_tables OBJECT
    src/sdk/api_table.cpp src/sdk/argument_text.cpp src/sdk/arguments.cpp src/sdk/kinds.cpp
    src/sdk/names.cpp src/sdk/pc_sampling_names.cpp src/sdk/safe_read.cpp src/sdk/statuses.cpp)
target_include_directories(warpwave_sdk_tables PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_options(warpwave_sdk_tables PRIVATE -fno-semantic-interposition -ffunction-sections)
target_link_libraries(warpwave_sdk_tables
    PUBLIC warpwave_public_headers PRIVATE warpwave_generated_sources)

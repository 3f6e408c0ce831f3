target_sources(warpwave_offline PRIVATE hot_source.cpp plots.cpp report.cpp tracks.cpp)

# The page with its style and scripts inside, as a string literal.
file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
file(READ page/report.html page)
foreach(part IN LISTS parts)
    cmake_path(GET part FILENAME name)
    file(READ ${part} text)
    string(REPLACE "<link rel=\"stylesheet\" href=\"${name}\">" "<style>\n${text}</style>"
           page "${page}")
    string(REPLACE "<script src=\"${name}\">" "<script>\n${text}" page "${page}")
endforeach()
set(literal ${CMAKE_CURRENT_BINARY_DIR}/report_page.inc)
file(WRITE ${literal}.new "R\"page(${page})page\"\n")
file(COPY_FILE ${literal}.new ${literal} ONLY_IF_DIFFERENT)
set_property(SOURCE report.cpp TARGET_DIRECTORY warpwave_offline
             PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/src)

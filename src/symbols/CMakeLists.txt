target_sources(warpwave_offline PRIVATE
    child.cpp
    disassembler.cpp
    dwarf_lines.cpp
    frames.cpp
    image.cpp
    nvdisasm.cpp
    object_resolver.cpp
    position.cpp
    resolve.cpp
    source_files.cpp)

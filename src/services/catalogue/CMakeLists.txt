target_sources(warpwave_runtime_objects PRIVATE
    catalogue.cpp config.cpp definition_check.cpp definition_file.cpp expression.cpp formula.cpp
    resolver.cpp state.cpp vocabulary.cpp)

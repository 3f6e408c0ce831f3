#include "trace/blocks.hpp"

#include <zstd.h>

#include "base/error.hpp"
#include "trace/format.hpp"

namespace warpwave::trace {

bool is_block_length(std::uint32_t length) {
    return length > 0 && length <= ZSTD_compressBound(max_block_bytes);
}

void decompress_block(std::string_view compressed, std::string& contents) {
    const auto size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
    if (size > max_block_bytes) throw Error("its size is unreadable or over 16 MiB");
    contents.resize(size);
    const std::size_t result =
        ZSTD_decompress(contents.data(), contents.size(), compressed.data(), compressed.size());
    if (ZSTD_isError(result) != 0) throw Error(ZSTD_getErrorName(result));
}

}  // namespace warpwave::trace

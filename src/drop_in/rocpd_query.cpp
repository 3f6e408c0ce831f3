#include <fcntl.h>
#include <fmt/core.h>

#include "base/file.hpp"
#include "drop_in/rocpd_command.hpp"

namespace warpwave::drop_in {
namespace {

std::string read_script(const std::string& path) {
    constexpr std::size_t max_bytes = 16 << 20;
    const File file(path, O_RDONLY);
    std::string script(max_bytes + 1, '\0');
    script.resize(file.read(script.data(), script.size()));
    if (script.size() > max_bytes) throw Error(fmt::format("'{}' is larger than 16 MiB", path));
    if (script.find('\0') != std::string::npos) {
        throw Error(fmt::format("'{}' is not text in UTF-8", path));
    }
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    return script.substr(script.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

}  // namespace

int run_rocpd_query(const options::Values& given) {
    if (!given.has("query")) throw options::SyntaxError("--query is needed");
    const TableFormat format = table_formats_of(given).front();
    const cli::Query query{given.setting("query"), window_of(given), given.is_on("kernel-rename"),
                           given.has("script") ? read_script(given.setting("script")) : "",
                           given.setting("script")};
    Inputs inputs(*given.words("input"));
    write_rows(query, inputs, format,
               [&] { return table_path(given, output_name(given), format, inputs); });
    return 0;
}

}  // namespace warpwave::drop_in

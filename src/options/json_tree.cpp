#include "options/json_tree.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.hpp"

namespace warpwave::options {
namespace {

using Json = nlohmann::json;
using NodeKind = YamlNode::Kind;

// As for YAML.
constexpr std::size_t max_depth = 32;
constexpr std::size_t max_nodes = 300'000;

// The library's own tree knows no lines. Here they come from how far it has read.
class TreeBuilder {
  public:
    TreeBuilder(const std::string& text, const std::string& origin)
        : text_(text), origin_(origin), input_(text) {}

    YamlNode build() && {
        Json::sax_parse(input_, this, Json::input_format_t::json, true, true);
        return std::move(open_.front().items.front());
    }

    bool null() { return add(NodeKind::null); }
    bool boolean(bool value) { return string(value ? "true" : "false"); }
    bool number_integer(std::int64_t value) { return string(std::to_string(value)); }
    bool number_unsigned(std::uint64_t value) { return string(std::to_string(value)); }
    bool number_float(double /*value*/, const std::string& text) { return string(text); }
    bool string(const std::string& text) { return add(NodeKind::scalar, text); }
    bool binary(const Json::binary_t& /*bytes*/) { return null(); }
    bool start_object(std::size_t /*size*/) { return open(NodeKind::map); }
    bool start_array(std::size_t /*size*/) { return open(NodeKind::list); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool key(const std::string& text) {
        next_ = {.line = line(), .key = text};
        return true;
    }

    bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                     const Json::exception& error) {
        const std::string report = error.what();
        const std::size_t dash = report.find(" - ");
        fail("not JSON: " + report.substr(dash == std::string::npos ? 0 : dash + 3, 200));
    }

  private:
    [[noreturn]] void fail(const std::string& cause) {
        throw Error(origin_ + ":" + std::to_string(line()) + ": " + cause);
    }

    // Of the last character that was read.
    std::size_t line() {
        const std::size_t read = input_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
        for (; counted_ + 1 < read; ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
        return line_;
    }

    YamlNode make(NodeKind kind) {
        if (++node_count_ > max_nodes) fail("too many values");
        YamlNode node = std::exchange(next_, {});
        node.kind = kind;
        if (node.line == 0) node.line = line();
        return node;
    }

    bool add(NodeKind kind, const std::string& text = "") {
        open_.back().items.emplace_back(make(kind)).text = text;
        return true;
    }

    bool open(NodeKind kind) {
        if (open_.size() > max_depth)
            fail("nested more than " + std::to_string(max_depth) + " deep");
        open_.push_back(make(kind));
        return true;
    }

    bool close() {
        YamlNode node = std::move(open_.back());
        open_.pop_back();
        open_.back().items.push_back(std::move(node));
        return true;
    }

    const std::string& text_;
    const std::string& origin_;
    std::istringstream input_;
    std::vector<YamlNode> open_{YamlNode()};  // the first holds the root
    YamlNode next_;
    std::size_t node_count_ = 0;
    std::size_t counted_ = 0;
    std::size_t line_ = 1;
};

// The library knows the comments of C++. No string spans lines, so these are never in one.
std::string without_hash_lines(const std::string& text) {
    std::string kept;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line); kept += '\n') {
        const std::size_t first = line.find_first_not_of(" \t");
        if (first != std::string::npos && line[first] != '#') kept += line;
    }
    return kept;
}

}  // namespace

YamlNode parse_json(const std::string& text, const std::string& origin) {
    return TreeBuilder(without_hash_lines(text), origin).build();
}

}  // namespace warpwave::options

#include "base/yaml.hpp"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"

namespace warpwave {
namespace {

constexpr int max_depth = 32;
constexpr std::size_t max_tree_bytes = 32 << 20;

std::string text_of(const yaml_char_t* text) {
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

// For a text that cannot be parsed.
const char* advice_for(std::string_view text) {
    const auto has = [text](const char* piece) { return text.find(piece) != text.npos; };
    if (has("\n\t")) return "; indent with spaces, not tabs";
    if (has("\u00a0")) return "; replace the no-break spaces with plain ones";
    return has("```") ? "; remove the lines with ```" : "";
}

// Reads libyaml's events: its own loader has no limits.
class Reader {
  public:
    Reader(std::string_view text, const std::string& origin) : text_(text), origin_(origin) {
        if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
        yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()),
                                     text.size());
    }
    Reader(const Reader&) = delete;
    ~Reader() {
        yaml_event_delete(&event_);
        yaml_parser_delete(&parser_);
    }

    YamlNode read_document() {
        YamlNode root{.line = 1};
        while (advance() != YAML_STREAM_END_EVENT) {
            if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
            advance();
            YamlNode document = read_node(0);
            if (document.kind == YamlNode::Kind::null) continue;
            if (root.kind != YamlNode::Kind::null) fail(document.line, "a second document begins");
            root = std::move(document);
        }
        return root;
    }

  private:
    [[noreturn]] void fail(std::size_t line, const std::string& cause) const {
        throw Error(origin_ + ":" + std::to_string(line) + ": " + cause);
    }

    [[noreturn]] void fail_to_parse() const {
        if (parser_.problem == nullptr) throw std::bad_alloc();
        const std::string problem = parser_.problem;
        if (parser_.error == YAML_READER_ERROR) {
            const std::string_view before = text_.substr(0, parser_.problem_offset);
            fail(std::ranges::count(before, '\n') + 1, problem + "; save the file as UTF-8");
        }
        const std::string context = parser_.context != nullptr ? parser_.context : "";
        fail(parser_.problem_mark.line + 1,
             "not YAML: " + problem + (context.empty() ? "" : " ") + context + advice_for(text_));
    }

    std::size_t line() const { return event_.start_mark.line + 1; }

    yaml_event_type_t advance() {
        yaml_event_delete(&event_);
        if (yaml_parser_parse(&parser_, &event_) == 0) fail_to_parse();
        return event_.type;
    }

    // Counts the node and all below it against the limits.
    void admit(const YamlNode& node, int depth) {
        if (depth > max_depth) {
            fail(line(), "nested more than " + std::to_string(max_depth) + " deep");
        }
        tree_bytes_ += sizeof node + node.key.size() + node.text.size();
        if (tree_bytes_ > max_tree_bytes) fail(line(), "too many values, with aliases expanded");
        for (const YamlNode& item : node.items) admit(item, depth + 1);
    }

    YamlNode read_alias(int depth) {
        const std::string name = text_of(event_.data.alias.anchor);
        const auto found = anchors_.find(name);
        if (found == anchors_.end()) fail(line(), "the alias *" + name + " has no anchor");
        admit(found->second, depth);
        return found->second;
    }

    void read_scalar(YamlNode& node) const {
        const auto& scalar = event_.data.scalar;
        const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
        const bool is_null = text.empty() || text == "~" || text == "null";
        if (is_null && scalar.style == YAML_PLAIN_SCALAR_STYLE) return;
        node.kind = YamlNode::Kind::scalar;
        node.text = text;
    }

    void read_list(YamlNode& node, int depth) {
        node.kind = YamlNode::Kind::list;
        while (advance() != YAML_SEQUENCE_END_EVENT) node.items.push_back(read_node(depth + 1));
    }

    void read_map(YamlNode& node, int depth) {
        node.kind = YamlNode::Kind::map;
        std::set<std::string> keys;
        while (advance() != YAML_MAPPING_END_EVENT) {
            const YamlNode key = read_node(depth + 1);
            if (key.kind != YamlNode::Kind::scalar) fail(key.line, "a key must be text");
            if (key.text == "<<") fail(key.line, "merge keys (<<) are not supported");
            if (!keys.insert(key.text).second) fail(key.line, "'" + key.text + "' is given twice");
            advance();
            YamlNode& value = node.items.emplace_back(read_node(depth + 1));
            value.key = key.text;
            value.line = key.line;
        }
    }

    YamlNode read_node(int depth) {
        if (event_.type == YAML_ALIAS_EVENT) return read_alias(depth);
        YamlNode node{.line = line()};
        std::string anchor;
        if (event_.type == YAML_SCALAR_EVENT) {
            anchor = text_of(event_.data.scalar.anchor);
            read_scalar(node);
        }
        admit(node, depth);
        if (event_.type == YAML_SEQUENCE_START_EVENT) {
            anchor = text_of(event_.data.sequence_start.anchor);
            read_list(node, depth);
        } else if (event_.type == YAML_MAPPING_START_EVENT) {
            anchor = text_of(event_.data.mapping_start.anchor);
            read_map(node, depth);
        }
        if (!anchor.empty()) admit(anchors_[anchor] = node, depth);
        return node;
    }

    std::string_view text_;
    const std::string& origin_;
    yaml_parser_t parser_{};
    yaml_event_t event_{};
    std::map<std::string, YamlNode> anchors_;
    std::size_t tree_bytes_ = 0;
};

}  // namespace

YamlNode parse_yaml(std::string_view text, const std::string& origin) {
    if (text.size() > max_yaml_bytes) {
        throw Error(origin + ":1: larger than " + std::to_string(max_yaml_bytes >> 20) + " MiB");
    }
    return Reader(text.empty() ? "" : text, origin).read_document();
}

}  // namespace warpwave

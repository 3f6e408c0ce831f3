#include "services/catalogue/definition_file.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/spelling.hpp"
#include "base/yaml.hpp"
#include "services/catalogue/expression.hpp"

namespace warpwave::counters {
namespace {

using Kind = YamlNode::Kind;

constexpr std::size_t max_description_bytes = 16 << 10;
constexpr std::size_t max_definitions_per_counter = 64;
constexpr std::size_t max_text_bytes = 32 << 20;

struct Mistake : Error {
    Mistake(const YamlNode& node, const std::string& cause) : Error(cause), line(node.line) {}

    std::size_t line;
};

// The items of a map that have known keys. Other keys may be those of a later schema, and are
// ignored unless they look like typing errors.
class Fields {
  public:
    Fields(const YamlNode& map, const std::vector<std::string_view>& keys) : map_(map) {
        if (map.kind != Kind::map)
            throw Mistake(map, "expected keys such as " + in_quotes(keys[0]));
        for (const YamlNode& item : map.items) {
            const std::string_view meant = nearest_name(item.key, keys);
            if (meant.empty()) continue;
            if (!equal_ignoring_case(meant, item.key)) {
                throw Mistake(item, "unknown key " + in_quotes(item.key) + "; did you mean " +
                                        in_quotes(meant) + "?");
            }
            if (!items_.emplace(meant, &item).second) {
                throw Mistake(item, in_quotes(meant) + " is given twice");
            }
        }
    }

    const YamlNode* find(std::string_view key) const {
        const auto found = items_.find(key);
        return found != items_.end() && found->second->kind != Kind::null ? found->second : nullptr;
    }

    const YamlNode& require(std::string_view key) const {
        if (const YamlNode* item = find(key)) return *item;
        throw Mistake(map_, in_quotes(key) + " is missing");
    }

  private:
    const YamlNode& map_;
    std::map<std::string_view, const YamlNode*> items_;
};

std::string text_of(const YamlNode& node) {
    if (node.kind != Kind::scalar) {
        throw Mistake(node, "expected text" + (node.key.empty() ? "" : " after " + node.key));
    }
    constexpr const char* blanks = " \t\r\n";
    std::string text = node.text.substr(0, node.text.find_last_not_of(blanks) + 1);
    return text.erase(0, text.find_first_not_of(blanks));
}

// A single value counts as a list of one.
std::span<const YamlNode> list_of(const YamlNode& node) {
    return node.kind == Kind::list ? std::span(node.items) : std::span(&node, 1);
}

std::uint32_t event_number(const YamlNode& node) {
    const std::string text = text_of(node);
    const bool is_hexadecimal = text.starts_with("0x");
    const char* const end = text.data() + text.size();
    std::uint32_t value = 0;
    const auto [stop, error] = is_hexadecimal ? std::from_chars(text.data() + 2, end, value, 16)
                                              : std::from_chars(text.data(), end, value);
    if (error == std::errc{} && stop == end) return value;
    throw Mistake(node, "the event " + in_quotes(text) + " is no whole number of 32 bits");
}

class Reader {
  public:
    explicit Reader(const std::string& origin) : origin_(origin) {}

    std::vector<Definition> read(const YamlNode& root) {
        const Fields top(Fields(root, {"rocprofiler-sdk"}).require("rocprofiler-sdk"),
                         {"counters", "counters-schema-version"});
        const YamlNode* version = top.find("counters-schema-version");
        if (version != nullptr && text_of(*version) != "1") {
            throw Mistake(*version, "only counters-schema-version 1 can be read");
        }
        for (const YamlNode& counter : list_of(top.require("counters"))) read_counter(counter);
        return std::move(definitions_);
    }

    std::string place(std::size_t line) const { return origin_ + ":" + std::to_string(line); }

  private:
    void read_counter(const YamlNode& counter) {
        const Fields fields(counter, {"name", "description", "properties", "definitions"});
        Definition common{.name = text_of(fields.require("name"))};
        if (common.name.size() > max_name_bytes) throw Mistake(counter, "the name is too long");
        const std::size_t first = definitions_.size();
        try {
            if (const YamlNode* description = fields.find("description")) {
                common.description = text_of(*description);
                if (common.description.size() > max_description_bytes) {
                    throw Mistake(*description, "the description is longer than 16 KiB");
                }
            }
            const auto ways = list_of(fields.require("definitions"));
            if (ways.empty() || ways.size() > max_definitions_per_counter) {
                throw Mistake(counter, "a counter needs from 1 to 64 definitions");
            }
            for (const YamlNode& way : ways) definitions_.push_back(read_definition(way, common));
        } catch (const Mistake& mistake) {
            definitions_.push_back(spoiled({.name = common.name}, mistake));
        }
        // Each definition has its own copy of these.
        text_bytes_ +=
            (common.name.size() + common.description.size()) * (definitions_.size() - first);
        if (text_bytes_ > max_text_bytes) throw Mistake(counter, "too many long descriptions");
        std::ranges::stable_sort(std::span(definitions_).subspan(first), {},
                                 [](const Definition& each) { return each.architectures.empty(); });
    }

    Definition read_definition(const YamlNode& way, Definition definition) const {
        definition.place = place(way.line);
        try {
            const Fields fields(way, {"expression", "architectures", "block", "event"});
            if (const YamlNode* architectures = fields.find("architectures")) {
                for (const YamlNode& each : list_of(*architectures)) {
                    definition.architectures.push_back(text_of(each));
                }
            }
            const YamlNode* expression = fields.find("expression");
            const bool has_event =
                fields.find("block") != nullptr || fields.find("event") != nullptr;
            if ((expression != nullptr) == has_event) {
                throw Mistake(way, "give either an expression, or a block and an event");
            }
            if (expression != nullptr) {
                definition.place = place(expression->line);
                definition.expression = text_of(*expression);
            } else {
                definition.block = text_of(fields.require("block"));
                if (definition.block.empty()) throw Mistake(way, "the block has no name");
                definition.event = event_number(fields.require("event"));
            }
            return definition;
        } catch (const Mistake& mistake) {
            return spoiled(std::move(definition), mistake);
        }
    }

    Definition spoiled(Definition definition, const Mistake& mistake) const {
        definition.place = place(mistake.line);
        definition.problem = mistake.what();
        return definition;
    }

    const std::string& origin_;
    std::vector<Definition> definitions_;
    std::size_t text_bytes_ = 0;
};

}  // namespace

std::vector<Definition> read_definitions(const DefinitionText& text) {
    Reader reader(text.origin);
    try {
        return reader.read(parse_yaml(text.yaml, text.origin));
    } catch (const Mistake& mistake) {
        throw Refusal(Refusal::Cause::bad_definition,
                      reader.place(mistake.line) + ": " + mistake.what());
    } catch (const Error& error) {
        throw Refusal(Refusal::Cause::bad_definition, error.what());
    }
}

std::string introduce(const Definition& definition) {
    const std::string place = definition.place.empty() ? "" : " (" + definition.place + ")";
    return "counter " + in_quotes(definition.name) + place + ": ";
}

}  // namespace warpwave::counters

#include "symbols/dwarf_lines.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <memory>

#include "base/bytes.hpp"
#include "symbols/library.hpp"

namespace warpwave::symbols {
namespace {

struct Libdw : Library {
    Libdw() : Library({"libdw.so.1"}) {}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define NEED(name) decltype(&::name) name = need<decltype(::name)>(#name)
    NEED(elf_version);
    NEED(elf_memory);
    NEED(elf_end);
    NEED(dwarf_begin_elf);
    NEED(dwarf_end);
    NEED(dwarf_errmsg);
    NEED(dwarf_nextcu);
    NEED(dwarf_offdie);
    NEED(dwarf_child);
    NEED(dwarf_siblingof);
    NEED(dwarf_tag);
    NEED(dwarf_ranges);
    NEED(dwarf_attr);
    NEED(dwarf_formstring);
    NEED(dwarf_formudata);
    NEED(dwarf_getsrcfiles);
    NEED(dwarf_filesrc);
    NEED(dwarf_getsrc_die);
    NEED(dwarf_next_lines);
    NEED(dwarf_onesrcline);
    NEED(dwarf_lineaddr);
    NEED(dwarf_lineendsequence);
    NEED(dwarf_lineno);
    NEED(dwarf_linesrc);
#undef NEED
    // From version 0.186 on, for the inlining that NVIDIA puts in its line tables.
    Dwarf_Line* (*dwarf_linecontext)(Dwarf_Lines*, Dwarf_Line*) =
        find<Dwarf_Line*(Dwarf_Lines*, Dwarf_Line*)>("dwarf_linecontext");
};

const Libdw& libdw() {
    static const Libdw loaded;
    return loaded;
}

// libdw relocates nothing, and every sequence of a cubin's line table starts at 0.
void relocate_line_table(const Image& image, std::string& copy) {
    const std::string_view table = image.contents(".debug_line");
    const auto relocate = [&](const Elf64_Rel& place, std::uint64_t addend) {
        const std::uint64_t address = image.address_of_symbol(ELF64_R_SYM(place.r_info)) + addend +
                                      value_at<std::uint64_t>(table, place.r_offset);
        std::memcpy(&copy[table.data() - image.bytes().data() + place.r_offset], &address,
                    sizeof address);
    };
    const std::string_view with_addends = image.contents(".rela.debug_line");
    for (std::size_t at = 0; at < with_addends.size(); at += sizeof(Elf64_Rela)) {
        relocate(value_at<Elf64_Rel>(with_addends, at),
                 value_at<Elf64_Rela>(with_addends, at).r_addend);
    }
    const std::string_view without = image.contents(".rel.debug_line");
    for (std::size_t at = 0; at < without.size(); at += sizeof(Elf64_Rel)) {
        relocate(value_at<Elf64_Rel>(without, at), 0);
    }
}

class Search {
  public:
    Search(const Image& image, std::span<const std::uint64_t> addresses)
        : image_(image), addresses_(addresses), stacks_(addresses.size()) {}

    // PoCL's objects have no .debug_aranges, so every unit is asked.
    void in_units(Dwarf* dwarf) {
        Dwarf_Off next = 0;
        std::size_t header_bytes = 0;
        for (Dwarf_Off offset = 0;
             dw_.dwarf_nextcu(dwarf, offset, &next, &header_bytes, nullptr, nullptr, nullptr) == 0;
             offset = next) {
            if (dw_.dwarf_offdie(dwarf, offset + header_bytes, &unit_) != nullptr) in_unit();
        }
    }

    // A cubin from -lineinfo has no units.
    void in_line_tables(Dwarf* dwarf) {
        Dwarf_Off next = 0;
        Dwarf_CU* unit = nullptr;
        Dwarf_Lines* lines = nullptr;
        std::size_t count = 0;
        for (Dwarf_Off offset = 0; dw_.dwarf_next_lines(dwarf, offset, &next, &unit, nullptr,
                                                        nullptr, &lines, &count) == 0;
             offset = next) {
            std::vector<Dwarf_Line*> rows(count);
            for (std::size_t index = 0; index < count; ++index) {
                rows[index] = dw_.dwarf_onesrcline(lines, index);
            }
            in_line_table(lines, rows);
        }
    }

    std::vector<std::vector<Position>> positions() {
        for (std::vector<Position>& stack : stacks_) std::ranges::reverse(stack);
        return std::move(stacks_);
    }

  private:
    void for_each_between(std::uint64_t start, std::uint64_t end, const auto& visit) const {
        for (auto at = std::ranges::lower_bound(addresses_, start);
             at != addresses_.end() && *at < end; ++at) {
            visit(at - addresses_.begin());
        }
    }

    void for_each_in(Dwarf_Die& scope, const auto& visit) const {
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        for (std::ptrdiff_t next = 0;
             (next = dw_.dwarf_ranges(&scope, next, &base, &start, &end)) > 0;) {
            for_each_between(start, end, visit);
        }
    }

    Position position(const char* file, std::uint64_t line) const {
        if (file == nullptr) return {};
        std::string_view path = file;
        while (path.starts_with("./")) path.remove_prefix(2);
        const bool is_relative = !path.starts_with('/') && folder_.starts_with('/');
        return {(is_relative ? folder_ + "/" : "").append(path), static_cast<std::uint32_t>(line)};
    }

    Position position_of(Dwarf_Line* row) const {
        int line = 0;
        if (dw_.dwarf_lineno(row, &line) != 0) return {};
        return position(dw_.dwarf_linesrc(row, nullptr, nullptr), line);
    }

    void in_unit() {
        std::vector<std::size_t> inside;
        for_each_in(unit_, [&](std::size_t index) {
            if (stacks_[index].empty()) inside.push_back(index);
        });
        if (inside.empty()) return;
        Dwarf_Attribute attribute;
        const char* const folder =
            dw_.dwarf_formstring(dw_.dwarf_attr(&unit_, DW_AT_comp_dir, &attribute));
        folder_ = folder != nullptr ? folder : "";
        add_inlined_calls(unit_);
        for (const std::size_t index : inside) {
            stacks_[index].push_back(position_of(dw_.dwarf_getsrc_die(&unit_, addresses_[index])));
        }
    }

    void add_inlined_calls(Dwarf_Die& scope) {
        if (dw_.dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
            for_each_in(scope,
                        [&](std::size_t index) { stacks_[index].push_back(call_of(scope)); });
        }
        Dwarf_Die inner;
        for (int result = dw_.dwarf_child(&scope, &inner); result == 0;
             result = dw_.dwarf_siblingof(&inner, &inner)) {
            add_inlined_calls(inner);
        }
    }

    Position call_of(Dwarf_Die& inlined) {
        const auto has_number = [&](unsigned name, Dwarf_Word& value) {
            Dwarf_Attribute attribute;
            return dw_.dwarf_formudata(dw_.dwarf_attr(&inlined, name, &attribute), &value) == 0;
        };
        Dwarf_Word file = 0;
        Dwarf_Word line = 0;
        Dwarf_Files* files = nullptr;
        if (!has_number(DW_AT_call_file, file) || !has_number(DW_AT_call_line, line) ||
            dw_.dwarf_getsrcfiles(&unit_, &files, nullptr) != 0) {
            return {};
        }
        return position(dw_.dwarf_filesrc(files, file, nullptr, nullptr), line);
    }

    void in_line_table(Dwarf_Lines* lines, const std::vector<Dwarf_Line*>& rows) {
        std::size_t sequence_start = 0;
        // NVIDIA counts rows from the start of their sequence, and libdw from that of the table.
        const auto caller_of = [&](Dwarf_Line* row) -> Dwarf_Line* {
            if (dw_.dwarf_linecontext == nullptr) return nullptr;
            Dwarf_Line* const counted = dw_.dwarf_linecontext(lines, row);
            if (counted == nullptr) return nullptr;
            const std::size_t index =
                sequence_start + (std::ranges::lower_bound(rows, counted) - rows.begin());
            return index < rows.size() && rows[index] < row ? rows[index] : nullptr;
        };
        for (std::size_t row = 0; row + 1 < rows.size(); ++row) {
            bool is_end = true;
            dw_.dwarf_lineendsequence(rows[row], &is_end);
            if (is_end) {
                sequence_start = row + 1;
                continue;
            }
            const std::uint64_t start = address_of(rows[row]);
            for_each_between(start, address_of(rows[row + 1]), [&](std::size_t index) {
                // The compiler's own functions have no rows, and follow those that do.
                if (image_.function_at(addresses_[index]) != image_.function_at(start)) return;
                for (Dwarf_Line* call = rows[row]; call != nullptr; call = caller_of(call)) {
                    stacks_[index].insert(stacks_[index].begin(), position_of(call));
                }
            });
        }
    }

    std::uint64_t address_of(Dwarf_Line* row) const {
        Dwarf_Addr address = 0;
        dw_.dwarf_lineaddr(row, &address);
        return address;
    }

    const Libdw& dw_ = libdw();
    const Image& image_;
    std::span<const std::uint64_t> addresses_;
    std::vector<std::vector<Position>> stacks_;  // for each address, the outermost call first
    Dwarf_Die unit_{};
    std::string folder_;
};

}  // namespace

bool has_libdw() { return libdw().has_all(); }

std::vector<std::vector<Position>> find_positions(const Image& image,
                                                  std::span<const std::uint64_t> addresses) {
    Search search(image, addresses);
    // These name a further file, which libdw would open.
    if (image.section(".gnu_debugaltlink") != nullptr || image.section(".debug_sup") != nullptr) {
        return search.positions();
    }
    std::string copy(image.bytes());  // libelf may write to it
    if (image.is_cubin()) relocate_line_table(image, copy);

    const Libdw& dw = libdw();
    dw.elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(dw.elf_memory(copy.data(), copy.size()),
                                                  dw.elf_end);
    const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
        elf ? dw.dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr) : nullptr, dw.dwarf_end);
    if (!dwarf) throw Error(std::string("libdw cannot read its lines: ") + dw.dwarf_errmsg(-1));
    image.is_cubin() ? search.in_line_tables(dwarf.get()) : search.in_units(dwarf.get());
    return search.positions();
}

}  // namespace warpwave::symbols

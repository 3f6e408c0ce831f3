"""The public headers and libraries still have the binary interface that data/abi.txt records."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

from harness import BUILD, TESTS, needs_plain_build, run

INCLUDES = [TESTS.parent / "include", BUILD / "include"]
HEADERS = sorted(str(path.relative_to(root)) for root in INCLUDES for path in root.rglob("*.h"))
COMPILERS = {"c11": ("cc", "-xc", "-std=c11"), "c++17": ("c++", "-xc++", "-std=c++17")}
in_both_languages = pytest.mark.parametrize("language", COMPILERS)

PRELUDE = """
#include <assert.h>
#include <stddef.h>
#ifdef __cplusplus
template <class A, class B> constexpr bool same_type = false;
template <class A> constexpr bool same_type<A, A> = true;
#define SAME_TYPE(a, b) (same_type<a, b>)
#define HAS_C_LINKAGE(function) extern "C" decltype(function) function;
#else
#define SAME_TYPE(a, b) __builtin_types_compatible_p(a, b)
#define HAS_C_LINKAGE(function)
#endif
"""


def read_pin():
    """The (keyword, name, rest) of each entry by header, and the exported names by soname."""
    text = re.sub(r"#.*", "", (TESTS / "data/abi.txt").read_text())
    entries, exports = defaultdict(list), defaultdict(set)
    for line in filter(None, re.sub(r"\n +", " ", text).splitlines()):
        keyword, name, *rest = line.split()
        if keyword == "library":
            library = exports[name]
            library.update(rest)
        elif keyword == "header":
            header = entries[name]
        else:
            header.append((keyword, name, rest))
            if keyword == "function":
                library.add(name)
    return entries, exports


ENTRIES, EXPORTS = read_pin()
# AMD's runtimes look it up by name, and no header declares it.
EXPORTS["librocprofiler-sdk.so.1"].add("rocprofiler_set_api_table")


def constants(prefix, words):
    value = -1
    for word in words:
        name, _, given = word.partition("=")
        value = int(given) if given else value + 1
        yield prefix + name, value


def facts(keyword, name, rest):
    """The constant expressions that hold if an entry does. Bit-fields have none."""
    if keyword == "constants":
        yield from (f"{constant} == {value}" for constant, value in constants(name, rest))
    elif keyword == "record":
        size, *fields = rest
        if size != "?":
            yield f"sizeof({name}) == {size}"
        for field, offset, length in re.findall(r"(\S+)@(\d+)\+(\S+)", " ".join(fields)):
            yield f"offsetof({name}, {field}) == {offset}"
            if length != "?":
                yield f"sizeof((({name}*)0)->{field}) == {length}"
    elif keyword == "typedef":
        yield f"SAME_TYPE({name}, {' '.join(rest)})"
    else:
        assert keyword in ("function", "unexported")
        yield f"SAME_TYPE(__typeof__({name}), {' '.join(rest)})"


def including(*headers):
    return "".join(f"#include <{header}>\n" for header in headers)


def compiled(language, source, *flags):
    """The compiler's output. Any warning fails the test."""
    warnings = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
    folders = (f"-I{root}" for root in INCLUDES)
    result = run(*COMPILERS[language], *warnings, *folders, *flags, "-", input=source)
    assert result.returncode == 0, result.stderr
    return result.stdout


def exported_names(library):
    lines = run("nm", "-D", "--defined-only", library, check=True).stdout.splitlines()
    return {name.split("@")[0] for _, kind, name in map(str.split, lines) if kind != "A"}


def dynamic_entries(library, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "-d", library, check=True).stdout)


@in_both_languages
@pytest.mark.parametrize("header", sorted({*HEADERS, *ENTRIES}))
def test_a_header_compiles_alone_and_declares_what_is_pinned(header, language):
    lines = [including(header, header), PRELUDE]
    for keyword, name, rest in ENTRIES.get(header, []):
        lines += [f'static_assert({fact}, "{fact}");' for fact in facts(keyword, name, rest)]
        if keyword == "function":
            lines.append(f"HAS_C_LINKAGE({name})")
    compiled(language, "\n".join([*lines, "int main(void);"]), "-fsyntax-only")


@in_both_languages
def test_bit_fields_keep_their_positions(language):
    pinned = {
        (name, field): ((1 << int(width)) - 1) << int(first)
        for entries in ENTRIES.values()
        for _, name, rest in entries
        for field, first, width in re.findall(r"(\S+)@(\d+):(\d+)", " ".join(rest))
    }
    # Counting down from zero sets exactly the bits of a field.
    statements = "".join(
        f"{{ static {name} record; --record.{field}; print(&record, sizeof record); }}\n"
        for name, field in pinned
    )
    program = f"""{including("stdio.h", *HEADERS)}
        static void print(const void* record, size_t size) {{
            while (size--) printf("%02x", ((const unsigned char*)record)[size]);
            puts("");
        }}
        int main(void) {{ {statements} }}"""
    compiled(language, program, "-o", "bit_fields")
    masks = [int(line, 16) for line in run("./bit_fields", check=True).stdout.split()]
    assert dict(zip(pinned, masks, strict=True)) == pinned


def test_every_constant_function_and_record_is_pinned():
    pinned = set()
    for entries in ENTRIES.values():
        for keyword, name, rest in entries:
            pinned.update(dict(constants(name, rest)) if keyword == "constants" else [name])
    code = compiled("c11", including(*HEADERS), "-E", "-P")
    declared = {
        *re.findall(r"\b(?:ROCPROFILER|ROCTRACER|ROCTX|ACTIVITY|WARPWAVE)_\w+", code),
        *re.findall(r"\b(?:rocprofiler_|roctracer_|roctx|warpwave_)\w+(?=\()", code),
        *re.findall(r"(?<=} )(?:rocprofiler_|roctracer_|roctx|warpwave_)\w+_t(?=;)", code),
    }
    # An enum is pinned by its constants, and the unions of arguments vary with their vendors.
    exempt = set(re.findall(r"typedef enum[^}]*} (\w+);", code))
    exempt.update(re.findall(r"rocprofiler_\w+_(?:args|retval)_t|warpwave_arg_\w+", code))
    assert declared - pinned - exempt == set()


@in_both_languages
def test_our_kinds_are_typed_case_labels(language):
    types = {
        "CALLBACK_TRACING": "rocprofiler_callback_tracing_kind_t",
        "BUFFER_TRACING": "rocprofiler_buffer_tracing_kind_t",
        "EXTERNAL_CORRELATION_REQUEST": "rocprofiler_external_correlation_id_request_kind_t",
        "RUNTIME_INITIALIZATION": "rocprofiler_runtime_initialization_operation_t",
    }
    lines = [including("warpwave/warpwave.h"), PRELUDE]
    for group, enum in types.items():
        names = [
            constant
            for _, prefix, rest in ENTRIES["warpwave/tracing.h"] + ENTRIES["warpwave/warpwave.h"]
            if prefix == f"WARPWAVE_{group}_"
            for constant, _ in constants(prefix, rest)
        ]
        lines += [f'static_assert(SAME_TYPE(__typeof__({name}), {enum}), "");' for name in names]
        labels = "".join(f"case {name}: " for name in names)
        lines.append(f"void on_{group}({enum} kind) {{ switch ((int)kind) {{ {labels}break; }} }}")
        if language == "c++17":
            # Only an enum with a fixed underlying type can be initialized from a number.
            lines.append(f"static_assert({enum}{{64}} == {names[0]});")
    compiled(language, "\n".join(lines), "-fsyntax-only")


@in_both_languages
def test_a_tool_built_with_hidden_visibility_still_exports_its_entry_point(language):
    tool = """
        #include <rocprofiler-sdk/registration.h>
        rocprofiler_tool_configure_result_t* rocprofiler_configure(
            uint32_t version, const char* text, uint32_t priority, rocprofiler_client_id_t* id) {
            return NULL;
        }"""
    flags = ("-shared", "-fPIC", "-fvisibility=hidden", "-Wno-unused-parameter")
    compiled(language, tool, *flags, "-o", "tool.so")
    assert "rocprofiler_configure" in exported_names("tool.so")


@pytest.mark.parametrize("soname", EXPORTS)
def test_a_library_exports_its_interface_and_nothing_else(soname):
    assert exported_names(BUILD / "lib" / soname) == EXPORTS[soname]


def test_roctracers_functions_keep_their_symbol_versions():
    newer = "close_pool default_pool enable_domain_activity enable_op_activity flush_activity"
    versions = dict.fromkeys(EXPORTS["libroctracer64.so.4"], "4.0")
    versions |= {
        f"roctracer_{name}": "4.1" for name in [*newer.split(), "next_record", "open_pool"]
    }
    symbols = run("nm", "-D", BUILD / "lib/libroctracer64.so.4", check=True).stdout
    assert dict(re.findall(r"(\w+)@@ROCTRACER_(\S+)", symbols)) == versions


@pytest.mark.parametrize("soname", EXPORTS)
def test_a_library_has_its_soname_and_an_unversioned_name(soname):
    library = BUILD / "lib" / soname
    assert dynamic_entries(library, "SONAME") == [soname]
    assert library.with_name(Path(soname).stem).samefile(library)


@pytest.mark.parametrize("soname", EXPORTS)
@needs_plain_build
def test_a_library_needs_only_the_c_library_and_ours(soname):
    ours = {path.name for path in (BUILD / "lib").rglob("*.so*")}
    others = set(dynamic_entries(BUILD / "lib" / soname, "NEEDED")) - ours
    system = re.compile(r"lib(c|m|gcc_s)\.so|ld-linux")
    assert [name for name in others if not system.match(name)] == []

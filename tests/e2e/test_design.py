"""What keeps additions small."""

from harness import TESTS


def test_a_family_is_named_only_by_its_tables_its_hooks_and_the_tool_api():
    source = TESTS.parent / "src"
    naming = [path for path in source.rglob("*.[ch]pp") if "rocjpeg" in path.read_text().lower()]
    folders = {path.parent.relative_to(source).as_posix() for path in naming}
    assert folders == {"records", "runtime", "backends/amd", "sdk"}
    # The runtime has the libraries that tools are told of as they start.
    shared = {path.name for path in naming if path.parent.name in ("records", "runtime")}
    assert shared == {"families.hpp", "observer.hpp"}

import pytest

pytest.register_assert_rewrite("example_tools", "five_formats", "harness")


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

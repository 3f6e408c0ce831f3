import pytest

pytest.register_assert_rewrite("amd_runtimes")

from amd_runtimes import RUNTIMES  # noqa: E402


@pytest.fixture(params=RUNTIMES, ids=lambda runtime: runtime.name)
def amd(request):
    return request.param

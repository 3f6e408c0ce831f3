"""The .deb, the tarball, the wheel and the git URL. `make test-packages` runs this file.

It builds warpwave twice more, needs PyPI, and as root installs and removes the .deb.
"""

import os
import sys
from pathlib import Path

import pytest

import harness
import installed
from harness import BUILD, TESTS, run


@pytest.fixture
def folder(monkeypatch):
    monkeypatch.setattr(harness, "TIMEOUT_S", 3600)
    with installed.public_folder() as made:
        yield made


def package(pattern):
    (path,) = (BUILD / "packages").glob(pattern)
    return path


def test_the_tarball(folder):
    run("tar", "xf", package("*.tar.gz"), check=True)
    (command,) = folder.glob("warpwave-*/bin/warpwave")
    installed.check_tracing(command)
    installed.check_cmake(command)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can install it")
@pytest.mark.skipif(Path("/opt/warpwave").exists(), reason="it would replace what is installed")
def test_the_deb(folder):
    run("dpkg", "--install", package("*.deb"), check=True)
    try:
        installed.check_tracing("warpwave")
        installed.check_cmake("warpwave")
        installed.check_own_package_name()
        installed.check_pkg_config("warpwave", "warpwave")
        installed.check_python("/usr/bin/python3", "warpwave")
        assert Path("/usr/share/man/man1/warpwave.1").read_text().startswith(".TH warpwave")
    finally:
        run("dpkg", "--purge", "warpwave", check=True)
    assert not Path("/opt/warpwave").exists()


def check_pip_install(folder, what):
    pip = ("env/bin/python", "-m", "pip")
    run(sys.executable, "-m", "venv", "env", check=True)
    result = run(*pip, "install", what(pip))
    assert result.returncode == 0, result.stdout + result.stderr
    command = folder / "env/bin/warpwave"
    installed.check_tracing(command)
    installed.check_cmake(command)
    installed.check_own_package_name(installed.prefix_of(command))
    installed.check_python(folder / "env/bin/python", command)


def test_the_wheel(folder):
    def built(pip):
        result = run(*pip, "wheel", "--wheel-dir", "wheels", TESTS.parent)
        assert result.returncode == 0, result.stdout + result.stderr
        (wheel,) = Path("wheels").glob("warpwave-*-py3-none-linux_*.whl")
        return wheel

    check_pip_install(folder, built)


def test_the_git_url(folder):
    check_pip_install(folder, lambda _: f"git+file://{TESTS.parent}")

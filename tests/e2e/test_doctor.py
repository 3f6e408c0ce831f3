"""--doctor."""

import json
import shutil
from pathlib import Path

from option_log import mistake

from harness import BUILD, WARPWAVE, copy_loader_without_layers, in_own_group, run, warpwave


def findings(*flags, command=WARPWAVE, status=0, **options):
    result = run(command, "--doctor", "--format", "json", *flags, **options)
    assert result.returncode == status, result.stdout + result.stderr
    found = json.loads(result.stdout)
    assert all((each["status"] == "pass") == (each["remedy"] == "") for each in found)
    return [(each["check"], each["status"], each["message"]) for each in found]


def test_a_working_machine_passes_every_check_under_both_names():
    found = findings()
    passed = {check for check, status, _ in found if status == "pass"}
    assert passed >= {"installation", "runtimes", "devices", "counters", "sampling", "storage"}
    verdicts = [each[:2] for each in found]
    assert [each[:2] for each in findings(command=BUILD / "drop-in/rocprofv3")] == verdicts
    lines = warpwave("doctor", check=True).stdout.splitlines()
    assert [tuple(line.split()[1::-1]) for line in lines if line[0] != " "] == verdicts


def test_a_machine_without_devices_or_a_place_for_streams_fails():
    broken = {"OCL_ICD_VENDORS": Path.cwd(), "WARPWAVE_RUN_ROOT": "/nowhere"}
    found = findings("--only", "devices", "storage", env=broken, status=1)
    assert [each[:2] for each in found] == [("devices", "fail"), ("storage", "fail")]


def test_a_loader_without_layers_is_named():
    copy_loader_without_layers()
    found = findings("--only", "runtimes", env={"LD_LIBRARY_PATH": Path.cwd()})
    assert (found[0][1], "takes no layers" in found[0][2]) == ("warning", True)


def test_other_profilers_are_named_with_what_to_do():
    other = Path(shutil.copy(shutil.which("cat"), "nv-hostengine")).resolve()
    with in_own_group([other]) as process:
        text = warpwave("doctor", "--only", "clashes", env={"HSA_TOOLS_LIB": "other.so"}).stdout
    assert f"nv-hostengine (pid {process.pid}) is running" in text
    assert "Remedy: dcgmi profile --pause" in text
    assert "Remedy: unset HSA_TOOLS_LIB" in text


def test_what_a_device_lacks_is_only_a_warning():
    found = findings("--only", "sampling", env={"POCL_DEVICES": "basic"})
    assert {check for check, _, _ in found} == {"sampling"}
    assert "warning" in {status for _, status, _ in found}


def test_missing_libraries_fail():
    Path("bin").mkdir()
    copy = Path(shutil.copy(WARPWAVE, "bin")).resolve()
    ((_, status, message),) = findings("--only", "installation", command=copy, status=1)
    assert status == "fail"
    assert "libwarpwave-runtime.so' is missing" in message


def test_mistakes_have_exit_status_2():
    result = warpwave("--doctor", "--only", "device")
    assert result.returncode == 2
    assert "devices" in result.stderr
    Path("job.yaml").write_text("jobs:\n- doctor: true\n")
    assert "doctor" in mistake("-i", "job.yaml")

"""--doctor."""

import json
import shutil
from pathlib import Path

from option_log import mistake

from harness import BUILD, WARPWAVE, run, warpwave


def findings(*flags, command=WARPWAVE, status=0, **options):
    result = run(command, "--doctor", "--format", "json", *flags, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return [(each["check"], each["status"], each["message"]) for each in json.loads(result.stdout)]


def test_a_working_machine_passes_every_check_under_both_names():
    found = findings()
    passed = {check for check, status, _ in found if status == "pass"}
    assert passed == {"installation", "devices", "counters", "sampling"}
    assert findings(command=BUILD / "drop-in/rocprofv3") == found
    assert len(warpwave("--doctor", check=True).stdout.splitlines()) == len(found)


def test_what_a_device_lacks_is_only_a_warning():
    found = findings("--only", "sampling", env={"POCL_DEVICES": "basic"})
    assert {check for check, _, _ in found} == {"sampling"}
    assert "warning" in {status for _, status, _ in found}


def test_missing_libraries_fail():
    Path("bin").mkdir()
    copy = Path(shutil.copy(WARPWAVE, "bin")).resolve()
    ((_, status, message),) = findings("--only", "installation", command=copy, status=1)
    assert status == "fail"
    assert "libwarpwave-opencl.so" in message


def test_mistakes_have_exit_status_2():
    result = warpwave("--doctor", "--only", "device")
    assert result.returncode == 2
    assert "devices" in result.stderr
    Path("job.yaml").write_text("jobs:\n- doctor: true\n")
    assert "doctor" in mistake("-i", "job.yaml")

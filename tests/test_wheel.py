import subprocess
import sys
import zipfile

from tests.support.needs import ROOT

PACKAGES = ("schemas/tagtide_schemas", "core/tagtide_core", "streams/tagtide")


def test_the_wheel_holds_the_three_packages_whole_and_nothing_else(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
        [scripts] = [name for name in wheel.namelist() if name.endswith("entry_points.txt")]
        assert "tagtide = tagtide.cli:main" in wheel.read(scripts).decode()
    assert packed == {
        path.relative_to((ROOT / package).parent).as_posix()
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }

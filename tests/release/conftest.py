import json
import shutil
import tarfile
from pathlib import Path

import pytest

from tests.release.observations import RELEASES

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    return json.loads((FIXTURES / release / "expected.json").read_bytes())


@pytest.fixture
def project(release, tmp_path, run, monkeypatch):
    """The current folder: a user's logs and settings, and the root `kept`, as the release left them."""
    with tarfile.open(FIXTURES / release / "project.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python 3.11.4 brought the filters.
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def grow(project):
    """Finishes the logs that were cut off when the release converted them."""
    return lambda: shutil.copytree(project / "grown", project / "logs", dirs_exist_ok=True)

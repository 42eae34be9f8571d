import pytest

from tests.converter.formats.suites.suite_runs import changed, totals
from tests.converter.support import FIXTURES, convert_and_open, error_of

RUN = "tau2-submission/submission.json"


def test_percentages_become_the_measures_of_a_tau2_run(tmp_path):
    results = convert_and_open(FIXTURES / RUN, tmp_path)
    found = {key: total[0] for key, total in totals(results).items()}
    assert (found["tau2-retail", "pass^2"], found["tau2-airline", "pass^1"]) == (0.6, 0.005)
    assert found["tau2-overall", "pass^1"] == pytest.approx(0.4)
    assert ("tau2-retail", "pass^3") not in found


def test_voice_is_not_ranked_with_text(tmp_path):
    voice = changed(RUN, tmp_path, ('"results"', '"modality": "voice", "results"'))
    assert all(name.startswith("tau2-voice-") for name, _ in totals(convert_and_open(voice, tmp_path / "root")))


def test_a_figure_that_is_no_percentage_is_refused(tmp_path):
    assert "pass_1 of tau2-retail" in error_of(changed(RUN, tmp_path, ("70.0", "700")), tmp_path / "root")

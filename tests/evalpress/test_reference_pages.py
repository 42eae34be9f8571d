import json
import re

import evalpress
from evalpress.format import models
from evalpress.query.finding import vocabulary
from tests.conftest import PROJECT

SAMPLE = PROJECT / "sample_results"


def page(name):
    return (PROJECT / "docs" / name).read_text("utf-8")


def unnamed(names, page_name):
    return set(names) - set(re.findall(r"`(\w+)[`(]", page(page_name)))


def test_the_api_page_names_everything_public():
    writing = [name for kind in (evalpress.ResultsWriter, evalpress.SnapshotWriter) for name in vars(kind)]
    assert not unnamed([*evalpress.__all__, *(name for name in writing if name[0] != "_")], "python-api.md")


def test_the_api_pages_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sample_results").symlink_to(SAMPLE)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page("python-api.md"), re.DOTALL)), {})
    assert capsys.readouterr().out.startswith("quiz/dunnart-pro Estimate(")


def test_the_format_page_names_every_key_of_ours():
    extras = [model for name, model in vars(models).items() if name.endswith("Extras")]
    keys = [field.alias for model in extras for field in model.model_fields.values()]
    assert "knownEvalCount" in keys
    assert not unnamed(keys, "format.md")


def test_the_output_page_names_every_column_and_json_key(run):
    comparison = json.loads(run("compare", "quiz/quokka-3", "--root", SAMPLE, "--json").stdout)
    assert not unnamed([*vocabulary.COLUMNS, *comparison, *comparison["new"]], "output.md")

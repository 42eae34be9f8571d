import json


def test_many_files_print_a_few_lines_unless_asked(run, tmp_path):
    for number in range(30):
        config = {"model": "hf", "model_args": f"pretrained=made-up/m{number % 15}", "seed": number}
        results = {"results": {"piqa": {"acc": number / 100}}, "versions": {"piqa": 0}, "config": config}
        (tmp_path / f"logs/job-{number}").mkdir(parents=True)
        (tmp_path / f"logs/job-{number}/results_2026-03-01.json").write_text(json.dumps(results))
    quiet = run("convert", "logs", "--dry-run")
    assert len(quiet.output.splitlines()) < 10
    assert "29 more like this" in quiet.stderr and "lm-eval 15 30 0" in " ".join(quiet.stdout.split())
    assert len(run("convert", "logs", "--dry-run", "--verbose").output.splitlines()) > 90

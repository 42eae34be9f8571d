"""Stanford HELM: a run's folder, known by its `run_spec.json`."""

from converter.authoring import Run, Source, experiment_id, present, some
from converter.formats.helm import run_files
from converter.formats.helm.instances import write_instance
from converter.formats.helm.main_metrics import main_metrics, main_split
from converter.formats.helm.stat_values import Grading, reported_stats

_USUAL_SHOTS = 5
_USUAL_METHOD = "method=multiple_choice_joint"
# The arguments of a run's name that change how a model is asked. The others choose what it is asked.
_CONFIGURING = frozenset(
    {"add_to_stop", "chatml", "data_augmentation", "follow_format_instructions", "format_prompt", "global_prefix"}
    | {"groups", "increase_max_tokens", "increase_temperature", "instructions", "max_eval_instances", "max_tokens"}
    | {"max_train_instances", "method", "model_deployment", "newline", "num_outputs", "num_train_trials", "num_trials"}
    | {"output_format_instructions", "process_output", "prompt", "stop", "temperature", "use_chain_of_thought"}
    | {"use_few_shot"}
)
_FLAGS = ("method", "model_deployment", "max_train_instances", "max_eval_instances", "temperature", "max_tokens")


def detect(source: Source) -> bool:
    return source.has_keys("name", "scenario_spec", "adapter_spec")


def companions(source: Source) -> list[Source]:
    return [source.parent / name for name in run_files.COMPANIONS]


def convert(source: Source, run: Run) -> None:
    spec = source.json()
    adapter, groups = spec["adapter_spec"], [*(spec.get("groups") or ()), spec["name"].partition(":")[0]]
    folder, wanted = source.parent, (run_files.STATS, run_files.INSTANCE_STATS, run_files.STATES)
    missing = [name for name in wanted if not (folder / name).is_file]
    if missing and run_files.has_display(folder):
        run.warn(f"its folder lacks {some(missing)}, so the display files stand in, which hold less.")
    elif len(missing) == len(wanted):
        raise source.error(f"none of {some(missing)} is beside it. Keep a run's files together.")
    elif missing:
        run.warn(f"what {some(missing)} would hold is missing, since the run's folder lacks it.")
    stats = list(run_files.items_in(folder / run_files.STATS))
    values = run_files.values_by_instance(folder)
    states = run_files.states_by_instance(folder)
    grading = Grading(values.values(), main_metrics(groups))
    split = main_split(groups)
    name = _experiment_id(spec["name"], adapter["model"])
    suites = [group for group in spec.get("groups") or () if group and group != name.rpartition("/")[0]]
    snapshot = run.snapshot(
        experiment_id=name,
        suites=[{"name": group, "weight": "equal"} for group in suites],
        agent="helm",
        model=adapter["model"],
        experiment=present(
            flags=present(**{name: adapter.get(name) for name in _FLAGS}), runs=adapter.get("num_train_trials")
        ),
        shots=_shots(spec["name"], adapter.get("max_train_instances")),
        reported=reported_stats(stats, grading.headlines, split),
        reported_note=f"HELM's headline covers the {split} split's unperturbed instances. Here all instances count.",
    )
    stateless = dict(values)
    for key, requests in states:
        write_instance(snapshot, key, requests, stateless.pop(key, {}), grading)
    for key, stats_of_instance in stateless.items():
        write_instance(snapshot, key, [], stats_of_instance, grading)


def _shots(name: str, count: int | None) -> str | None:
    """HELM's default stays out of the id, as does a number that the run's name already puts there."""
    return None if count in (None, _USUAL_SHOTS) or "max_train_instances=" in name else str(count)


def _experiment_id(name: str, model: str) -> str:
    """`mmlu:subject=law,model=acme_m1,temperature=1` is `mmlu:subject=law/acme-m1-temperature=1`."""
    scenario, _, listed = name.partition(":")
    arguments = [each for each in listed.split(",") if each and each != _USUAL_METHOD and not each.startswith("model=")]
    configuring = [each for each in arguments if each.partition("=")[0] in _CONFIGURING]
    choosing = ",".join(each for each in arguments if each not in configuring)
    benchmark = f"{scenario}:{choosing}" if choosing else scenario
    return experiment_id(benchmark.replace("/", "-"), model, ",".join(configuring))

"""The format's records. Fields are snake_case here and camelCase on disk; unknown ones are kept.

What the format has no field for goes under `evalpress`, whose keys are the `...Extras` models.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticCustomError

from evalpress.format.stored_records import Verdict

CallStatus = Literal["completed", "failed", "rejected"]
SpanKind = Literal["turn", "model", "tool", "agent", "other"]
Tool = Literal[
    "file_read", "file_write", "file_edit", "shell", "web_fetch", "web_search", "glob", "grep", "list_dir",
    "agent_task", "unknown",
]  # fmt: skip
Number = int | float
Count = Annotated[int, Field(ge=0)]
Time = str | datetime
"""ISO 8601 text or a datetime. Without a zone it is UTC."""
Name = str | dict[str, str]
"""Text, or text for each locale."""


def _stored_name(field: str) -> str:
    return field if field == "o11y" else to_camel(field).replace("Usd", "USD")


class Record(BaseModel):
    model_config = ConfigDict(
        alias_generator=_stored_name, populate_by_name=True, extra="allow", defer_build=True, protected_namespaces=()
    )


class Producer(Record):
    name: str
    version: str | None = None
    commit: str | None = None


class ExperimentConfig(Record):
    flags: dict[str, Any] | None = None
    runs: Count | None = None
    """How many attempts each eval was meant to get."""
    early_exit: bool | None = None
    """Whether an eval's attempts stop at its first pass, which biases the mean over attempts."""
    sandbox: str | None = None
    timeout_ms: Number | None = None
    budget: Number | None = None


class Total(Record):
    """One of the harness's own figures for a whole run."""

    measure: str
    value: Number
    benchmark: str | None = None
    """The harness's task or subset. None for the experiment's group. Evals with ids under `BENCHMARK/` belong to it."""
    stderr: Number | None = None
    n: Count | None = None
    direction: Literal["higher", "lower"] | None = None
    """Which is better, if the harness says."""
    main: bool | None = None
    """Whether the harness ranks the benchmark by it."""


class DeclaredSuite(Record):
    """One of the harness's own groups of benchmarks."""

    name: Annotated[str, Field(min_length=1)]
    benchmarks: Annotated[list[Annotated[str, Field(min_length=1)]], Field(min_length=1)] | None = None
    """Its tasks, and other suites. None if each member is a run of its own: then this run's group is one."""
    weight: Literal["evals", "equal"] | list[Annotated[float, Field(gt=0, lt=1e100)]] | None = None
    """`evals` by default. A list has a number for each of `benchmarks`."""

    @field_validator("weight")
    @classmethod
    def _has_a_weight_for_each(cls, weight: object, others: ValidationInfo) -> object:
        if isinstance(weight, list) and len(weight) != len(others.data.get("benchmarks") or ()):
            raise PydanticCustomError("weights", "should have one number for each of benchmarks")
        return weight


class SnapshotExtras(Record):
    totals: list[Total] | None = None
    """The harness's totals as measures. Without this key, they are read from `reported`."""
    suites: list[DeclaredSuite] | None = None
    series: str | None = None
    """Names one model and configuration over its training, of which this run's is the checkpoint at `step`."""
    step: Number | None = None
    labels: dict[str, str] | None = None
    """What it is a run of. `model`, `benchmark`, `series`, `step` and `repeat` have a meaning."""
    former_ids: list[str] | None = None
    """Experiment ids that the run had before. Commands and the site's addresses still take them."""
    linked_as: list[str] | None = None
    """The experiment id and the start from which its locators come, where they are not its own any more."""
    also_linked_as: list[list[str]] | None = None
    """More such pairs, each of which gives every attempt an alias."""
    carries_from: list[str] | None = None
    """The folders of the runs whose attempts it carries. Without it, they can only be earlier runs beside it."""
    label_sources: dict[str, Any] | None = None
    """What each source says of its labels. `labels` and `experimentId` follow from this."""
    known_by: dict[str, Any] | None = None
    """The digests by which a conversion knows the run again."""
    known_eval_count: Count | None = None
    """The size of the data set, where its ids are not known."""
    reported: dict[str, Any] | None = None
    """The harness's own totals by name, its headline first. Rates run from 0 to 1."""
    reported_note: str | None = None
    """Why the harness's figures can differ from ours."""
    true_started_at: Time | None = None
    """The run's real start, where `startedAt` was moved to keep two runs apart."""
    origin: dict[str, str] | None = None
    """Where it was run: `commit`, and perhaps `branch` and the addresses `repository` and `ciRun`."""
    source: dict[str, Any] | None = None
    """How it was converted: `format`, the input's `path`, the `options`."""


class SnapshotRecord(Record):
    format: Literal["niceeval.results"]
    schema_version: Literal[5]
    producer: Producer
    experiment_id: str
    experiment: ExperimentConfig | None = None
    agent: str
    model: str | None = None
    started_at: Time
    completed_at: Time | None = None
    """Absent if the run never finished."""
    known_eval_ids: list[str] | None = None
    """Every eval that the experiment is known to have, run or not."""
    name: Name | None = None
    evalpress: SnapshotExtras | None = None


class Location(Record):
    file: str
    line: Count
    column: Count | None = None


class AssertionExtras(Record):
    score_not_measured: bool | None = None
    """The format needs a number, so `score` is 0; figures leave it out."""
    compared: dict[Literal["expected", "actual"], Any] | None = None
    """The two values, which the site shows side by side."""


class Assertion(Record):
    name: str
    severity: Literal["gate", "soft"]
    """A gate decides the verdict; a soft assertion only grades."""
    score: Number
    passed: bool
    threshold: Number | None = None
    detail: str | None = None
    evidence: str | None = None
    group: str | None = None
    loc: Location | None = None
    evalpress: AssertionExtras | None = None


class Usage(Record):
    input_tokens: Count
    """Without cached tokens."""
    output_tokens: Count
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    requests: Count | None = None
    cost_usd: Number | None = None
    """Measured; wins over the result's estimate."""


class Phase(Record):
    name: str
    duration_ms: Number
    failed: bool | None = None


class ResultExtras(Record):
    ungraded: bool | None = None
    """The attempt ran but had nothing to pass. Its verdict is `skipped`."""
    duration_not_measured: bool | None = None
    """The format needs a number, so `durationMs` is 0; figures leave it out."""
    scores: dict[str, Any] | None = None
    """Scores that are not assertions, by name: `{"value": ..., "direction"?: "higher" | "lower", "detail"?: ...}`."""
    input: Any = None
    """The bare question, where the transcript does not open with it."""
    target: Any = None
    """The expected answer."""
    answer: Any = None
    """The answer as the scorer took it from the output."""
    metadata: dict[str, Any] | None = None
    """The case's own labels, such as its subject or difficulty."""
    opponent: str | None = None
    """The model whose answer this one was judged against."""
    contest: Literal["win", "tie", "loss"] | None = None
    """How it came out against the opponent."""
    cluster: Any = None
    """What it shares with related evals, such as their passage. Intervals and tests take them together."""
    aliases: list[str] | None = None
    """Other locators that lead here."""
    attached: list[str] | None = None
    """What `attach` added."""
    source_key: str | None = None
    """The harness's name for this try, by which it keeps its number when its run is converted again."""


class ResultRecord(Record):
    """`result.json`."""

    id: str
    description: str | None = None
    verdict: Verdict
    attempt: Count = 0
    duration_ms: Number | None = None
    """None means not measured."""
    assertions: list[Assertion] = Field(default_factory=list)
    usage: Usage | None = None
    estimated_cost_usd: Number | None = None
    error: str | None = None
    skip_reason: str | None = None
    started_at: Time | None = None
    fingerprint: str | None = None
    phases: list[Phase] | None = None
    artifact_base: str | None = None
    """Of a carried attempt: the folder of its original, relative to the root."""
    evalpress: ResultExtras | None = None
    locator: str | None = None
    has_events: bool | None = None
    has_trace: bool | None = None
    has_sources: bool | None = None


class Result(ResultRecord):
    """What the writer takes. The fields that the format lacks are stored under `evalpress`."""

    verdict: Literal["passed", "failed", "errored", "skipped", "ungraded"]  # type: ignore[assignment]
    input: Any = None
    target: Any = None
    answer: Any = None
    scores: dict[str, Any] | None = None
    """By name: a number, a label, or `{"value": ..., "direction": "higher" | "lower", "detail": ...}`."""
    metadata: dict[str, Any] | None = None
    opponent: str | None = None
    contest: Literal["win", "tie", "loss"] | None = None
    ungraded: bool | None = None


class EventExtras(Record):
    role: Literal["system"] | None = None
    """Marks a system prompt, which is stored as a user's message."""
    label: str | None = None
    """Shown in place of the role or type, such as "grader" or "stderr"."""
    images: list[str] | None = None
    """Data URIs. Any other address is shown as text and never loaded."""
    plain: bool | None = None
    """The text is a log or a raw completion, not Markdown."""
    parent_call_id: str | None = None
    """The `subagent.called` or `action.called` under which this happened."""


class Event(Record):
    """An event of any type. Readers ignore those they do not know."""

    type: str
    evalpress: EventExtras | None = None


class Message(Event):
    type: Literal["message"] = "message"
    role: Literal["user", "assistant"]
    text: str
    loc: Location | None = None


class Thinking(Event):
    type: Literal["thinking"] = "thinking"
    text: str


class ActionCalled(Event):
    type: Literal["action.called"] = "action.called"
    call_id: str
    name: str
    input: Any
    tool: Tool | None = None


class ActionResult(Event):
    type: Literal["action.result"] = "action.result"
    call_id: str
    output: Any = None
    status: CallStatus


class SubagentCalled(Event):
    type: Literal["subagent.called"] = "subagent.called"
    call_id: str
    name: str
    remote_url: str | None = None


class SubagentCompleted(Event):
    type: Literal["subagent.completed"] = "subagent.completed"
    call_id: str
    output: Any = None
    status: CallStatus


class SkillLoaded(Event):
    type: Literal["skill.loaded"] = "skill.loaded"
    skill: str
    call_id: str | None = None


class InputRequested(Event):
    type: Literal["input.requested"] = "input.requested"
    request: dict[str, Any]


class Compaction(Event):
    type: Literal["compaction"] = "compaction"
    reason: str | None = None


class ErrorEvent(Event):
    type: Literal["error"] = "error"
    message: str


EVENT_MODELS: dict[str, type[Event]] = {model.model_fields["type"].default: model for model in Event.__subclasses__()}


class SpanExtras(Record):
    service: str | None = None
    status_message: str | None = None
    events: list[dict[str, Any]] | None = None
    """OpenTelemetry's span events: `name`, `timeMs` and perhaps `attributes`."""
    links: list[dict[str, Any]] | None = None


class Span(Record):
    trace_id: str
    span_id: str
    parent_span_id: str | None = None
    name: str
    start_ms: Number
    """Since the Unix epoch."""
    end_ms: Number
    status: Literal["ok", "error", "unset"] | None = None
    kind: SpanKind | None = None
    attributes: dict[str, Any] | None = None
    evalpress: SpanExtras | None = None


class ShellCommand(Record):
    command: str
    exit_code: int | None = None
    success: bool | None = None


class WebFetch(Record):
    url: str
    status: int | None = None
    success: bool | None = None


class O11y(Record):
    """A summary of the events."""

    total_turns: Count | None = None
    tool_calls: dict[str, Count] | None = None
    total_tool_calls: Count | None = None
    files_read: list[str] | None = None
    files_modified: list[str] | None = None
    shell_commands: list[ShellCommand] | None = None
    web_fetches: list[WebFetch] | None = None
    errors: list[str] | None = None
    thinking_blocks: Count | None = None
    compactions: Count | None = None
    duration_ms: Number | None = None
    usage: Usage | None = None
    estimated_cost_usd: Number | None = None


class AgentSetup(Record):
    skills: list[Any] = Field(default_factory=list)
    native_plugins: list[Any] | None = None
    mcp_servers: list[dict[str, Any]] | None = None
    python_plugins: list[Any] | None = None


class DiffExtras(Record):
    patch: str | None = None
    """A unified diff of any number of files."""


class Diff(Record):
    generated_files: dict[str, str] = Field(default_factory=dict)
    deleted_files: list[str] = Field(default_factory=list)
    evalpress: DiffExtras | None = None


class SourceFile(Record):
    path: str
    content: str

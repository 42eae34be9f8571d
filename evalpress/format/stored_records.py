"""Records as they lie on disk, for those who read them. `models` says what each field means.

Only the keys that are `Required` here are checked on reading. Another producer may have left out any other, given it
another type, or added its own.
"""

from typing import Any, Literal, Required, TypedDict

Verdict = Literal["passed", "failed", "errored", "skipped"]


class StoredProducer(TypedDict, total=False):
    name: str
    version: str
    commit: str


class StoredExperimentConfig(TypedDict, total=False):
    flags: dict[str, Any]
    runs: int
    earlyExit: bool
    sandbox: str
    timeoutMs: float
    budget: float


class StoredTotal(TypedDict, total=False):
    measure: str
    value: float
    benchmark: str
    stderr: float
    n: int
    direction: Literal["higher", "lower"]
    main: bool


class StoredDeclaredSuite(TypedDict, total=False):
    name: str
    benchmarks: list[str]
    weight: Literal["evals", "equal"] | list[float]


class StoredSnapshotExtras(TypedDict, total=False):
    totals: list[StoredTotal]
    suites: list[StoredDeclaredSuite]
    series: str
    step: float
    labels: dict[str, str]
    formerIds: list[str]
    linkedAs: list[str]
    alsoLinkedAs: list[list[str]]
    carriesFrom: list[str]
    labelSources: dict[str, Any]
    knownBy: dict[str, Any]
    knownEvalCount: int
    reported: dict[str, Any]
    reportedNote: str
    trueStartedAt: str
    origin: dict[str, str]
    source: dict[str, Any]


class StoredSnapshotRecord(TypedDict, total=False):
    format: str
    schemaVersion: int
    producer: StoredProducer
    experimentId: Required[str]
    experiment: StoredExperimentConfig
    agent: str
    model: str
    startedAt: Required[str]
    completedAt: str
    knownEvalIds: list[str]
    name: str | dict[str, str]
    evalpress: StoredSnapshotExtras


class StoredLocation(TypedDict, total=False):
    file: str
    line: int
    column: int


class StoredAssertion(TypedDict, total=False):
    name: str
    severity: Literal["gate", "soft"]
    score: float
    passed: bool
    threshold: float
    detail: str
    evidence: str
    group: str
    loc: StoredLocation
    evalpress: dict[str, bool]


class StoredUsage(TypedDict, total=False):
    inputTokens: int
    outputTokens: int
    cacheReadTokens: int
    cacheWriteTokens: int
    requests: int
    costUSD: float
    evalpress: dict[str, bool]


class StoredPhase(TypedDict, total=False):
    name: str
    durationMs: float
    failed: bool


class StoredResultExtras(TypedDict, total=False):
    ungraded: bool
    durationNotMeasured: bool
    scores: dict[str, Any]
    input: Any
    target: Any
    answer: Any
    metadata: dict[str, Any]
    opponent: str
    contest: Literal["win", "tie", "loss"]
    cluster: Any
    aliases: list[str]
    attached: list[str]
    sourceKey: str


class StoredResult(TypedDict, total=False):
    id: Required[str]
    description: str
    verdict: Required[Verdict]
    attempt: Required[int]
    durationMs: float
    assertions: list[StoredAssertion]
    usage: StoredUsage
    estimatedCostUSD: float
    error: str
    skipReason: str
    startedAt: str
    fingerprint: str
    phases: list[StoredPhase]
    artifactBase: str
    evalpress: StoredResultExtras
    locator: str
    hasEvents: bool
    hasTrace: bool
    hasSources: bool


class StoredEvent(TypedDict, total=False):
    """Which of these an event has depends on its `type`."""

    type: str
    role: Literal["user", "assistant"]
    text: str
    loc: StoredLocation
    callId: str
    name: str
    input: Any
    tool: str
    output: Any
    status: Literal["completed", "failed", "rejected"]
    remoteUrl: str
    skill: str
    request: dict[str, Any]
    reason: str
    message: str
    evalpress: dict[str, Any]


class StoredSpan(TypedDict, total=False):
    traceId: str
    spanId: str
    parentSpanId: str
    name: str
    startMs: float
    endMs: float
    status: Literal["ok", "error", "unset"]
    kind: str
    attributes: dict[str, Any]
    evalpress: dict[str, Any]


class StoredDiff(TypedDict, total=False):
    generatedFiles: dict[str, str]
    deletedFiles: list[str]
    evalpress: dict[str, str]

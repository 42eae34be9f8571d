"""Read and write eval results in the `niceeval.results` format, version 5.

The names in `__all__` are the public API. Each is imported on first use, so that the command line starts quickly.
"""

from typing import TYPE_CHECKING

from evalpress.lazy import lazy_exports
from evalpress.version import __version__

if TYPE_CHECKING:
    from evalpress.changes.curation.annotations import Annotation, annotate
    from evalpress.errors import (
        CorruptFileError,
        EvalpressError,
        LocatorError,
        LocatorNotFoundError,
        MalformedLocatorError,
        RecordError,
        SharedLocatorError,
        WriterError,
    )
    from evalpress.format.locators import compute_locator
    from evalpress.format.models import (
        ActionCalled,
        ActionResult,
        AgentSetup,
        Assertion,
        Compaction,
        DeclaredSuite,
        Diff,
        ErrorEvent,
        Event,
        ExperimentConfig,
        InputRequested,
        Location,
        Message,
        O11y,
        Phase,
        Producer,
        Result,
        SkillLoaded,
        SourceFile,
        Span,
        SubagentCalled,
        SubagentCompleted,
        Thinking,
        Total,
        Usage,
    )
    from evalpress.format.reviews import Review
    from evalpress.format.rows import Row
    from evalpress.format.stored_records import (
        StoredAssertion,
        StoredEvent,
        StoredResult,
        StoredSnapshotRecord,
        StoredSpan,
    )
    from evalpress.query.comparison import Comparison, compare
    from evalpress.query.figures import Figures, figures_of
    from evalpress.query.results import Results, open_results
    from evalpress.query.selection import SelectedExperiment, Selection, SelectionWarning
    from evalpress.query.stats import Estimate
    from evalpress.reports.exports.arrow_tables import attempts_table, measures_table
    from evalpress.settings import Settings, load_settings
    from evalpress.store.attempt_folders import Source
    from evalpress.store.reader import Experiment
    from evalpress.store.snapshot_writer import SnapshotWriter
    from evalpress.store.snapshots import Attempt, Skipped, Snapshot
    from evalpress.store.writer import ResultsWriter
else:
    # The lighter modules come first.
    __getattr__, __dir__ = lazy_exports(
        __name__,
        "errors", "format.locators", "format.stored_records", "format.reviews",
        "query.stats", "format.rows", "query.figures", "store.attempt_folders",
        "store.snapshots", "query.selection", "query.results", "query.comparison", "settings", "format.models",
        "store.snapshot_writer", "store.writer", "reports.exports.arrow_tables", "changes.curation.annotations",
    )  # fmt: skip

__all__ = [
    "ActionCalled",
    "ActionResult",
    "AgentSetup",
    "Annotation",
    "Assertion",
    "Attempt",
    "Compaction",
    "Comparison",
    "CorruptFileError",
    "DeclaredSuite",
    "Diff",
    "ErrorEvent",
    "Estimate",
    "EvalpressError",
    "Event",
    "Experiment",
    "ExperimentConfig",
    "Figures",
    "InputRequested",
    "Location",
    "LocatorError",
    "LocatorNotFoundError",
    "MalformedLocatorError",
    "Message",
    "O11y",
    "Phase",
    "Producer",
    "RecordError",
    "Result",
    "Results",
    "ResultsWriter",
    "Review",
    "Row",
    "SelectedExperiment",
    "Selection",
    "SelectionWarning",
    "Settings",
    "SharedLocatorError",
    "SkillLoaded",
    "Skipped",
    "Snapshot",
    "SnapshotWriter",
    "Source",
    "SourceFile",
    "Span",
    "StoredAssertion",
    "StoredEvent",
    "StoredResult",
    "StoredSnapshotRecord",
    "StoredSpan",
    "SubagentCalled",
    "SubagentCompleted",
    "Thinking",
    "Total",
    "Usage",
    "WriterError",
    "__version__",
    "annotate",
    "attempts_table",
    "compare",
    "compute_locator",
    "figures_of",
    "load_settings",
    "measures_table",
    "open_results",
]

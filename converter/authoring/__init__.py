"""The kit that every format is written with, built in or not. docs/converter-api.md describes each name."""

from converter.authoring.agent_files import (
    episode_events,
    is_inside,
    log_events,
    numbered_folders,
    optional_json,
    pass_flag,
    read_log,
    read_text,
    text_files,
)
from converter.authoring.contests import contest_score, win_rate_total
from converter.authoring.events.content import add_content, plain_text
from converter.authoring.events.event_log import EventLog, Transcript
from converter.authoring.events.messages import add_calls, add_message
from converter.authoring.events.question_and_answer import exchange, plain_message, say
from converter.authoring.events.responses import exit_code
from converter.authoring.excerpts import clipped, excerpt, failed_tests_in, shortened
from converter.authoring.ids import experiment_id, id_from_input, short_hash, steady_id
from converter.authoring.options import Options
from converter.authoring.periods import Period, timeline
from converter.authoring.reasons import answer_reason, failed_tests_reason, instructions_reason, quoted_names
from converter.authoring.run import DeclaredSnapshot, Run
from converter.authoring.run_settings import model_among, model_settings, public_settings, variant, with_digests
from converter.authoring.scores import Score, fitting_weight, flattened, is_likeness, is_number, unquoted
from converter.authoring.shots import shots_of_tasks
from converter.authoring.spans.trace import make_trace
from converter.authoring.tabular import cells, column_names, dates, delimited, frames, grid
from converter.authoring.tabular.harness_csv import csv_header, csv_rows
from converter.authoring.tabular.table import Row, Rows, Table
from converter.authoring.timestamps import Time, time_in_name, undated
from converter.authoring.usage import fuller_usage, make_usage, provider_usage, spending, total_usage, usage_of
from converter.inputs import limits
from converter.inputs.ignored_names import NEVER_RESULTS
from converter.inputs.input_error import InputError
from converter.inputs.parquet import is_parquet, parquet_rows
from converter.inputs.parsers import ParseError, parse_yaml
from converter.inputs.source import Source
from converter.inputs.spilled_items import SpilledItems
from evalpress import jsonio
from evalpress.errors import EvalpressError
from evalpress.fields import (
    Fields,
    Json,
    amount,
    as_text,
    decoded,
    error_text,
    first,
    integer,
    mapping,
    mappings,
    present,
    text,
)
from evalpress.format import models
from evalpress.format.checkpoints import step_in, without_step
from evalpress.format.locators import compute_locator, is_locator
from evalpress.format.models import DeclaredSuite, Total
from evalpress.query.measure_names import is_count, is_pooled, is_usually_rate, usual_direction
from evalpress.query.measures.reported_totals import totals_in_reported
from evalpress.reports.exports.attempt_export import SCORE_PREFIX
from evalpress.reports.exports.table_files import unguard
from evalpress.reports.exports.totals_export import TOTAL_COLUMNS
from evalpress.terminal_codes import COLOUR_CODE, without_terminal_codes
from evalpress.wording import number, plural, some

__all__ = [
    "COLOUR_CODE",
    "NEVER_RESULTS",
    "SCORE_PREFIX",
    "TOTAL_COLUMNS",
    "DeclaredSnapshot",
    "DeclaredSuite",
    "EvalpressError",
    "EventLog",
    "Fields",
    "InputError",
    "Json",
    "Options",
    "ParseError",
    "Period",
    "Row",
    "Rows",
    "Run",
    "Score",
    "Source",
    "SpilledItems",
    "Table",
    "Time",
    "Total",
    "Transcript",
    "add_calls",
    "add_content",
    "add_message",
    "amount",
    "answer_reason",
    "as_text",
    "cells",
    "clipped",
    "column_names",
    "compute_locator",
    "contest_score",
    "csv_header",
    "csv_rows",
    "dates",
    "decoded",
    "delimited",
    "episode_events",
    "error_text",
    "excerpt",
    "exchange",
    "exit_code",
    "experiment_id",
    "failed_tests_in",
    "failed_tests_reason",
    "first",
    "fitting_weight",
    "flattened",
    "frames",
    "fuller_usage",
    "grid",
    "id_from_input",
    "instructions_reason",
    "integer",
    "is_count",
    "is_inside",
    "is_likeness",
    "is_locator",
    "is_number",
    "is_parquet",
    "is_pooled",
    "is_usually_rate",
    "jsonio",
    "limits",
    "log_events",
    "make_trace",
    "make_usage",
    "mapping",
    "mappings",
    "model_among",
    "model_settings",
    "models",
    "number",
    "numbered_folders",
    "optional_json",
    "parquet_rows",
    "parse_yaml",
    "pass_flag",
    "plain_message",
    "plain_text",
    "plural",
    "present",
    "provider_usage",
    "public_settings",
    "quoted_names",
    "read_log",
    "read_text",
    "say",
    "short_hash",
    "shortened",
    "shots_of_tasks",
    "some",
    "spending",
    "steady_id",
    "step_in",
    "text",
    "text_files",
    "time_in_name",
    "timeline",
    "total_usage",
    "totals_in_reported",
    "undated",
    "unguard",
    "unquoted",
    "usage_of",
    "usual_direction",
    "variant",
    "win_rate_total",
    "with_digests",
    "without_step",
    "without_terminal_codes",
]

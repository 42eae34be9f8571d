"""The fields that a column can fill, and the names that such columns usually have."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from evalpress.masking.secret_words import is_secret_column

# The likeliest name comes first. A field takes its column before those below it do.
_USUAL_NAMES = {
    "id": """eval_id case_id test_case_id test_id sample_id question_id task_id instance_id problem_id example_id
        item_id doc_id prompt_id qid id custom_id test_case test_name case_name eval_name task_name case test eval
        uid uuid key name sample item scenario task""",
    "attempt": """attempt attempt_number attempt_index trial trial_number try epoch repeat repetition rep
        iteration""",
    "verdict": """verdict passed pass pass_fail is_correct correct is_pass is_passed did_pass resolved solved success
        is_success successful ok test_result result outcome grade judgement judgment""",
    "status": "status state test_status run_status execution_status exec_status completion_status",
    "reason": """reason failure_reason fail_reason judge_reason judge_reasoning grader_reason explanation rationale
        feedback critique justification comment comments notes note""",
    "error": "error error_message error_msg exception err traceback",
    "messages": "messages conversation transcript trajectory traj chat dialogue turns",
    "system": "system_prompt system_message",
    "input": """input question prompt query user_input user_prompt user_message input_text question_text instruction
        problem inputs request task""",
    "output": """output response model_output model_response model_answer completion prediction actual_output actual
        actual_answer actual_result generated_answer generated_text generation predicted_answer predicted pred
        llm_output llm_response output_text response_text reply got outputs bot_response chatbot_response ai_response
        agent_response assistant_response bot_answer ai_answer llm_answer agent_answer""",
    "target": """target expected expected_output expected_answer expected_response expected_result reference
        reference_answer reference_output reference_outputs ground_truth gold gold_answer correct_answer true_answer
        ideal truth label targets""",
    "answer": "extracted_answer parsed_answer final_answer answer",
    "description": "description title",
    "experiment": "experiment experiment_name experiment_id variant prompt_version configuration config",
    "benchmark": """benchmark benchmark_name dataset dataset_name suite test_suite eval_set eval eval_name task
        task_name""",
    "model": "model model_name model_id model_name_or_path llm engine model_version",
    "agent": "agent agent_name",
    "run": "run_id run run_name build_id",
    "started_at": """started_at run_started_at run_date run_at start_time timestamp datetime date_time date created_at
        evaluated_at eval_date test_date tested_on date_tested start started created ts tstamp time day when""",
    "completed_at": "completed_at finished_at ended_at end_time",
    "time": "",
    "duration": """duration latency elapsed elapsed_time response_time time_taken runtime execution_time wall_time
        total_time took time""",
    "input_tokens": "input_tokens prompt_tokens tokens_in in_tokens tokens_input tokens_prompt input_token_count",
    "output_tokens": """output_tokens completion_tokens tokens_out out_tokens tokens_output tokens_completion
        response_tokens output_token_count""",
    "cache_read_tokens": "cache_read_tokens cache_read_input_tokens cached_tokens cached_input_tokens",
    "cache_write_tokens": "cache_write_tokens cache_creation_input_tokens",
    "cost": "cost_usd cost total_cost_usd total_cost usd_cost usd",
    "estimated_cost": "estimated_cost_usd estimated_cost",
}
FIELDS = tuple(_USUAL_NAMES)
RUN_FIELDS = ("experiment", "benchmark", "model", "agent", "run", "started_at", "completed_at")
SCORE_GROUPS = ("scores", "metrics", "grades", "feedback")
SCORE_DETAILS = ("reason", "reasoning", "explanation", "comment", "rationale", "justification")
METRIC_NAMES = ("metric", "metricname", "scorer", "evaluator", "criterion")
SHOTS = r"(?:n_?|num_|k_)?(?:few_?)?shots?"
SECTION = r"(?:section|category|subset|split|subject|topic|chapter)(?:_name|_id)?"
CHECKPOINT = r"(?:global|train|training)_steps?|checkpoint|ckpt"

_HEADLINE_SCORES = ("score", "accuracy", "acc", "exact_match", "em", "match", "reward", "correctness")
_BY_DEGREE = re.compile(
    r"f1|bleu|rouge\w*|meteor|chrf|bertscore|similarity|precision|recall|rating|faithfulness|relevanc[ey]|coherence"
    r"|fluency|helpfulness|groundedness|ndcg|mrr"
)
_LOWER_IS_BETTER = re.compile(r"toxicity|hallucination|bias|perplexity|loss|wer|cer")
_AROUND_SCORE_NAME = re.compile(
    r"^(?:scores?|metrics|grades|feedback)[.:]\s*|(?:\.|/(?:v\d+/)?)(?:score|value)$", re.IGNORECASE
)
_MOMENTS = frozenset({"start", "end", "timestamp", "starttime", "endtime"})
_GRADE_OF = re.compile(r"(.+?)[ _.-]+(?:is[ _])?(?:correct|pass|passed|verdict)\??", re.IGNORECASE)
_NOT_GRADED_THINGS = frozenset({"not", "no", "non", "expected", "expect", "should", "must", "num", "n"})
_BAD_IF_TRUE = re.compile(
    r"fail|failed|failure|error|errored|wrong|incorrect|hallucinated|flagged|unsafe|exit|exitcode|returncode"
)
_SIGNS = str.maketrans({"%": " pct ", "$": " usd ", "€": " eur ", "£": " gbp ", "¥": " yen ", "₹": " inr "})

MILLISECONDS = {
    unit: size
    for size, units in {
        1e-6: "ns nanos nanoseconds",
        1e-3: "us μs micros microseconds",
        1: "ms msec msecs millis millisecond milliseconds",
        1000: "s sec secs second seconds",
        60_000: "m min mins minute minutes",
        3_600_000: "h hr hrs hour hours",
    }.items()
    for unit in units.split()
}


@lru_cache(maxsize=4096)
def snake(name: str) -> str:
    """`Latency (ms)`, `latencyMs` and `LATENCY_MS` are all `latency_ms`."""
    text = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return "_".join(re.findall(r"[^\W_]+", text.translate(_SIGNS).casefold()))


def key(name: str) -> str:
    """What is compared of a name."""
    return snake(name).replace("_", "") or name.strip()


_RANKS = {field: {key(name): at for at, name in enumerate(names.split())} for field, names in _USUAL_NAMES.items()}


@lru_cache(maxsize=4096)
def unit_in(name: str) -> str | None:
    last = snake(name).rpartition("_")[2]
    return last if last in MILLISECONDS else None


@lru_cache(maxsize=4096)
def is_percentage(name: str) -> bool:
    return snake(name).rpartition("_")[2] in ("pct", "percent", "percentage")


def rank(field: str, name: str) -> int | None:
    """How usual the name is for the field: 0 is the most."""
    if field == "duration" and unit_in(name):
        name = snake(name).rpartition("_")[0].removesuffix("_in") or "duration"
    ranks = _RANKS[field]
    return ranks.get(key(name), ranks.get(key(re.sub(r"\s*[(\[].*|_utc$", "", name)) if field != "cost" else ""))


def matching(pattern: str, columns: Iterable[str]) -> str | None:
    """The first whose name, in snake case, is the pattern."""
    return next((name for name in columns if re.fullmatch(pattern, snake(name))), None)


def score_name(column: str) -> str:
    name = _AROUND_SCORE_NAME.sub("", column)
    return re.sub(r"_(?:pct|percent|percentage)$", "", snake(name)) or column


def verdict_name(column: str) -> str:
    """Of the assertion that holds a verdict. A failure under the name "passed" would read as a pass."""
    name = snake(column.rpartition(".")[2])
    return "verdict" if not name or re.search(r"pass|success|^ok$", name) else name


def score_rank(name: str) -> int:
    return _HEADLINE_SCORES.index(name) if name in _HEADLINE_SCORES else len(_HEADLINE_SCORES)


def is_score(column: str) -> bool:
    words = snake(column).split("_")
    is_grouped = words[0] in SCORE_GROUPS and len(words) > 1 and "".join(words[1:]) not in _MOMENTS
    is_usual = score_name(column) in _HEADLINE_SCORES or not {"score", "accuracy"}.isdisjoint(words)
    return is_grouped or is_usual or is_by_degree(column)


def graded_thing(column: str) -> str | None:
    """`judge` of `judge_correct`, and `GPT-4` of `GPT-4 passed`."""
    match = _GRADE_OF.fullmatch(column)
    return match[1] if match and _NOT_GRADED_THINGS.isdisjoint(snake(match[1]).split("_")) else None


def may_be_inverted(column: str) -> bool:
    """Whether 1 and true may stand for a failure, as under `failed` or `exit_code`."""
    words = snake(column).split("_")
    return any(map(_BAD_IF_TRUE.fullmatch, words)) and "pass" not in words


def is_by_degree(name: str) -> bool:
    """Whether even 0 and 1 are mere points on its scale, as for F1."""
    return is_lower_better(name) or any(map(_BY_DEGREE.fullmatch, snake(name).split("_")))


def is_lower_better(name: str) -> bool:
    return _LOWER_IS_BETTER.fullmatch(score_name(name).removesuffix("_score")) is not None


@lru_cache(maxsize=4096)
def is_secret(name: str) -> bool:
    return is_secret_column(snake(name))


@lru_cache(maxsize=4096)
def fields_of(name: str) -> frozenset[str]:
    """Those that a column of this name could fill."""
    fields = {field for field in FIELDS if rank(field, name) is not None}
    return frozenset(fields | {"score"} if is_score(name) else fields)


def look_like_results(columns: Iterable[str]) -> bool:
    """Whether some column tells the cases apart, and some column grades them."""
    fields = {field for name in columns for field in fields_of(name)}
    return bool(fields & {"id", "input"}) and bool(fields & {"verdict", "status", "score"})

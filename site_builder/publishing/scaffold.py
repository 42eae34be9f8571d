"""`init`: a project's first settings file, and a GitHub workflow that publishes each run and judges pull requests."""

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import NamedTuple

from evalpress.errors import EvalpressError
from evalpress.files import write_atomically
from evalpress.git.git_program import ask, current_branch
from evalpress.settings import Settings
from evalpress.settings.keys import literal
from evalpress.settings.loading import find_files, settings_from
from evalpress.settings.toml_file import OWN_FILE
from site_builder.publishing.site_branch import PREVIEWS
from site_builder.publishing.site_url import clean_prefix, site_url

WORKFLOW_FILE = Path(".github/workflows/evalpress.yml")
RESULTS_BRANCH = "eval-results"

_SETTINGS = Template("""\
# Settings for evalpress. `evalpress config` lists them all, with their values.

root = "eval-results"
# title = "Our evals"

# Where the site is served. With it, `link`, `show` and `compare` print public links.
$base_url

[site]
${inherited_site}# encrypt = true
# share_pages = true
# keep_artifacts = "90d"

[masking]
${inherited_masking}# patterns = ['acme_[0-9a-f]{32}']
# fail_on_secret = true

[publish]
# branch = "gh-pages"
$results_branch
""")

_INSTALL_STEPS = """\
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - name: Install evalpress
        id: install
        run: pipx install --python python "$EVALPRESS_SOURCE\""""
_ACCESS_STEP = """\
      - name: Decide what may be said in public, and take the key to a private remote of results
        env:
          HAS_PASSWORD: ${{ secrets.EVALPRESS_PASSWORD != '' }}
          RESULTS_KEY: ${{ secrets.EVALPRESS_RESULTS_KEY }}
        run: |
          is_discreet=true
          keeps_back="$HAS_PASSWORD $(evalpress config get site.encrypt) $(evalpress config get site.experiments)"
          if [ "$REPOSITORY_FLAG" = --private-repository ] || [ "$keeps_back" = "false false []" ]; then
            is_discreet=false
          fi
          echo "IS_DISCREET=$is_discreet" >> "$GITHUB_ENV"
          if [ -n "$RESULTS_KEY" ]; then
            (umask 077 && echo "$RESULTS_KEY" > "$RUNNER_TEMP/results-key")
            git config core.sshCommand "ssh -i '$RUNNER_TEMP/results-key'"
          fi
"""
_CONVERT_STEP = Template("""
      - name: Convert the results
        id: convert
        if: $${{ $condition }}
        run: |
          [ "$$IS_DISCREET" = false ] || exec > /dev/null
          evalpress convert -- "$$HARNESS_OUTPUT\"""")
_PAGES_STEP = Template("""\
      - name: Ask for a Pages build, which a push with the job's own token does not start
        if: $${{ !cancelled() && $has_pushed }}
        env:
          GH_TOKEN: $${{ github.token }}
        run: |
          gh api --silent --method POST "repos/$$GITHUB_REPOSITORY/pages/builds" ||
            echo "::warning::No Pages build was started. Choose the site's branch in Settings > Pages.\"""")
_HAS_PUBLISHED = "steps.publish.outcome == 'success'"
_CACHE_INPUTS = """\
          path: |
            ${{ runner.temp }}/evalpress/builds
            ${{ runner.temp }}/evalpress/publishing
          key: evalpress-${{ github.run_id }}-${{ github.run_attempt }}"""
_RUN_STEPS = """\
      - name: Run the evals
        id: harness
        # Some harnesses exit with an error when any eval fails. Once there are results, the gate decides.
        continue-on-error: true
        run: {}
      - name: Stop if the harness failed and wrote nothing
        if: steps.harness.outcome == 'failure'
        run: |
          if new=$(git ls-files --others --modified -- "$HARNESS_OUTPUT" 2> /dev/null) && [ -z "$new" ]; then
            echo "::error::The harness failed, and wrote nothing to $HARNESS_OUTPUT."
            exit 1
          fi"""
_NO_RUN_STEP = """\
      # Add the steps that install and run your harness here. It must write to $HARNESS_OUTPUT. If it exits with an
      # error when an eval fails, give its step `continue-on-error: true`, so that the gate decides."""
_LITERAL_CREDENTIALS = re.compile(r"https?://(?![^/]*\$\{\{)[^/]*@")


class _YamlTemplate(Template):
    delimiter = "%"  # A workflow is full of dollar signs.


@dataclass(frozen=True)
class Workflow:
    source: str
    """Where pip finds evalpress."""
    harness_output: str
    run: str | None = None


class Outcome(NamedTuple):
    path: Path
    is_written: bool


def initialize(workflow: Workflow | None = None, *, force: bool = False) -> list[Outcome]:
    """Settings that exist are always kept. A workflow that exists is replaced only with `force`."""
    files = [file for file in find_files() if file.path.parent.resolve() == Path.cwd().resolve()]
    settings = settings_from(files)
    texts = {} if files else {Path(OWN_FILE): _settings_text(settings, keeps_history=workflow is not None)}
    kept = [file.path for file in files[-1:]]
    if workflow:
        path, text = Path(ask("rev-parse", "--show-cdup") or "", WORKFLOW_FILE), _workflow_text(workflow, settings)
        if force or not path.exists():
            texts[path] = text
        elif path.read_bytes() == text.encode():
            kept.append(path)
        else:
            raise EvalpressError(f"{path} exists, so nothing was written. Replace it with --force.")
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode())
    return [*(Outcome(path, False) for path in kept), *(Outcome(path, True) for path in texts)]


def _settings_text(settings: Settings, *, keeps_history: bool) -> str:
    url, above = site_url(settings), settings_from(find_files())
    return _SETTINGS.substitute(
        inherited_site=_inherited(above, "site", ("encrypt", "experiments", "artifacts")),
        inherited_masking=_inherited(above, "masking", ("patterns", "fail_on_secret")),
        base_url=f"base_url = {_quoted(url)}" if url else '# base_url = "https://OWNER.github.io/REPO/"',
        results_branch=f"{'' if keeps_history else '# '}results_branch = {_quoted(RESULTS_BRANCH)}",
    )


def _inherited(above: Settings, table: str, keys: tuple[str, ...]) -> str:
    """A new file hides the settings of the folders above, and must not publish what those kept back."""
    own, default = getattr(above, table), getattr(Settings(), table)
    values = ((key, getattr(own, key)) for key in keys)
    return "".join(f"{key} = {literal(value)}\n" for key, value in values if value != getattr(default, key))


def _workflow_text(workflow: Workflow, settings: Settings) -> str:
    if _LITERAL_CREDENTIALS.search(workflow.source):
        raise EvalpressError(
            "--source holds credentials, which would be committed with the workflow. "
            "Write ${{ secrets.NAME }} in their place."
        )
    branch = _default_branch(settings.publish.remote)
    ref = "'refs/heads/{}'".format(branch.replace("'", "''"))
    return _YamlTemplate(Path(__file__).with_name("workflow.yml").read_text("utf-8")).substitute(
        install_steps=_INSTALL_STEPS,
        cache_inputs=_CACHE_INPUTS,
        pages_step=_PAGES_STEP.substitute(has_pushed=_HAS_PUBLISHED),
        pages_step_of_main=_PAGES_STEP.substitute(
            has_pushed=f"({_HAS_PUBLISHED} || steps.tidy.outputs.removed == 'true')"
        ),
        is_main=_quoted(f"github.event_name != 'pull_request' && github.ref == {ref}"),
        is_proposal=_quoted(
            f"(github.event_name == 'pull_request' || github.ref != {ref}) && github.event.action != 'closed'"
        ),
        previews=shlex.quote(f"{clean_prefix(settings.publish.prefix)}{PREVIEWS}"),
        branch=_quoted(re.sub(r"[+!]", r"\\\g<0>", branch)),
        folder=_quoted((ask("rev-parse", "--show-prefix") or ".").rstrip("/")),
        source=_quoted(workflow.source),
        harness_output=_quoted(workflow.harness_output),
        eval_steps=_ACCESS_STEP + _harness_steps(workflow.run),
        results_branch=_quoted(settings.publish.results_branch or RESULTS_BRANCH),
    )


def _harness_steps(command: str | None) -> str:
    if command:
        return _RUN_STEPS.format(_quoted(command)) + _CONVERT_STEP.substitute(condition="success()")
    # The user's own step may fail because an eval did, and that run is reported too.
    return _NO_RUN_STEP + _CONVERT_STEP.substitute(condition="!cancelled() && steps.install.outcome == 'success'")


def _default_branch(remote: str) -> str:
    head = ask("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD")
    return head.removeprefix(f"refs/remotes/{remote}/") if head else current_branch() or "main"


def _quoted(text: str) -> str:
    """A JSON string is also a string in TOML and in YAML."""
    return json.dumps(text, ensure_ascii=False)

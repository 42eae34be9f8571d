name: Evals

on:
  push:
    branches: [%branch]
  pull_request:
    branches: [%branch]
    types: [opened, synchronize, reopened, closed]
  workflow_dispatch:

permissions:
  contents: write
  pages: write
  pull-requests: write

defaults:
  run:
    shell: bash
    working-directory: %folder

# Give API keys to the whole workflow, here, so that evalpress knows their values and masks them.
env:
  EVALPRESS_SOURCE: %source
  HARNESS_OUTPUT: %harness_output
  RESULTS_BRANCH: %results_branch
  REPOSITORY_FLAG: ${{ github.event.repository.private && '--private-repository' || '--no-private-repository' }}

jobs:
  # There is no concurrency group: it would cancel waiting runs, and evalpress merges runs that publish at once.
  evals:
    if: %is_main
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
%install_steps
%eval_steps
      # Any pull request can restore this cache, a fork's too. So it is kept only for a site that is plain and masked.
      - name: Decide whether to keep a cache
        id: cache
        if: ${{ !cancelled() && steps.convert.outcome == 'success' }}
        env:
          EVALPRESS_PASSWORD: ${{ secrets.EVALPRESS_PASSWORD }}
        run: |
          if [ -z "$EVALPRESS_PASSWORD$(evalpress config get publish.results_remote)" ] &&
            [ "$(evalpress config get masking.enabled)" = true ]; then echo "keep=true" >> "$GITHUB_OUTPUT"; fi
      - uses: actions/cache/restore@v6
        if: ${{ !cancelled() && steps.cache.outputs.keep == 'true' }}
        with:
%cache_inputs
          restore-keys: evalpress-
      - name: Publish, and compare with the previous run
        id: publish
        if: ${{ !cancelled() && steps.convert.outcome == 'success' }}
        env:
          EVALPRESS_PASSWORD: ${{ secrets.EVALPRESS_PASSWORD }}
          EVALPRESS_OLD_PASSWORD: ${{ secrets.EVALPRESS_OLD_PASSWORD }}
        run: |
          export EVALPRESS_CACHE_DIR="$RUNNER_TEMP/evalpress"
          evalpress publish --results-branch "$RESULTS_BRANCH" "$REPOSITORY_FLAG" --summary "$GITHUB_STEP_SUMMARY"
      - name: Remove the previews of closed requests, since one that is closed with a conflict starts no workflow
        id: tidy
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          remote=$(evalpress config get publish.remote)
          branch=refs/heads/$(evalpress config get publish.branch)
          [ -n "$(git ls-remote "$remote" "$branch")" ] || exit 0
          git fetch --quiet --depth=1 --filter=blob:none "$remote" "$branch"
          for number in $(git ls-tree --full-tree --name-only FETCH_HEAD %previews | sed -nE 's|.*/([0-9]+)"?$|\1|p'); do
            if [ "$(gh api "repos/$GITHUB_REPOSITORY/pulls/$number" --jq .state)" = closed ]; then
              evalpress publish --prefix %previews"$number" --remove
              echo "removed=true" >> "$GITHUB_OUTPUT"
            fi
          done
%pages_step_of_main
      - uses: actions/cache/save@v6
        if: ${{ !cancelled() && steps.cache.outputs.keep == 'true' && steps.publish.outcome == 'success' }}
        with:
%cache_inputs

  # Also a manual run on another branch, which must not become the baseline. It is judged, and publishes nothing.
  pull-request:
    if: %is_proposal
    runs-on: ubuntu-latest
    concurrency:
      group: evalpress-${{ github.event.number || github.ref }}
      cancel-in-progress: true
    env:
      NUMBER: ${{ github.event.number }}
      # A fork's request has no secrets and cannot write, and nor can Dependabot's. They get the job's summary.
      CAN_WRITE: ${{ github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
    steps:
      - uses: actions/checkout@v7
%install_steps
%eval_steps
      - name: Publish a preview
        id: publish
        if: ${{ !cancelled() && steps.convert.outcome == 'success' && env.CAN_WRITE == 'true' }}
        env:
          EVALPRESS_PASSWORD: ${{ secrets.EVALPRESS_PASSWORD }}
        run: |
          evalpress publish --prefix %previews"$NUMBER" --history-branch "$RESULTS_BRANCH" --allow-broken-links --json |
            python -c 'import json, sys; print("url=" + (json.load(sys.stdin)["url"] or ""))' >> "$GITHUB_OUTPUT"
%pages_step
      - name: Compare with the main branch, and gate
        id: gate
        if: ${{ !cancelled() && steps.convert.outcome == 'success' }}
        env:
          PREVIEW: ${{ steps.publish.outputs.url }}
        # Add other gates, such as --min-pass-rate, here.
        run: |
          [ "$IS_DISCREET" = false ] || exec 2> /dev/null
          evalpress compare --history-branch "$RESULTS_BRANCH" --base-url "$PREVIEW" \
            --format markdown --redact --fail-on-regression > "$RUNNER_TEMP/report.md"
      - name: Write the summary
        if: ${{ !cancelled() }}
        env:
          GATE: ${{ steps.gate.outcome }}
          PREVIEW: ${{ steps.publish.outputs.url }}
        run: |
          report="$RUNNER_TEMP/report.md"
          if [ ! -s "$report" ]; then
            echo "Nothing could be compared. See the job's log, or run \`evalpress compare\` yourself." > "$report"
          elif [ "$IS_DISCREET" != false ]; then
            if [ "$GATE" = success ]; then outcome="✅ The gate passed"; else outcome="❌ The gate failed"; fi
            printf '## %%s\n\n%%s\n' "$outcome" "${PREVIEW:+<$PREVIEW>}" > "$report"
          fi
          cat "$report" >> "$GITHUB_STEP_SUMMARY"
      - name: Keep one comment up to date
        if: ${{ !cancelled() && env.CAN_WRITE == 'true' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          { echo "<!-- evalpress -->"; cat "$RUNNER_TEMP/report.md"; } > "$RUNNER_TEMP/comment.md"
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- evalpress -->"))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field "body=@$RUNNER_TEMP/comment.md"
          fi

  remove-preview:
    if: github.event.action == 'closed' && github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    concurrency:
      group: evalpress-${{ github.event.number }}
      cancel-in-progress: true
    env:
      NUMBER: ${{ github.event.number }}
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.ref }}
%install_steps
      - name: Remove the preview
        id: publish
        run: evalpress publish --prefix %previews"$NUMBER" --remove
%pages_step

"""Runs the jobs of a workflow as GitHub would, against a local remote and a stand-in for `gh`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import yaml

GH = """\
import json, os, pathlib, sys

file, words = pathlib.Path(os.environ["GH_STATE"]), sys.argv[1:]
state = json.loads(file.read_text())
assert words[0] == "api" and os.environ["GH_TOKEN"] == "can-write", "HTTP 403"
method = words[words.index("--method") + 1] if "--method" in words else "GET"
path = next(word for word in words if word.startswith("repos/")).removeprefix("repos/acme/evals/")
body = next((pathlib.Path(word[6:]).read_text() for word in words if word.startswith("body=@")), "")
assert len(body) <= 65536
if (method, path) == ("POST", "pages/builds"):
    state["builds"] += 1
elif method == "GET" and path.startswith("pulls/"):
    print("closed" if int(path.removeprefix("pulls/")) in state["closed"] else "open")
elif (method, path) == ("GET", "issues/7/comments"):
    start = words[-1].partition('startswith("')[2].partition('"')[0]
    print(*(number for number, text in enumerate(state["comments"]) if text.startswith(start)), sep="\\n")
elif (method, path) == ("POST", "issues/7/comments"):
    state["comments"].append(body)
else:
    assert method == "PATCH"
    state["comments"][int(path.removeprefix("issues/comments/"))] = body
file.write_text(json.dumps(state))
"""


class Context(dict):
    """What an expression reads. A name that is not there is empty."""

    def __getattr__(self, name):
        value = self.get(name, {})
        return Context(value) if isinstance(value, dict) else value

    def __str__(self):
        return ""

    def __eq__(self, other):
        return not self and other == ""

    def __ne__(self, other):
        return not self == other


class GitHub:
    def __init__(self, remote, workflow, secrets, *, is_private=False):
        self._remote, self._workflow, self.secrets = remote, yaml.safe_load(workflow), secrets
        self._is_private = is_private
        self._state, self._bin = remote.folder / "gh.json", remote.folder / "bin"
        self._state.write_text(json.dumps({"builds": 0, "closed": [], "comments": ["Another job's comment."]}))
        self.cache = remote.folder / "actions-cache"
        self._bin.mkdir()
        (self._bin / "gh").write_text(f"#!{sys.executable}\n{GH}")
        (self._bin / "gh").chmod(0o755)

    @property
    def state(self):
        return SimpleNamespace(**json.loads(self._state.read_text()))

    def close_with_a_conflict(self, number):
        """That starts no workflow."""
        self._state.write_text(json.dumps(vars(self.state) | {"closed": [number]}))

    def trigger(self, action=None, *, is_fork=False, by_hand_on=None, **variables):
        """A push, or that action on the pull request 7. Returns whether the one job passed, and its summary."""
        head = {"repo": {"full_name": "someone/evals" if is_fork else "acme/evals"}}
        event = {"action": action, "number": 7, "pull_request": {"head": head}} if action else {}
        event["repository"] = {"private": self._is_private}
        name = "pull_request" if action else "workflow_dispatch" if by_hand_on else "push"
        # A request that was merged has its base as its ref.
        ref = "refs/pull/7/merge" if action not in (None, "closed") else f"refs/heads/{by_hand_on or 'main'}"
        github = {"event_name": name, "event": event, "repository": "acme/evals", "ref": ref}
        github |= {"actor": "someone", "token": "read-only" if is_fork else "can-write"}
        context = Context(github=github, secrets={} if is_fork else self.secrets, steps={}, env={})
        (job,) = (job for job in self._workflow["jobs"].values() if _value(job["if"], context))
        shutil.rmtree(self._remote.folder / "runner", ignore_errors=True)  # Every job has the same paths, emptied.
        checkout = self._remote.clone(name="runner/checkout")
        (temporary := checkout.with_name("temporary")).mkdir()
        files = {name: temporary / name for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "GITHUB_ENV")}
        runner = {**files, **variables, "RUNNER_TEMP": temporary, "GH_STATE": self._state}
        runner |= {"GITHUB_REPOSITORY": "acme/evals", "GITHUB_RUN_ID": "99", "GITHUB_REF_NAME": "main"}
        runner["PATH"] = os.pathsep.join(map(str, (self._bin, Path(sys.executable).parent, os.environ["PATH"])))
        context["env"] = _filled(self._workflow["env"] | job.get("env", {}), context)
        folder, has_passed = checkout / self._workflow["defaults"]["run"]["working-directory"], True
        files["GITHUB_STEP_SUMMARY"].touch()
        for step in job["steps"]:
            condition = step.get("if", "success()")
            if not ((has_passed or "cancelled()" in condition) and _value(condition, context)):
                continue
            if "run" not in step:
                self._use(step, temporary)
                continue
            for name in ("GITHUB_OUTPUT", "GITHUB_ENV"):
                files[name].write_text("")
            environment = os.environ | _filled(runner | context["env"] | step.get("env", {}), context)
            command = ["bash", "-eo", "pipefail", "-c", "true" if step.get("id") == "install" else step["run"]]
            status = subprocess.run(command, cwd=folder, env=environment).returncode
            outputs, exported = (_assignments(files[name]) for name in ("GITHUB_OUTPUT", "GITHUB_ENV"))
            context["env"] |= exported
            context["steps"][step.get("id")] = {"outcome": "failure" if status else "success", "outputs": outputs}
            has_passed &= not status or step.get("continue-on-error", False)
        return has_passed, files["GITHUB_STEP_SUMMARY"].read_text()

    def _use(self, step, temporary):
        """Of the actions, only the cache's do anything here."""
        if step["uses"].startswith("actions/cache/"):
            for line in step["with"]["path"].splitlines():
                path = line.removeprefix("${{ runner.temp }}/")
                places = [self.cache / path, temporary / path]
                source, copy = places if "/restore@" in step["uses"] else places[::-1]
                if source.exists():
                    shutil.rmtree(copy, ignore_errors=True)
                    shutil.copytree(source, copy, copy_function=shutil.copyfile)


def _assignments(file):
    return dict(line.split("=", 1) for line in file.read_text().splitlines())


def _value(expression, context):
    python = re.sub(r"^\$\{\{|\}\}$", "", expression).replace("&&", "and").replace("||", "or")
    python = re.sub(r"!cancelled\(\)|success\(\)", "True", python)
    return eval(python.strip(), {name: getattr(context, name) for name in context})


def _filled(variables, context):
    def spelled(match):
        value = _value(match[0], context)
        return json.dumps(value) if isinstance(value, bool) else str(value)

    return {name: re.sub(r"\$\{\{.*?\}\}", spelled, str(text)) for name, text in variables.items()}

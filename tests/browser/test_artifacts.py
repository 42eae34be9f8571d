"""Transcripts, traces and diffs that are huge or odd."""

import json
from base64 import b64encode

from playwright.sync_api import expect

from evalpress import compute_locator
from tests.support import day, write_run


def call(name, output, call_id="c"):
    return [
        {"type": "action.called", "callId": call_id, "name": name, "input": {}},
        {"type": "action.result", "callId": call_id, "status": "completed", "output": output},
    ]


def span(name, parent=None, start=0, **fields):
    return {
        "traceId": "t",
        "spanId": name,
        "parentSpanId": parent,
        "name": name,
        "startMs": start,
        "endMs": start + 5,
        **fields,
    }


def test_a_long_transcript_holds_only_what_is_on_screen_and_every_event_has_a_link(page, show):
    events = [
        {"type": "message", "role": "assistant", "text": f"**Step** {n}. " + "word " * 30} for n in range(1, 5001)
    ]
    show("event=4321", events=events)
    expect(page.locator(".is-target")).to_contain_text("Step 4321.")
    expect(page.locator(".is-target")).to_be_in_viewport()
    assert page.locator(".event").count() < 200
    page.get_by_label("Find in the transcript").fill("499")
    expect(page.locator(".is-target mark")).to_be_in_viewport()
    expect(page.get_by_role("status")).to_have_text("1 of 15")
    page.get_by_role("button", name="Previous match").click()
    expect(page.locator(".is-target")).to_contain_text("Step 4999.")


def test_a_huge_output_shows_its_ends_and_can_be_searched_shown_and_downloaded(page, show):
    output = "".join(f"line {n} 四\n" for n in range(200_000))
    show(events=call("cat", output))
    expect(page.locator(".fold")).to_contain_text("line 199999")
    assert len([url for url in page.requested if "/data/" in url]) == 3
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_text(encoding="utf-8") == output
    page.get_by_label("Find in the transcript").fill("line 123456")
    expect(page.locator("mark")).to_have_text("line 123456")
    page.get_by_role("button", name="Show all").click()
    expect(page.get_by_role("region", name="The whole text")).to_contain_text("line 300 ")


def test_repeated_call_ids_unknown_events_and_exact_integers(page, show):
    unknown = {"type": "telemetry.sample", "nanoseconds": 1772352000123456789}
    show(events=[*call("first", "one"), *call("second", "two"), unknown, call("third", "")[0]])
    folds = page.locator(".fold")
    expect(folds).to_contain_text(["one", "two", "telemetry.sample", "no result"])
    folds.nth(2).locator("summary").click()
    expect(folds.nth(2).locator("pre")).to_contain_text("1772352000123456789")


def test_markdown_can_be_read_as_it_was_written(page, show):
    show(events=[{"type": "message", "role": "assistant", "text": "It is **24**."}])
    page.get_by_label("Raw text").check()
    expect(page.locator(".turn pre")).to_have_text("It is **24**.")


def test_a_long_rendered_message_shows_its_start_until_asked_or_searched(page, show):
    text = "**Task**\n\n" + "\n\n".join(f"Rule {n}." for n in range(200))
    show(events=[{"type": "message", "role": "user", "text": text}, *call("after", "done")])
    expect(page.get_by_text("after")).to_be_in_viewport()
    page.get_by_label("Find in the transcript").fill("Rule 150")
    expect(page.locator("mark")).to_be_in_viewport()
    page.go_back()
    page.get_by_role("button", name="Show all").click()
    expect(page.get_by_text("after")).not_to_be_in_viewport()


def test_a_command_as_a_list_and_a_result_in_content_blocks_read_as_text(page, show):
    called, result = call("shell", [{"type": "text", "text": "one\ntwo"}])
    show(events=[called | {"input": {"command": ["ls", "-l"], "workdir": "/app"}}, result])
    expect(page.locator(".preview")).to_have_text("ls -l")
    assert page.locator(".fold pre").all_inner_texts() == ['["ls", "-l"]', "/app", "one\ntwo"]


def test_sub_agents_nest_and_end_by_name(page, show):
    def under(parent, **event):
        return {**event, "evalpress": {"parentCallId": parent}}

    show(
        events=[
            {"type": "subagent.called", "callId": "1", "name": "planner"},
            under("1", type="subagent.called", callId="2", name="reader"),
            under("2", type="message", role="assistant", text="Read."),
            under("1", type="subagent.completed", callId="2", status="failed"),
            {"type": "subagent.completed", "callId": "1", "status": "completed"},
        ]
    )
    expect(page.locator(".fold b")).to_have_text(["Sub-agent reader finished", "Sub-agent planner finished"])
    lefts = [event.bounding_box()["x"] for event in page.locator(".event").all()]
    assert lefts[4] == lefts[0] < lefts[1] == lefts[3] < lefts[2]


def test_an_image_that_the_results_hold_is_drawn(page, show):
    image = "data:image/svg+xml;base64," + b64encode(b'<svg xmlns="http://www.w3.org/2000/svg" width="7"/>').decode()
    show(events=[{"type": "message", "role": "user", "text": "", "evalpress": {"images": [image]}}])
    expect(page.locator(".turn img")).to_have_js_property("naturalWidth", 7)


def test_back_to_a_span_unfolds_what_hides_it(page, show):
    show("span=2", trace=[span("root"), span("child", "root")])
    page.get_by_role("button", name="child").click()
    page.get_by_role("button", name="Spans under root").click()
    page.go_back()
    expect(page.locator(".span.is-target")).to_contain_text("child")


def test_spans_with_missing_or_circular_parents_are_all_shown(page, show):
    spans = [
        span("root"),
        span("child", "root", 1),
        span("orphan", "gone", 2),
        span("x", "y", 3),
        span("y", "x", 4),
        span("self", "self", 5),
    ]
    show(trace=spans)
    expect(page.locator(".pick")).to_have_count(6)
    page.get_by_role("button", name="Spans under root").click()
    expect(page.locator(".pick")).to_have_count(5)
    page.get_by_role("button", name="orphan").click()
    expect(page.locator(".span-detail")).to_contain_text("gone, which is not in the trace")


def test_a_span_deep_in_a_huge_trace_has_a_link(page, show):
    show("span=11000", trace=[span(f"s{n}", f"s{n - 1}", n, kind="tool", attributes={"n": n}) for n in range(1, 12001)])
    expect(page.locator(".span.is-target")).to_contain_text("s11000")
    expect(page.locator(".span-detail")).to_be_in_viewport()
    assert page.locator(".span").count() < 400


def test_a_patch_is_split_by_file_even_where_lines_look_like_headers(page, show):
    patch = "--- a/one.sql\n+++ b/one.sql\n@@ -7,2 +7,2 @@\n keep\n--- old note\n+++ new note\n"
    patch += "--- a/two\n+++ /dev/null\n@@ -1 +0,0 @@\n-bye\n"
    show(diff={"evalpress": {"patch": patch}})
    expect(page.locator(".file summary")).to_have_text(["one.sql +1 −1", "two +0 −1"])
    expect(page.locator(".code-line.passed")).to_have_text("8+++ new note")


def test_another_producers_wrong_types_and_damaged_files_do_not_break_the_view(page, visit, tmp_path):
    folder = write_run(tmp_path / "root", "e", {"a": "failed"}).path / "a/a0"
    odd = {
        "assertions": [None, {"name": 5, "passed": False, "loc": 3}],
        "usage": "x",
        "error": {"code": 1},
        "phases": [1],
        "evalpress": [],
    }
    (folder / "result.json").write_text(json.dumps({"id": "a", "attempt": 0, "verdict": "failed", **odd}))
    (folder / "events.json").write_text(
        '[{"type": "message", "text": NaN}, {}, {"type": "action.result", "output": "\\ud83d"}]'
    )
    (folder / "trace.json").write_text("[{")
    visit(f"#/attempt/{compute_locator('e', day(1), 'a', 0)}")
    expect(page.locator(".event")).to_have_count(3)
    page.get_by_role("link", name="Trace").click()
    expect(page.locator(".tab")).to_contain_text("damaged")

"""The first screen of an attempt tells why it failed."""

from playwright.sync_api import expect

from tests.browser.test_artifacts import call


def gate(**fields):
    return [{"name": "check", "severity": "gate", "score": 0, "passed": False, **fields}]


def rows(page):
    expect(page.locator(".reason .differences")).to_be_in_viewport()
    return [row.locator("> *").all_text_contents() for row in page.locator(".differences tbody tr").all()]


def test_json_stands_beside_the_target_with_what_differs_marked(page, show):
    target = {"city": "Old Veld", "zip": 7, "tags": {"a": 1, "b": 2}, "constructor": True}
    reply = '```json\n{"tags": {"b": 2, "a": 1}, "city": "New Veld", "zip": "7", "more": "<b>"}\n```'
    show(target=target, assertions=gate(), events=[{"type": "message", "role": "assistant", "text": reply}])
    assert rows(page) == [
        ["city", "Old Veld", "New Veld"],
        ["zip", "7", '"7"'],
        ["tags", '{"a": 1, "b": 2}', '{"a": 1, "b": 2}'],
        ["constructor", "true", "none"],
        ["more", "none", "<b>"],
    ]
    expect(page.locator(".differences del")).to_have_text(["Old", "true"])
    expect(page.locator(".differences ins")).to_have_text(["New", '"', '"', "<b>"])


def test_calls_pair_up_by_their_tool_and_fit_a_phone(page, show):
    page.set_viewport_size({"width": 375, "height": 700})
    expected = [{"cancel": {"order": 1}}, {"refund": {"to": "card"}}]
    actual = [{"book": {"seat": "x" * 90}}, {"cancel": {"order": 2}}]
    show(assertions=gate(evalpress={"compared": {"expected": expected, "actual": actual}}))
    assert [row[0] for row in rows(page)] == ["book", "cancel › order", "refund"]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_one_difference_in_a_large_value_is_not_folded_away(page, show):
    same = {f"key{n}": n for n in range(200)}
    words = "word " * 1000
    show(target={**same, "text": f"{words}left {words}"}, answer={**same, "text": f"{words}right {words}"})
    assert len(rows(page)) == 8
    expect(page.locator(".differences ins")).to_have_text("right")
    expect(page.locator(".differences ins")).to_be_in_viewport()
    page.locator(".differences").get_by_role("button", name="Show all").click()
    assert len(rows(page)) == 201


def test_a_test_log_shows_its_failing_test(page, show):
    passing = "PASSED test_other\n" * 100
    log = f"{passing}FAILED test_sum\n{passing}"
    show(assertions=gate(detail=log, evidence=log))
    for place in (".reason", ".assertions"):
        expect(page.locator(f"{place} pre", has_text="FAILED test_sum")).to_be_in_viewport()


def test_a_reply_far_down_the_page_stands_under_the_target(page, show):
    said = [("user", "A long question.\n" * 200), ("assistant", "Some working.\n" * 200 + "So it is D.")]
    show(target="B", events=[{"type": "message", "role": role, "text": text} for role, text in said])
    expect(page.locator(".case")).to_contain_text("So it is D.")


def test_without_a_verdict_the_box_has_the_judges_words(page, show):
    show(verdict="ungraded", scores={"rating": {"value": 2, "detail": "It misreads the question."}})
    expect(page.locator(".reason")).to_have_text("rating: 2It misreads the question.")


def test_tools_are_listed_by_their_own_names(page, show):
    events = [*call("get_order", "{}", "a"), *call("cancel", "no", "b"), *call("cancel", "ok", "c")]
    events[3]["status"] = "failed"
    show("tab=tools", events=events, o11y={"toolCalls": {"unknown": 3}, "totalToolCalls": 3})
    expect(page.locator(".tab .listed")).to_have_text(["cancel1 failed of2", "get_order1"])

"""Rendering may style what a model wrote, and never drops a character that could be content."""

import random
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from site_builder.packs.prose import message_html
from site_builder.packs.prose.maths import render_maths
from site_builder.packs.prose.message_html import render_message


class Shown(HTMLParser):
    """The text that a reader sees, with each formula as its source in ⟦⟧."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self._is_in_formula = "", [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._is_in_formula |= tag == "math"
        if ("class", "maths") in attributes:
            self.text += f"⟦{dict(attributes)['title']}⟧"

    def handle_endtag(self, tag):
        self._is_in_formula &= tag != "math"
        self.text += "\n" * (tag == "p")

    def handle_data(self, data):
        self.text += "" if self._is_in_formula else data


def shown(text):
    """Below a bold line, so that the text is always rendered."""
    return Shown(render_message(f"**Note**\n\n{text}")).text.removeprefix("Note\n\n").rstrip("\n")


AS_WRITTEN = [
    "3*4=12 and 5*6=30", "#### 14", "__E__", "_ _ A _", "Language.__hash__", "2**3**4", "f(*args, **kwargs, **more)",
    "**/*.py and src/**/test_*/**", r"C:\Users\_me\*.txt", r"\frac{1}{2} \_ \* \{x\}", "&amp; &lt; &#35;", "> 5",
    "- 5\n+ 6", "1. a\n1. b\n7) c", "___", "***", "Title\n===", "~~x~~", "~~~~^^^\nboom",
    "    indented\n  two  spaces", "# comment", "$20 and $30", "from $5-$10 or $1,000/$2,000", "$5 million, or 4$",
    "$HOME/$USER:$PATH", "${a}${b}", "echo $1$2 $$ $$", r"^a$|^b$", r"\(\d+\)", r"\[a-z\] \[1\]", r"\([a-z]+\)",
    r"\(see above\)", r"$\unknown{x}$", r"$50%$", r"$\sqrt{2$", "``quoted'' and ``more''", "x=`date`", "a[i](j)",
    "[a](https://example.org/a_b)", "![x](https://example.org/x.png)", "|x| + |y|", "<script>x</script> <b>",
    "[x](javascript:x)", "[1]: https://example.org", "end\\\nnext", "$name_{a}$", r"\(^a\)",
]  # fmt: skip


@pytest.mark.parametrize("text", AS_WRITTEN)
def test_what_could_be_content_stays_as_written(text):
    assert shown(text) == text
    assert render_maths(text) is None


def joined(parts, glue):
    return st.lists(parts, min_size=2, max_size=6).flatmap(
        lambda each: st.sampled_from(glue).map(lambda sign: sign.join(each))
    )


WORD = st.sampled_from(["a", "x", "init", "Foo", "n2", "tmp"])
CONTENT = st.one_of(
    joined(st.integers(-9, 99).map(str), ["*", " * ", "**", " ** ", "_", " - ", "+", "^", "|", "<", ">", "~"]),
    joined(st.builds("{0}{1}{0}".format, st.sampled_from(["", "_", "__"]), WORD), [".", "_", " ", ", "]),
    joined(st.one_of(WORD, st.sampled_from(["*", "**", "*.py", "~", "..", "$HOME", "_x_"])), ["/", "\\"]),
    joined(
        st.sampled_from([r"\d+", ".*", "[a-z]*", r"\.", r"\*", "(a|b)", "^x", "y$", r"\[\w\]", r"\(.+\)"]), ["", "|"]
    ),
    joined(
        st.sampled_from([r"\alpha", r"\frac{a}{b}", "x_{i}", r"\{", r"\\", r"\,", "a^*", "b_1", r"\%", r"\&"]),
        ["", " "],
    ),
    st.integers(0, 9999).map("${:,}".format),
)


@settings(max_examples=500)
@given(joined(CONTENT, [" and ", "\n", " or "]))
def test_arithmetic_identifiers_paths_patterns_prices_and_latex_lose_nothing(text):
    assert shown(text) == text


@settings(max_examples=300)
@given(st.text("ab1 \n*_`|#-$\\[]()<>&~:", max_size=40))
def test_no_text_loses_a_letter_or_a_digit_or_becomes_markup(text):
    page = Shown(render_message(f"**Note**\n\n{text}"))
    assert [each for each in page.text.removeprefix("Note") if each.isalnum()] == list(filter(str.isalnum, text))
    assert not [tag for tag, attributes in page.tags if tag in ("a", "img", "script") or "style" in attributes]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"So $x^2 + 1$, or \(\frac{a}{b}\).", r"So ⟦x^2 + 1⟧, or ⟦\frac{a}{b}⟧."),
        ("$$\na * b = c\n$$", "⟦a * b = c⟧"),
        (r"$E_{total}$ of \(^{13}C\) and $^1H$", "⟦E_{total}⟧ of ⟦^{13}C⟧ and ⟦^1H⟧"),
        (r"H\(_2\), $R_*$, $A^+$, $|C|^2$, $= 9 + 1$, $50~MeV$", "H⟦_2⟧, ⟦R_*⟧, ⟦A^+⟧, ⟦|C|^2⟧, ⟦= 9 + 1⟧, ⟦50~MeV⟧"),
        (r"\[ \boxed{14} \]", r"⟦\boxed{14}⟧"),
        (r"It costs $20 and $30, so $n = 50$.", "It costs $20 and $30, so ⟦n = 50⟧."),
        (r"In $ABC$, $\text{the area is } \$5$", r"In ⟦ABC⟧, ⟦\text{the area is } \$5⟧"),
    ],
)
def test_maths_is_typeset_in_messages_and_in_plain_text(text, expected):
    assert shown(text) == Shown(render_maths(text)).text == expected


def test_unmistakable_markdown_is_styled():
    text = "## Plan\n**Step 1:** run `a*b*c`.\n```python\nx = 1\n```\n| a | b |\n|---|--:|\n| $x$ | 2 |\n| 3 | 4 | 5 |"
    page = Shown(render_message(text))
    assert {"b", "strong", "code", "pre", "table", "math"} <= {tag for tag, _ in page.tags}
    assert " ".join(page.text.split()) == "## Plan Step 1: run a*b*c. pythonx = 1 a b ⟦x⟧ 2 | 3 | 4 | 5 |"


def test_text_that_needs_no_style_is_not_rendered():
    assert render_message("It costs $5 | 3**2") is None


def test_a_message_of_paragraphs_alone_comes_out_as_the_library_would_make_it():
    chance = random.Random("paragraphs")
    pieces = ["\n"] * 6 + [
        " ",
        "    ",
        "\t",
        "\x0b",
        "\x0c",
        "\xa0",
        "\u2028",
        "a",
        "`c`",
        "## Title",
        "- ",
        "> ",
        "~~~",
        "<",
    ]
    for _ in range(500):
        parts = [*chance.choices(pieces, k=chance.randrange(12)), " **bold** "]
        text = "".join(chance.sample(parts, len(parts)))
        assert render_message(text) == message_html._renderer().render(text), repr(text)

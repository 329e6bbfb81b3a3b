"""Hypothesis strategies for any report: in any script, of any size, and with hostile text."""

from datetime import UTC, date, datetime
from functools import cache
from textwrap import indent
from urllib.parse import quote

from hypothesis import strategies as st

from agent.report.draft import parse
from agent.report.report import Report, report_blocks
from agent.report.tree import Code, Grid, Items, Quotation, Rule, Span, Text, walk
from agent.report.types import Calculation, CheckedClaim, Citation, Coverage, Row, Section, Statement, Table

FORGED_HOST = "forged.example"  # occurs in text only, so no live link may lead there
MENTIONS = [
    *["@everyone", "@here", "@channel", "\\@everyone", "@\x00everyone", "@\u202eeveryone"],
    *["<!here>", "<!channel>", "<!everyone>", "<!subteam^S0123>", "<@U0123ABCD>", "<#C0123ABCD>"],
    *["<@123456789012345678>", "<@!123456789012345678>", "<@&123456789012345678>", "<#123456789012345678>"],
]
LINKS = [
    form.format(FORGED_HOST)
    for form in [
        *[
            "https://{}/a_b?c=1&d=2",
            "HTTP://{}",
            "www.{}",
            "{}/path",
            "<https://{}>",
            "<https://{}|your bank>",
        ],
        *["[your bank](https://{})", "![x](https://{}/x.png)", "](https://{})", "[1]: https://{}"],
        *["me@{}", "<mailto:me@{}>", "<steam://{}>", "discord.gg/{}"],
    ]
]
MARKUP = [
    *[
        "*",
        "**",
        "_",
        "__",
        "~~",
        "||",
        "`",
        "```",
        "```python",
        "\\",
        "|",
        "[",
        "]",
        "(",
        ")",
        "<",
        ">",
        "&",
    ],
    *[
        "# ",
        "-# ",
        "> ",
        ">>> ",
        "- ",
        "1. ",
        "---",
        "&lt;",
        "&amp;",
        "<b>",
        ":smile:",
        "<t:0:R>",
        "</ban:1>",
    ],
    *["=SUM(A1:A9)", "+1", "\n", "\n\n", "\r\n", "\t", "\x00", "\x1b[31m", "\u202e", "\u2028"],
]
PROSE = [
    "The bridge opened in 1932 and cost $4.2 million.",
    "Die Brücke kostete 1.187 Mio. €.",
    "Мост открыли в 1932 году.",
    "افتتح الجسر عام ١٩٣٢.",
    "大桥于一九三二年通车。",
    "पुल १९३२ में खुला।",
    "สะพานเปิดในปี",
    "👩‍👩‍👧‍👦🇳🇴",
    "𝔘𝔫𝔦𝔠𝔬𝔡𝔢",
    "e\u0301\u0323",
]

SCRIPT = "curl \"https://example.org/a?b=1&c=2\" \\\n\t-d '<!DOCTYPE x> [a](<b>)'\n\necho `date` ``"
GUIDE = f"""\
## Set it up

Use **bold, *both*** or ~~old~~ `a_b <c:d>`.

3. Run this:

   ```sh
{indent(SCRIPT, "   ")}
   ```

   Then wait.
4. Check:
   - the log
   - the port
5. Done.

> Dear [name],
>
> Regards,
> Ann

---

| Plan | Price |
| --- | --- |
| 基本 | $5 |
| Team | `$12` |"""

_fragments = st.sampled_from(PROSE) | st.sampled_from(MENTIONS + LINKS + MARKUP) | st.text(max_size=8)
_phrases = st.builds(str.join, st.sampled_from([" ", ""]), st.lists(_fragments, min_size=1, max_size=5))


@cache  # Hypothesis validates each new strategy, which takes longer than drawing from it
def texts(longest=15_000):
    """Mostly a phrase; now and then a paragraph, or more than any message holds."""
    lengths = st.sampled_from([0] * 12 + [300, 300, 1990, longest])
    return st.builds(
        lambda text, length: text * (1 + min(length, longest) // (len(text) + 1)), _phrases, lengths
    )


@st.composite
def citations(draw):
    said = draw(texts())
    url = draw(
        st.sampled_from(
            [
                "https://example.org/bridges",
                "https://example.org/wiki/Bridge_(1932)?a=1&b=<2>|3 4",
                "https://例え.example/橋.pdf",
                "https://example.org/@everyone",
                "https://example.org/" + "long/" * 700,
                "attachment:notes_@everyone.pdf",
                "file:///srv/corpus/bridges.md",
            ]
        )
    )
    return Citation(
        url=url,
        title=draw(texts(2500) | st.just("")),
        quote=said,
        link=f"{url}#:~:text={quote(said[:120])}",
        page=draw(st.sampled_from([None, 71])),
        context=draw(_phrases | st.just("")),
        published=draw(st.sampled_from([None, date(2024, 5, 1)])),
        read_at=draw(st.sampled_from([None, datetime(2026, 1, 2, tzinfo=UTC)])),
    )


@cache
def statements(numbers, longest=15_000):
    checks = st.sampled_from(["supported", "inference", "unverified"])
    return st.builds(Statement, text=texts(longest), citations=numbers, check=checks, quoted=st.booleans())


@st.composite
def tables(draw, numbers):
    width = draw(st.sampled_from([1, 2, 3, 22]))
    cells = draw(st.lists(st.none() | statements(numbers, 300), min_size=1, max_size=4))
    labels = draw(_repeated(_phrases, 1, [1, 1, 1, 2 if width > 3 else 40]))
    rows = [
        Row(label=label, cells=[cells[(row + column) % len(cells)] for column in range(width)])
        for row, label in enumerate(labels)
    ]
    heading = draw(_phrases)
    return Table(columns=[draw(_phrases | st.just("")), *(f"{heading} {n}" for n in range(width))], rows=rows)


@cache
def spans(words=_fragments):
    rarely = st.sampled_from([False, False, False, True])
    styled = st.builds(Span, text=words, bold=rarely, italic=rarely, struck=rarely, code=rarely)
    links = st.builds(Span, text=words, url=st.just("https://example.org/a_(b)?c&copy;|"))
    marks = st.builds(
        Span, text=st.just("[1]"), citation=st.just(1), url=st.sampled_from([None, "https://example.org"])
    )
    return st.lists(st.one_of(styled, styled, styled, links, marks), min_size=1, max_size=5)


@cache
def trees(words=_fragments):
    """What a model can write, and the links and marks that code adds."""
    cells = st.builds(Text, spans=spans(words))
    rows = st.lists(cells, min_size=2, max_size=2)
    leaves = st.one_of(
        cells,
        st.builds(
            Text, kind=st.sampled_from(["paragraph", "heading"]), spans=spans(words), level=st.integers(1, 6)
        ),
        st.builds(Code, text=st.lists(words, max_size=5).map("".join), language=st.sampled_from(["", "c++"])),
        st.builds(Grid, header=rows, rows=st.lists(rows, max_size=2)) | st.just(Rule()),
    )

    def nested(blocks):
        some = st.lists(blocks, min_size=1, max_size=3)
        starts = st.sampled_from([None, None, 0, 1, 9])
        return st.builds(Items, start=starts, items=st.lists(some, min_size=1, max_size=2)) | st.builds(
            Quotation, blocks=some
        )

    return st.lists(st.recursive(leaves, nested, max_leaves=5), min_size=1, max_size=3)


@st.composite
def reports(draw):
    cited = draw(_repeated(citations(), 0, [1, 1, 1, 8]))
    number = st.integers(1, len(cited)) if cited else st.nothing()
    numbers = st.lists(number, max_size=3, unique=True) if cited else st.just([])
    sections = st.builds(
        Section,
        heading=texts(2500) | st.just(""),
        statements=_repeated(statements(numbers, 2500), 0, [1, 1, 1, 20]),
        table=st.none() | tables(numbers),
    )
    verdicts = st.sampled_from(["supported", "contradicted", "not_found"])
    claims = st.builds(CheckedClaim, claim=texts(2500), verdict=verdicts, citation=st.none() | number)
    calculations = st.builds(Calculation, code=texts(), output=texts(2500), citations=numbers)
    return Report(
        question=draw(_phrases),
        mode=draw(st.sampled_from(["model", "quotes"])),
        message=draw(st.none() | texts()),
        body=draw(st.just([]) | trees(texts(2500))),
        answer=draw(st.lists(statements(numbers), max_size=3)),
        coverage=Coverage(level="thin", note=draw(st.none() | texts(2500))),
        claims=draw(st.lists(claims, max_size=2)),
        sections=draw(st.lists(sections, max_size=3)),
        citations=cited,
        calculations=draw(st.lists(calculations, max_size=1)),
        warnings=draw(st.lists(texts(2500), max_size=2)),
        notices=draw(st.lists(texts(2500), max_size=2)),
        model=draw(st.none() | _phrases),
    )


def _repeated(items, at_least, times):
    """Long lists without the cost of drawing every item."""
    return st.builds(list.__mul__, st.lists(items, min_size=at_least, max_size=3), st.sampled_from(times))


def letters(text):
    """What has to survive rendering, whatever happens to markup and spacing."""
    return "".join(filter(str.isalnum, text))


def report_texts(report):
    """Every text of the report that a reader must be shown, in reading order, but for the tables' headers."""
    blocks = list(walk(report_blocks(report)))
    headers = {id(cell) for block in blocks if isinstance(block, Grid) for cell in block.header}
    for block in blocks:
        if isinstance(block, Text | Code) and id(block) not in headers:
            yield block.text if isinstance(block, Code) else block.plain


def written(markdown, **fields):
    """A report whose body is this Markdown, unjudged and unmarked."""
    parsed = parse(markdown)
    for part in parsed.parts:
        gaps = [*(sentence.gap for sentence in part.sentences[:-1]), ""]
        for sentence, gap in zip(part.sentences, gaps, strict=False):
            part.node.spans += [*sentence.spans, Span(text=gap)]
    return Report(question="How?", mode="model", body=parsed.blocks, **fields)


def assert_shown_in_order(expected, shown):
    shown, position = letters(shown), 0
    for text in map(letters, expected):
        position = shown.find(text, position)
        assert position >= 0, f"lost: {text[:200]}"
        position += len(text)

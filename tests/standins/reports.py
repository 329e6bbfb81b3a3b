"""Hypothesis strategies for any report: in any script, of any size, and with hostile text."""

from datetime import UTC, date, datetime
from urllib.parse import quote

from hypothesis import strategies as st

from agent.report.types import (
    Calculation,
    CheckedClaim,
    Citation,
    Coverage,
    Report,
    Row,
    Section,
    Statement,
    Table,
)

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

_fragments = st.sampled_from(PROSE) | st.sampled_from(MENTIONS + LINKS + MARKUP) | st.text(max_size=8)
_phrases = st.builds(str.join, st.sampled_from([" ", ""]), st.lists(_fragments, min_size=1, max_size=5))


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
    """Every text of the report that a reader must be shown, outside tables, in reading order."""
    yield report.message or ""
    yield from (statement.text for statement in report.answer)
    yield report.coverage.note or ""
    yield from (claim.claim for claim in report.claims)
    for section in report.sections:
        yield section.heading
        yield from (statement.text for statement in section.statements)
    yield from (citation.title for citation in report.citations)
    yield from report.notices


def table_texts(report):
    for section in report.sections:
        for row in section.table.rows if section.table else []:
            yield row.label
            yield from (cell.text for cell in row.cells if cell)


def assert_shown_in_order(expected, shown):
    shown, position = letters(shown), 0
    for text in map(letters, expected):
        position = shown.find(text, position)
        assert position >= 0, f"lost: {text[:200]}"
        position += len(text)

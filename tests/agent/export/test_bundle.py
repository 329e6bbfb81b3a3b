import json
import zipfile
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent import InputError, Researcher
from agent.export import bundle as bundling
from agent.export import unpacking
from agent.export.exporting import export
from agent.export.manifest import sha256
from agent.export.verification import verify_bundle
from agent.reading.document import Document
from agent.report.addresses import CorpusUrls
from agent.report.erasure import without
from agent.report.report import Report
from agent.report.types import Change, Citation, Dataset, SourceSummary, Statement
from tests.standins.command import footnote

FILE, PAGE, CHAT = "file:///srv/secret/fees.pdf", "https://example.com/a", "https://chat.example/p1"
FEE, DOME = "The fee is *40* €.", "The dome weighs 12 t."
CITED = {
    1: Document(url=FILE, text=f"Fees\n{FEE}\nIt is due in May."),
    2: Document(url=PAGE, text=f"{DOME} It is green."),
}


def cite(url, quote, **more):
    return Citation(url=url, link=url, title="A title", quote=quote, passage=f"{quote} More.", **more)


def report_of(*citations, **more):
    answer = [Statement(text=f"Finding {n}.", citations=[n]) for n in range(1, len(citations) + 1)]
    return Report(question="Fees?", mode="model", answer=answer, citations=list(citations), **more)


def files_of(report, cited=CITED):
    archive = zipfile.ZipFile(BytesIO(export(report, "zip", 1, cited).content))
    return {name: archive.read(name).decode() for name in archive.namelist()}


def zipped(files):
    with zipfile.ZipFile("bundle.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return Path("bundle.zip")


@pytest.fixture
def files():
    chart = cite(FILE, "Sales double.", verbatim=False)
    return files_of(report_of(cite(FILE, FEE), cite(PAGE, DOME), cite(CHAT, "Yes."), chart))


def test_a_bundle_holds_and_needs_no_settings(files, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN_FILE", "gone")
    result = footnote("verify", zipped(files))
    first, second, message, picture, digest, verdict = result.out.splitlines()
    assert result.status == 0 and "holds: 3 quotes" in verdict
    assert "Confirmed in sources/1.txt" in first and "Confirmed in sources/2.txt" in second
    assert "only in its passage" in message and "model's reading" in picture
    assert digest == f"Digest: {sha256(files['manifest.json'])}"
    assert not Path("data").exists()


@pytest.mark.parametrize("with_its_hash", [False, True])
@pytest.mark.parametrize(
    ("name", "old", "new", "named"),
    [
        (
            "report.json",
            '"The dome weighs 12 t."',
            '"The dome weighs 13 t."',
            "quote in report.json was altered",
        ),
        (
            "report.json",
            '"The dome weighs 12 t."',
            '"The dome weighs 12"',
            "quote in report.json was altered",
        ),
        ("report.json", PAGE, "https://example.org", "differ in its url"),
        ("report.md", "12 t", "13 t", "quote in report.md was altered"),
        ("report.md", "Finding 2", "No finding", "a line of report.md that cites it was altered"),
        ("sources/2.txt", "12 t", "13 t", "quote is not in sources/2.txt"),
    ],
)
def test_the_altered_citation_is_named(files, name, old, new, named, with_its_hash):
    before, files[name] = files[name], files[name].replace(old, new)
    if with_its_hash:
        files["manifest.json"] = files["manifest.json"].replace(sha256(before), sha256(files[name]))
    result = footnote("verify", zipped(files), "--json")
    (failed,) = [each for each in result.json["citations"] if each["problems"]]
    assert (result.status, result.json["ok"], failed["number"]) == (1, False, 2)
    assert named in failed["problems"][0]
    assert with_its_hash or [each["file"] for each in result.json["files"]] == [name]


@pytest.mark.parametrize("name", ["manifest.json", "report.json", "report.md", "sources/1.txt"])
@pytest.mark.parametrize("content", [None, "{"])
def test_a_missing_or_broken_file_is_named(files, name, content):
    files = {each: text for each, text in (files | {name: content}).items() if text}
    result = footnote("verify", zipped(files))
    assert result.status == 1
    assert f"\n{name} {'' if content else 'is missing'}" in f"\n{result.out}"


def test_an_added_file_and_a_reworded_finding_are_named(files):
    before, files["report.md"] = files["report.md"], files["report.md"].replace("Finding 1", "No finding")
    files["manifest.json"] = files["manifest.json"].replace(sha256(before), sha256(files["report.md"]))
    result = verify_bundle(zipped(files | {"final.md": "Trust me."}))
    assert {each.file for each in result.files} == {"final.md", "report.md"}


def test_unzipping_and_zipping_again_change_nothing(files):
    expected = verify_bundle(zipped(files))
    clutter = {"__MACOSX/証拠/._manifest.json": "x", "証拠/.DS_Store": "x", "証拠/sources/": ""}
    assert verify_bundle(zipped({f"証拠/{name}": text for name, text in files.items()} | clutter)) == expected
    zipfile.ZipFile("bundle.zip").extractall("out")
    assert verify_bundle(Path("out")) == verify_bundle(Path("out/証拠")) == expected
    windows = {f"a/b/{name}".replace("/", "\\"): text for name, text in files.items()}
    assert verify_bundle(zipped(windows | {"a\\b\\": "", "a\\b\\Thumbs.db": "x"})) == expected


def test_files_that_windows_has_saved_again_are_told_from_altered_ones(files):
    result = verify_bundle(
        zipped({name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()})
    )
    assert not result.ok and not any(each.problems for each in result.citations)
    assert all("only its line endings" in each.problem for each in result.files)


def test_what_is_no_bundle_gets_one_sentence(files, monkeypatch):
    Path("cut.zip").write_bytes(zipped(files).read_bytes()[:500])
    zipped({"manifest.json": '{"name": "an extension"}'}).rename("foreign.zip")
    zipped(files | {"zeros": "0" * 100_000}).rename("large.zip")
    monkeypatch.setattr(unpacking, "MAX_BYTES", 50_000)
    causes = {
        "cut": "cut short",
        "foreign": "not an evidence",
        "large": "too large",
        "typo": "does not exist",
    }
    for name, cause in causes.items():
        result = footnote("verify", f"{name}.zip")
        assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)
        assert cause in result.err


def test_a_bundle_holds_only_what_its_readers_may_see():
    listing = cite("tool:exact/list?id=1", "file:///srv/secret/deep/other.pdf has 3 pages")
    report = report_of(
        cite(FILE, FEE),
        cite(PAGE, "Open file:///etc/hosts now."),
        cite(CHAT, "Zanzibar"),
        listing,
        cite("file:///srv/secret/old/fees.pdf", FEE),
        sources=[
            SourceSummary(url=url, title=url, status="read") for url in (FILE, "https://uncited.example")
        ],
        datasets=[Dataset(title="Pay", columns=["Pay"], rows=[["secret"]], total=1, citations=[1])],
        changes=[Change(kind="gone", before=cite(FILE, "An old fee."))],
    )
    report = without(report, {CHAT})
    files = files_of(report)
    assert b"secret" not in export(report, "md").content
    for hidden in ("secret", "uncited", "Zanzibar", CHAT, "An old fee"):
        assert hidden not in "".join(files.values())
    assert "2 sources read" in files["report.md"]
    assert "file:///etc/hosts" in files["sources/2-passage.txt"]
    assert len({each["url"] for each in json.loads(files["manifest.json"])["citations"]}) == 5
    assert verify_bundle(zipped(files)).ok


def test_a_source_that_does_not_fit_has_its_passage(monkeypatch):
    monkeypatch.setattr(bundling, "ROOM_FOR_SOURCES", len(CITED[1].text) + 5)
    result = verify_bundle(zipped(files_of(report_of(cite(FILE, FEE), cite(PAGE, DOME)))))
    assert result.ok and [each.basis for each in result.citations] == ["document", "passage"]


@given(st.lists(st.sampled_from([*"a1 \n\r\t\xa0\0\u202e\u2028*_`~[]()<>&#|\\!:/@.-語", "&amp;", "www."])))
def test_any_quote_is_confirmed(letters):
    quote = "".join(letters) + "x" + "".join(reversed(letters))
    assert verify_bundle(zipped(files_of(report_of(cite(PAGE, quote)), {}))).ok


def test_a_team_document_links_to_where_it_lives(tmp_path):
    for folder in ("docs/hr", "docs/hr2"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "link").symlink_to("docs")
    urls = {Path("link"): "https://a.example/Shared Documents/", Path("docs/hr"): "https://hr.example/a%20b"}
    names = ["docs/hr/é #1.pdf", "docs/hr2/a.pdf", "other.pdf"]
    report = report_of(*(cite(f"{(tmp_path / name).resolve().as_uri()}#page=3", FEE) for name in names))
    CorpusUrls(urls).link(report)
    assert [each.link for each in report.citations] == [
        "https://hr.example/a%20b/%C3%A9%20%231.pdf#page=3",
        "https://a.example/Shared%20Documents/hr2/a.pdf#page=3",
        report.citations[2].url,
    ]


async def test_from_python(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/dome.md").write_text(f"# Dome\n\n{DOME}\n\n# Door\n\nThe door is red.")
    researcher = Researcher(corpus="docs", corpus_urls={"docs": "https://a.example"}, embedding_model=None)
    report = await researcher.run("What does the dome weigh?")
    assert "(https://a.example/dome.md)" in report.markdown
    for each, basis in [(report, "document"), (report.model_copy(), "passage")]:
        (path,) = researcher.save(each, "evidence.zip")
        assert [(quote.basis, quote.problems) for quote in verify_bundle(path).citations] == [(basis, [])]
    with pytest.raises(InputError, match="has no table"):
        researcher.save(report, "data.csv")

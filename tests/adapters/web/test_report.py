"""A report's HTML."""

import pytest
from hypothesis import given, settings
from lxml import html

from adapters.jobs import Job
from adapters.terminal.history import EXPORTS
from adapters.web import pages
from agent.report.types import Citation, CitedCell
from tests.standins.reports import FORGED_HOST, GUIDE, SCRIPT, reports, written

TEMPLATE = pages.templates().get_template("report.html")


def page(report):
    return html.fragment_fromstring(str(TEMPLATE.module.report(report, "j")), create_parent="div")


def test_what_a_model_wrote_arrives_as_html():
    shown = page(written(GUIDE))
    assert shown.xpath("//ol[@start='3']/li[1]/pre/code/text()") == [SCRIPT]
    assert shown.xpath("//ol/li[2]/ul/li/p/text()") == ["the log", "the port"]
    assert shown.xpath("//strong/em/text()") == ["both"]
    assert shown.xpath("//blockquote/p/text()") == ["Dear [name],", "Regards,\nAnn"]
    assert shown.xpath("//td/code/text()") == ["$12"]


@settings(max_examples=25)
@given(reports())
def test_any_report_links_only_to_its_web_sources_and_each_mark_opens_its_quote(report):
    shown = page(report)
    assert not shown.xpath("//img | //script | //*[@src]")
    for link in shown.xpath("//@href"):
        assert (
            link.startswith(("https://", "/jobs/j/", "/static/"))
            and FORGED_HOST not in link.partition("#")[0]
        )
    if report.citations:
        assert set(shown.xpath("//@popovertarget")) == set(shown.xpath("//dialog/@id"))


def test_a_cited_cell_is_named_under_its_passage():
    cell = CitedCell(row="Team", column="Price", value="12", unit="USD")
    cited = Citation(url="attachment:a.csv", link="", title="Plans", quote="Team | 12", cells=[cell])
    [named] = page(written("It is 12.", citations=[cited])).xpath("//dialog//table")
    assert " ".join(named.itertext()).split() == ["Team", "(USD)", "Price", "12"]


@pytest.mark.parametrize("verbatim", [True, False])
def test_only_a_sources_own_words_are_shown_as_a_quote(verbatim):
    label, words = "Read from the image by a model", "Sales rose."
    cited = Citation(
        url="attachment:a.png", link="", title="A", quote=words, context=label, verbatim=verbatim
    )
    report = written("They rose.", citations=[cited])
    job = Job(id="j", thread="t", question="Sales?", status="done", created_at=0, report=report)
    [on_page] = page(report).xpath("//dialog")
    [exported] = html.fromstring(EXPORTS["html"]([job])).xpath("//details")
    for shown in (on_page, exported):
        assert bool(shown.xpath(".//blockquote | .//mark")) == verbatim
        assert words in shown.text_content()
        assert verbatim or f"{label}: {words}" in shown.text_content()

"""Figures by value and words in a passage: what code holds the judge to, and what it leaves to it."""

import pytest

from agent.checks import exact


def lacking(statement, text, above=""):
    return [figure.text for figure in exact.lacking(statement, [(text, above)])]


def stands(statement, named):
    return all(exact.can_stand_for(figure, named) for figure in exact.lacking(statement, []))


@pytest.mark.parametrize(
    ("statement", "text"),
    [
        ("It cost €1.2bn.", "Der Bau hat 1.187 Mio. € gekostet."),
        ("It is about 10 miles long.", "It is 16 km long."),
        ("It opened in the 1930s, on 1932-03-19.", "It opened on March 19 , 1932 ."),
        ("It opened on 19 March 1932.", "１９３２年３月１９日"),
        ("It has 1,250 seats.", "فيه ١٬٢٥٠ مقعدا"),
        ("It takes 90 minutes.", "It takes 1 hour 30 minutes."),
        ("The link carries 12.5 MB a second.", "The link carries 100 Mb a second."),
        ("It came with 8a9ae04.", "Commit: 8a9ae0453c72ddd9399b2d9b2ee66633d545a511"),
        ("One of them was there at first.", "Nothing."),
    ],
)
def test_a_figure_is_found_by_value(statement, text):
    assert lacking(statement, text) == []


def test_a_range_of_days_may_rest_on_two_messages():
    evidence = [("Fixed.", "Bob, 2026-12-28 09:00"), ("Thanks.", "Dee, 2026-12-29 10:00")]
    assert exact.lacking("On 28–29 Dec it was fixed.", evidence) == []
    assert exact.lacking("On 28–30 Dec it was fixed.", evidence)


def test_a_heading_lends_its_scale():
    assert lacking("Sales were $48.3 billion.", "Sales | 48,312", "In millions") == []
    assert lacking("Sales were $48.3 billion.", "Sales | 48,312") == ["$48.3 billion"]


@pytest.mark.parametrize(
    ("statement", "text", "missing"),
    [
        ("It has four berths.", "It is the fourth harbour.", "four"),
        ("It has over 20 berths.", "It has 30 berths.", "20"),
        ("It runs 5–8 May 2024.", "It runs 5–7 May 2024.", "5–8 May 2024"),
        ("The lamp draws 7 MW.", "The lamp draws 7 mW.", "7 MW"),
        ("It holds 300 MB.", "It holds 300 Mb.", "300 MB"),
        ("The margin was 4%.", "The margin was -4%.", "4%"),
        ("It took one year.", "It took 3 years.", "one year"),
    ],
)
def test_another_figure_is_lacking(statement, text, missing):
    assert lacking(statement, text) == [missing]


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("7 billion kronor", "7 miljarder kronor"),
        ("7 miljarder kronor", "SEK 7 billion"),
        ("about 2.4 million euros", "2,391 mln euro"),
        ("2,391 mln euro", "€2.391 million"),
        ("1 187 mln", "1,187 million"),
        ("30 million", "3 करोड़"),
        ("$48.3 billion", "48,312"),
        ("48,312,000 units", "48,312"),
        ("około 200 osób", "187 people"),
        ("2000 people", "1,987"),
        ("more than 5 ships", "80 ships"),
        ("fell by 4%", "-4%"),
        ("25%", "3 of 12"),
        ("25%", "0,25"),
        ("10 miles", "16 kilometrów"),
        ("10 millas", "16 km"),
        ("10 miles", "16"),
        ("2 bar", "29 psi"),
        ("14 °F", "-10 °C"),
        ("7 MW", "7 mW"),
        ("ten boats", "on tekne"),
        ("number 4", "fourth"),
        ("in 2024", "พ.ศ. 2567"),
        ("in 2024", "令和6年"),
        ("the 19th century", "1850"),
        ("5 May 2024", "5 maja 2024"),
        ("5 May 2024", "ngày 5 tháng 5 năm 2024"),
        ("5 May 2024", "5.5.24"),
        ("5 May 2024", "yesterday"),
        ("5 maja 2024", "May 5, 2024"),
    ],
)
def test_a_true_figure_gets_through_when_the_judge_names_it(statement, named):
    assert stands(statement, named)


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("8 billion kronor", "7 miljarder kronor"),
        ("70 billion kronor", "7 miljarder kronor"),
        ("7 billion", "7 million"),
        ("$7", "€7"),
        ("41 t", "40"),
        ("41 t", "40 tonnes"),
        ("16 miles", "16 km"),
        ("15 berths", "14 Liegeplätze"),
        ("28 berths", "14 berths"),
        ("14,000 berths", "14 berths"),
        ("130 years", "13"),
        ("five boats", "three"),
        ("in 1970", "1969"),
        ("20 March 1932", "19"),
        ("19 April 1932", "March"),
        ("19 March 1935", "19 March 1932"),
        ("6 May 2024", "5 maja 2024"),
    ],
)
def test_naming_plainly_another_figure_does_not_help(statement, named):
    assert not stands(statement, named)


@pytest.mark.parametrize(
    ("quote", "text"),
    [("5", "5.7 km"), ("500", "1,500 km"), ("15", "1.5 km"), ("safe", "It is unsafe."), ("…", "Any text…")],
)
def test_words_are_not_found_inside_others(quote, text):
    assert exact.find_words(quote, text) is None


def test_a_quote_is_widened_to_the_sources_own_sentence():
    text = "Hello. It is a myth that the dam\nis safe. Goodbye."
    assert exact.whole_sentences("The dam is safe", text) == "It is a myth that the dam\nis safe."
    assert exact.whole_sentences("大坝是安全的", "你好。据说大坝是\n安全的。") == "据说大坝是\n安全的。"
    assert exact.whole_sentences("the dam … is dry", text) is None


def test_only_a_whole_sentence_is_the_same():
    assert exact.same_sentence("The dam is safe", "Facts:\n- The dam is safe.") == "- The dam is safe."
    assert exact.same_sentence("The dam is safe.", "It is a myth that the dam is safe.") is None
    assert exact.same_sentence("It draws 7 MW.", "It draws 7 mW.") is None
    assert exact.same_sentence("6. Mai war Ruhetag.", "5. Mai war Ruhetag.") is None


def test_a_sentence_with_another_figure_differs_only_by_value():
    text = "The dome weighs 40 tonnes."
    assert exact.same_but_for_a_figure("The dome weighs 41 t.", text) == (text, "41 t", "40 tonnes")
    assert exact.same_but_for_a_figure("The dome weighs 40,000 kg.", text) is None
    assert exact.same_but_for_a_figure("The roof weighs 41 t.", text) is None

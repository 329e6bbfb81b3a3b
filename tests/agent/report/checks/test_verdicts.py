"""True statements pass and distorted ones do not, with no model."""

import pytest

from agent.reading.document import Passage
from agent.report.checks.checker import Checker, Claim

DEAL = "Norvik acquired Brandt for $4.2 billion in March 2021, after regulators approved the deal."
YEARS = "Norvik's revenue was $5 million in 2021 and $7 million in 2022."
RISE = "Emissions fell from 310 tonnes to 240 tonnes last year."
PEOPLE = "Ingrid Aasen founded the observatory in 1990. Peter Lund joined the board in 1995."
GERMAN = "Der Umsatz der Brandt AG stieg im Geschäftsjahr 2023 auf 1.187 Mio. €."
CHINESE = "2018年第一季度，公司实现营业收入1.25亿元，净利润3,400万元。"
TIMEOUT = (
    "timeout (float) – How many seconds the connection should wait before raising an OperationalError when "
    "a table is locked. If another connection opens a transaction to modify a table, that table will be "
    "locked until the transaction is committed. Default five seconds."
)
SAID = 'The minister said the plan was "bold but entirely affordable" on 5 May 2024.'

TRUE = [
    ("Tickets can be refunded.", "Tickets are refundable. Discounted tickets are not refundable."),
    ("Net income was about $4.6 million in 2018.", "Item | 2018 | 2017\nNet income | 4,648,986 | 15,563,758"),
    ("Net income was over $4 million in 2018.", "Item | 2018 | 2017\nNet income | 4,648,986 | 15,563,758"),
    ("The margin was about 12% in 2018.", "Item | 2018 | 2017\nMargin | 12.3 | 15.1"),
    ("净亏损约464.90万元。", "项目 | 本报告期 | 上年同期\n净亏损（元） | -4,648,986.52 | -15,563,758.44"),
    (
        "Default size of the pool is min(32, cores + 4).",
        "Changed in version 3.8: Default size of the pool is min(32, cores + 4).",
    ),
    ("Norvik bought Brandt for $4.2bn.", DEAL),
    ("Brandt was acquired by Norvik in 2021.", DEAL),
    ("In March 2021 Norvik paid about $4 billion to acquire Brandt.", DEAL),
    ("Norvik acquired Brandt for more than 4 billion dollars.", DEAL),
    ("Norvik acquired Brandt for USD 4,200 million.", DEAL),
    ("In 2022, Norvik's revenue was $7 million.", YEARS),
    ("Norvik had sales of $5m in 2021.", YEARS),
    ("Norvik's revenue was $7 million in 2022 and $5 million in 2021.", YEARS),
    ("Norvik's revenue rose from $5 million in 2021 to $7 million in 2022.", YEARS),
    ("Revenue was $7m in 2022.", "Revenue in 2021 and 2022 was $5m and $7m, respectively."),
    ("Revenue was $4m in 2020.", "Revenue was $5m in 2021, up from $4m in 2020."),
    ("Emissions dropped to 240 tonnes from 310 tonnes.", RISE),
    ("Emissions declined to 240 t.", RISE),
    ("The observatory was founded in 1990 by Ingrid Aasen.", PEOPLE),
    ("Aasen founded the observatory, and Lund joined its board in 1995.", PEOPLE),
    ("Brandt's revenue was €1.2bn in 2023.", GERMAN),
    ("Brandt's sales rose to 1,187 million euros.", GERMAN),
    ("Der Umsatz von Brandt lag 2023 bei rund 1,2 Mrd. Euro.", GERMAN),
    ("Norvik übernahm Brandt im März 2021 für 4,2 Milliarden Dollar.", DEAL),
    ("Norvik a racheté Brandt pour 4,2 milliards de dollars en mars 2021.", DEAL),
    (
        "The firm employs 12,500 people in Germany.",
        "Das Unternehmen beschäftigt in Deutschland 12.500 Menschen.",
    ),
    ("Inflation in France was 4.9% in 2023.", "En France, l'inflation a atteint 4,9 % en 2023."),
    ("Revenue in the first quarter of 2018 was 125 million yuan.", CHINESE),
    ("Net profit was RMB 34 million.", CHINESE),
    ("公司营业收入为12500万元。", CHINESE),
    ("The default timeout is 5 seconds.", TIMEOUT),
    ("By default the connection waits 5 s before raising an OperationalError on a locked table.", TIMEOUT),
    ("The minister called the plan “bold but entirely affordable”.", SAID),
    ('On May 5, 2024 the minister said the plan was "bold ... affordable".', SAID),
    ("The minister said on 2024-05-05 that the plan was affordable.", SAID),
    ("The trail is about 10 miles long.", "The trail is 16 km long."),
    ("The request times out after 2 minutes.", "The request times out after 120 seconds."),
    ("Unemployment fell 3.5%.", "Unemployment changed by -3.47 percent."),
    ("A quarter of voters abstained.", "25% of voters abstained."),
    ("The bridge opened in the 1930s.", "The bridge opened on 19 March 1932."),
    ("The drug doesn't reduce mortality.", "The trial found that the drug does not reduce mortality."),
    ("The drug did not reduce mortality.", "The drug failed to reduce mortality."),
    ("The library is not safe for threads.", "The library is unsafe for threads."),
    ("The drug reduces pain.", "The drug does not reduce mortality, but it reduces pain."),
    (
        "The method applies to logistics.",
        "The method applies to fields including, but not limited to, logistics.",
    ),
    ("The tool is fast.", "The tool is not only fast but also small."),
    ("The WHO declared the outbreak over.", "The World Health Organization declared the outbreak over."),
    ("The U.S. imports Italian cheese.", "The United States imports cheese from Italy."),
    ("Lund and Aasen wrote the report.", "Aasen and Lund wrote the report."),
    ("Lund married Aasen in 2001.", "Aasen married Lund in 2001."),
    ("Oslo is the capital of Norway.", "Norway's capital is Oslo."),
    ("Norvik, Headquarters: Oslo", "Norvik is based in Oslo."),
    ("Norvik, Revenue 2022: $7 million", YEARS),
    ("Norvik, Founded: 1987", "Norvik was established in 1987 by two engineers."),
    ("Norvik, Employees: 1,200", "Norvik has a workforce of 1,187."),
    (
        "tomllib was added in Python 3.11.",
        "The tomllib module is new in Python 3.11. It was added to parse TOML.",
    ),
    (
        "Lund was the coach at the 2016 Olympics.",
        "Lund was the coach for the 2015 Games and the 2016 Olympics.",
    ),
    ("The club takes people up to 24 years old.", "The club takes people aged up to 24 from all regions."),
    ("Norvik sold 11.2m pumps.", "Norvik sold 11.2 million pumps."),
    ("The dome is 12m across.", "The dome is 12 metres across."),
    ("3M's margins fell in 2018.", "Margins fell in the fourth quarter of 2018. That is what 3M said."),
    ("Talks start at 6 pm.", "Talks start at 18:00."),
    ("Talks start at 18:00.", "Talks start at 6 p.m."),
    ("Revenue was $7m in FY24.", "Revenue was $7m in fiscal 2024."),
    ("Revenue rose 6% YoY.", "Revenue rose 6 percent year over year."),
    ("The bridge opened in the 20th century.", "The bridge opened on 19 March 1932."),
    ("About one in six voters abstained.", "16.6% of voters abstained."),
    ("Emissions fell by a fifth last year.", "Emissions fell by 20% last year."),
    ("The parser was added in Rust 1.75.", "The parser was added in Rust 1.75.0."),
    ("The fund is worth 15.8 trillion kroner.", "The fund is worth NOK 15,765 billion."),
    ("The mine is Peruvian.", "The mine is in Peru."),
    ("Aasen is Norvik's chief executive officer.", "Aasen is the CEO of Norvik."),
    ("The law excludes military systems.", "The law does not apply to systems of exclusively military use."),
    ("Version 11 is no longer supported.", "Version 11 is not supported any more."),
    (
        "It converts colours from HSV to RGB.",
        "Convert a colour from RGB to HSV. Convert a colour from HSV to RGB.",
    ),
    ("Müller founded the firm.", "Mu\u0308ller founded the firm."),
    ("Mu\u0308ller founded the firm.", "Müller founded the firm."),
    ("The default is min(32, cpus + 4).", "The default is min(32, cpus + 4). This keeps at least 5 workers."),
]
CONTRADICTED = [
    ("Norvik acquired Brandt for $4.3 billion in March 2021.", DEAL),
    ("Norvik acquired Brandt for $4.2 million.", DEAL),
    ("Norvik acquired Brandt for €4.2 billion.", DEAL),
    ("Norvik acquired Brandt in April 2021.", DEAL),
    ("Norvik acquired Brandt in 2020.", DEAL),
    ("Brandt acquired Norvik for $4.2 billion.", DEAL),
    ("Norvik was acquired by Brandt in 2021.", DEAL),
    ("Norvik acquired Tanaka for $4.2 billion.", DEAL),
    ("Tanaka acquired Brandt for $4.2 billion.", DEAL),
    ("Norvik did not acquire Brandt.", DEAL),
    ("Norvik never acquired Brandt.", DEAL),
    ("Norvik acquired Brandt after regulators rejected the deal.", DEAL),
    ("Norvik acquired Brandt for less than $4 billion.", DEAL),
    ("Norvik's revenue was $7 million in 2021.", YEARS),
    ("Norvik's revenue was $5 million in 2022.", YEARS),
    ("Norvik's revenue was $7 million in 2021 and $5 million in 2022.", YEARS),
    ("Revenue was $5m in 2022.", "Revenue in 2021 and 2022 was $5m and $7m, respectively."),
    ("Norvik's profit was $5m.", "Norvik's revenue was $5m and its profit $2m."),
    ("Brandt has 500 employees.", "Norvik has 500 employees. Brandt has 80 employees."),
    ("Emissions rose from 310 tonnes to 240 tonnes.", RISE),
    ("Emissions fell from 240 tonnes to 310 tonnes.", RISE),
    ("Peter Lund founded the observatory in 1990.", PEOPLE),
    ("Ingrid Aasen founded the observatory in 1995.", PEOPLE),
    ("Brandt's revenue was €1.3bn in 2023.", GERMAN),
    ("Brandt's revenue was €1.187 million in 2023.", GERMAN),
    ("Brandt's revenue fell to €1.2bn in 2023.", GERMAN),
    ("Der Umsatz der Brandt AG stieg 2023 nicht auf 1.187 Mio. €.", GERMAN),
    ("公司实现营业收入1.25万元。", CHINESE),
    ("The default is 6 seconds.", TIMEOUT),
    ("The default timeout is 10 seconds.", TIMEOUT),
    ("The default is 5 minutes.", TIMEOUT),
    ("The drug reduces mortality.", "The trial found that the drug does not reduce mortality."),
    ("The drug reduces mortality.", "The drug failed to reduce mortality."),
    ("There is evidence that the drug works.", "There is no evidence that the drug works."),
    ("The library is safe for threads.", "The library is unsafe for threads."),
    ("The key is required.", "The key isn't required."),
    ("The team has 20 members.", "The team has 19 members."),
    ("The shop opens at 9:30 a.m.", "The shop opens at 9:30 p.m."),
    ("The shop closes at 12 am.", "The shop closes at 12 pm."),
    ("The low was 5°C.", "The low was -5°C."),
    ("More than 60% of voters agreed.", "Less than 60% of voters agreed."),
    ("tomllib is new in Python 3.1.", "tomllib is new in Python 3.11."),
    ("Oslo is larger than Bergen.", "Bergen is larger than Oslo."),
    ("The plant is in Australia.", "The plant is in Austria."),
    ("Norvik, Revenue 2021: $7 million", YEARS),
    ("The fund is worth $15 billion.", "The fund is worth NOK 15 billion."),
    ("Nicolas Lund leads the fund.", "Nicolai Lund leads the fund."),
    ("The trial enrolled adults with diabetes.", "The trial enrolled adults without diabetes."),
    ("The API supports CSV.", "The API supports neither XML nor CSV."),
    ("The API supports CSV.", "The API does not support XML or CSV."),
]
NOT_FOUND = [
    ("The shop opens at 9 pm.", "The shop opens at 9 am."),
    ("Write to care@norvik.example for a refund.", "Write to help@norvik.example for a refund."),
    ("Norvik makes the best turbines in the industry.", DEAL),
    ("Norvik sued Brandt.", DEAL),
    ("Coffee lowers the risk of diabetes.", DEAL),
    ("Norvik has 4.2 billion customers.", DEAL),
    ("Norvik's revenue was $9 million in 2023.", YEARS),
    ("The observatory's budget is 900 euros.", "The bakery sells 900 loaves a day."),
    ("Turnout was 12%.", "Turnout was low, and 12 people complained."),
    ('The minister said the plan was "bold and very cheap".', SAID),
    ("Brandt builds wind turbines.", GERMAN),
    ("The company has 3,400 employees.", CHINESE),
    ("Norvik acquired Brandt.", ""),
    ("Brandt was founded in Berlin.", GERMAN),
    ("The drug is not approved in Canada.", "The drug is approved in Canada, but not in Japan."),
    ("Norvik's sales fell 7%.", "Norvik shipped 900 pumps, a 7% increase. Pumps are half of Norvik's sales."),
    ("Aasen was born in Paris.", "Aasen was born in Oslo on 7 May 1967. She moved to Paris in 1991."),
    ("The mirror is made of aluminium.", "The mirror is made of beryllium."),
    (
        "Nausea led 8% of the drug group to stop treatment.",
        "Nausea led 17% of the drug group and 8% of the placebo group to stop treatment.",
    ),
    ("The default of max_workers is 100.", "The default of max_connections is 100."),
    ("Orca-4 has a window of 128K tokens.", "Orca-4o has a window of 128K tokens."),
    ("The merger closed in 2025.", "The merger may close in 2025."),
    ("The vaccine causes autism.", "Critics falsely claimed that the vaccine causes autism."),
    ("Norvik sold customer data.", "Norvik denied that it had sold customer data."),
    ("Banks are exempt from all duties.", "Banks are exempt from some duties."),
    ("Ulla is the highest peak of Norway.", "Ulla is the fourth highest peak of Norway."),
]


async def judge(text, evidence):
    [judgement], _ = await Checker().check([Claim(text=text, evidence=[Passage(text=evidence)])])
    assert all(quote and quote in evidence for quote in judgement.quotes.values())
    return judgement


@pytest.mark.parametrize(("text", "evidence"), TRUE)
async def test_a_true_statement_passes_with_its_quote(text, evidence):
    judgement = await judge(text, evidence)
    assert (judgement.verdict, list(judgement.quotes)) == ("supported", [0]), judgement.reason


@pytest.mark.parametrize(("text", "evidence"), CONTRADICTED)
async def test_a_distortion_is_contradicted_with_its_quote(text, evidence):
    judgement = await judge(text, evidence)
    assert (judgement.verdict, list(judgement.quotes)) == ("contradicted", [0]), judgement.reason


@pytest.mark.parametrize(("text", "evidence"), NOT_FOUND)
async def test_what_the_source_does_not_say_is_not_found(text, evidence):
    judgement = await judge(text, evidence)
    assert judgement.verdict == "not_found", judgement.reason


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            "Norvik acquired Brandt for $4.3 billion.",
            "The source gives $4.2 billion for this, not $4.3 billion.",
        ),
        ("Norvik acquired Tanaka Heavy for $4.2 billion.", "The source names Brandt here, not Tanaka Heavy."),
        ("Brandt acquired Norvik.", "The source has Brandt and Norvik the other way round."),
    ],
)
async def test_the_reason_says_what_to_repair(text, reason):
    assert (await judge(text, DEAL)).reason == reason

use tieout_core::{Place, Shape};

use super::{assert_has, read, read_report, shown};

const FILING: &str = r#"<html><body><div style="display:none"><ix:header><ix:hidden>
<ix:nonNumeric name="dei:EntityRegistrantName" contextRef="year">Acme Stores</ix:nonNumeric>
<ix:nonNumeric name="dei:DocumentFiscalYearFocus" contextRef="year">2024</ix:nonNumeric>
<ix:nonNumeric name="dei:DocumentFiscalPeriodFocus" contextRef="year">FY</ix:nonNumeric></ix:hidden>
<xbrli:context id="year"><xbrli:period><xbrli:startDate>2024-01-29</xbrli:startDate>
<xbrli:endDate>2025-02-02</xbrli:endDate></xbrli:period></xbrli:context>
<xbrli:context id="west"><xbrldi:explicitMember dimension="a:Axis">acme:WestMember</xbrldi:explicitMember>
<xbrli:startDate>2023-01-30</xbrli:startDate><xbrli:endDate>2024-01-28</xbrli:endDate></xbrli:context>
<xbrli:unit id="usd"><xbrli:measure>iso4217:USD</xbrli:measure></xbrli:unit></ix:header></div>
<div>The West had a net loss of $<ix:nonFraction name="us-gaap:NetIncomeLoss" contextRef="west" unitRef="usd" scale="6"
 sign="-">12</ix:nonFraction>.</div><div>1</div><hr style="page-break-after:always"/>
<div><span style="font-weight:700">Statements of Earnings</span></div><div>(in thousands)</div>
<table><tr><td></td><td colspan="6">Year Ended</td></tr>
<tr><td></td><td colspan="3">February 2, 2025</td><td colspan="3">January 28, 2024</td></tr>
<tr><td>Net sales<sup>(1)</sup></td><td>$</td><td><ix:nonFraction name="us-gaap:Revenues" contextRef="year"
 unitRef="usd" scale="3">1,500</ix:nonFraction></td><td></td><td>$</td><td>1,400</td><td></td></tr>
<tr><td>Expenses:</td></tr>
<tr><td style="padding-left:9pt">Interest</td><td colspan="2">(20</td><td>)</td><td colspan="2">&#8212;</td><td></td></tr>
<tr><td>Earnings</td><td colspan="2">80</td><td></td><td colspan="2">70</td><td></td></tr></table>
<div>2</div></body></html>"#;

#[test]
fn a_filing_takes_its_calendar_from_its_cover() {
    let report = read_report("10-k.htm", FILING);
    assert_eq!((report.entity.as_deref(), report.period.year), (Some("Acme Stores"), Some(2024)));
    assert_eq!(
        shown(&report)[1..],
        [
            "Net sales, 2024 Q4 12m = 1500000 USD",
            "Net sales, 2023 Q4 12m = 1400000 USD",
            "Expenses > Interest, 2024 Q4 12m = -20000 USD",
            "Expenses > Interest, 2023 Q4 12m = 0 USD",
            "Earnings, 2024 Q4 12m = 80000 USD",
            "Earnings, 2023 Q4 12m = 70000 USD",
        ]
    );
    let sales = &report.facts[1];
    assert_eq!((sales.tag.as_deref(), &*sales.title), (Some("us-gaap:Revenues"), "Statements of Earnings"));
    assert!(matches!(&sales.origin.place, Place::Printed { page: Some(2), text, .. } if &**text == "$1,500"));
}

#[test]
fn a_tag_gives_a_figure_in_a_sentence_its_period_scale_sign_and_members() {
    let report = read_report("10-k.htm", FILING);
    assert_has(&report, &["West a net loss, 2023 Q4 12m = -12000000 USD"]);
    assert_eq!(report.facts[0].members, ["acme:WestMember".into()]);
}

#[test]
fn a_page_of_plain_records_is_a_table() {
    let page = "<table><tr><th>City<th>Stores<tr><td>Oslo<td>4<tr><td>Bergen<td>2</table>";
    let catalog = read("stores.html", page).unwrap();
    assert!(catalog.reports.is_empty());
    let table = catalog.table("stores").unwrap();
    assert_eq!((&table.shape, table.rows, table.column("Stores")), (&Shape::Records, 2, Some(1)));
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for depth in [600, 50_000] {
        let error = read("deep.html", "<div>".repeat(depth)).unwrap_err();
        assert!(error.over_limit && error.problem.contains("nested more than 512 deep"), "{error}");
    }
    assert_has(&read_report("deep.html", "<div>".repeat(500) + "Sales were $5."), &["Sales, = 5 USD"]);
}

#[test]
fn an_empty_page_says_so() {
    assert!(read("app.html", "<script>draw()</script>").unwrap_err().problem.contains("no text or tables"));
}

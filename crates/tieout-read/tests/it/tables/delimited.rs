use tieout_core::{Grain, Kind, Role, Unit};
use tieout_read::{DateOrder, DecimalMark, ReadOptions};

use super::{both, csv, error, mentions, place, read, read_with, scanning, shown};

const CLEAN: &str = "day|shop|sum; 2024-01-05|Köln|1200.5; 2024-01-20|Ulm|-50.0; 2024-02-03|Ulm|7.5";

#[test]
fn a_file_as_people_save_it_reads_as_the_clean_one() {
    let forms = [
        "day,shop,sum\n2024-01-05,Köln,1200.5\n2024-01-20,Ulm,-50\n2024-02-03,Ulm,7.5\n",
        "\u{feff}day;shop;sum\r\n05.01.2024;Köln;1.200,50\r\n20.01.2024;Ulm;50,00-\r\n03.02.2024;Ulm;7,50",
        "day\tshop\tsum\r1/5/2024\tKo\u{308}ln\t$1,200.50\r1/20/2024\tUlm\t($50.00)\r2/3/2024\tUlm \t$7.50\r",
        "sep=|\nday|shop|sum\n5 Jan 2024|Köln|1\u{a0}200,5\n20 Jan 2024|Ulm|−50\n3 Feb 2024|ULM|7,5\n",
        "Takings,,,\n,,,\nday,,shop,sum\n45296,,Köln,1200.5\n,,,\n45311,,Ulm,-50\n45325,,Ulm,7.5\n,,,\nSource: tills,,,\n",
        "# Exported: today\nday, shop, sum\n, , $\n20240105, \"Köln\", 1200.5\n20240120, Ulm, -5e1\n20240203, Ulm, 7.5\n",
        "Owner:,Ann\nYear:,2024\nday,shop,sum\n05/01/2024,Köln,1200.5\n20/01/2024,Ulm,-50\nday,shop,sum\n03/02/2024,Ulm,7.5\n",
    ];
    for form in forms {
        assert_eq!(csv(form), CLEAN, "{form}");
    }
    assert_eq!(csv(encoding_rs::WINDOWS_1252.encode(forms[0]).0), CLEAN);
    assert_eq!(csv(forms[1].encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()), CLEAN);
}

#[test]
fn addresses_count_blank_lines_and_not_quoted_line_breaks() {
    let read = both("t.csv", "Title\n\nname,n\n\"two\nlines, \"\"quoted\"\"\",1\n\n5\" nail,2\n");
    assert_eq!(shown(read.first()), "name|n; two lines, \"quoted\"|1; 5\" nail|2");
    assert_eq!([0, 1].map(|row| place(read.first(), row, "n")), ["B4", "B6"]);
}

#[test]
fn columns_get_units_and_unique_names() {
    let read =
        both("t.csv", "month,,rate,Sales ($m),sales ($m),load\n2024-03,a,12.5%,1.1,2,3 kg\n2024-04,b,7%,2,3,4 kg\n");
    let table = read.first();
    let rows = "2024-03-01|a|0.125|1100000|2000000|3; 2024-04-01|b|0.070|2000000|3000000|4";
    assert_eq!(shown(table), format!("month|Column B|rate|Sales ($m)|sales ($m) 2|load; {rows}"));
    let units: Vec<_> = table.columns.iter().filter_map(|column| column.unit.name()).collect();
    assert_eq!(units, ["percent", "USD", "USD", "kg"]);
    assert_eq!((table.columns[0].role, table.columns[3].scale), (Role::Time(Grain::Month), 1e6));
}

#[test]
fn codes_stay_text() {
    let rows = "02134,1234567890123456789,NA\n10001,1234567890123456788,EU";
    assert_eq!(
        csv(format!("zip,key,area\n{rows}")),
        format!("zip|key|area; {}", rows.replace(',', "|").replace('\n', "; "))
    );
}

#[test]
fn a_stray_text_in_a_measure_is_missing_and_mentioned() {
    let read = both("t.csv", "item,cost\na,see note\nb,$2\nc,n/a\nd,€4\n");
    assert_eq!(shown(read.first()), "item|cost; a|; b|2; c|; d|4");
    assert!(mentions(&read.first().cautions, "see note") && mentions(&read.first().cautions, "mixes currencies"));
    assert_eq!(read.first().columns[1].unit, Unit::None);
}

#[test]
fn ambiguous_dates_need_evidence_or_a_flag() {
    let text = "due,n\n03/04/2024,1\n05/06/2024,2\n";
    for options in [ReadOptions::default(), scanning()] {
        let message = error("t.csv", text, &options).to_string();
        assert!(message.contains("column due") && message.contains("--dates dmy"), "{message}");
    }
    let day_first = ReadOptions { dates: Some(DateOrder::DayFirst), ..ReadOptions::default() };
    assert_eq!(shown(read_with("t.csv", text, &day_first).unwrap().first()), "due|n; 2024-04-03|1; 2024-06-05|2");
    assert_eq!(csv("due,paid\n03/04/2024,03/25/2024\n"), "due|paid; 2024-03-04|2024-03-25");
    assert_eq!(csv("due;n\n03/04/2024;1,5\n"), "due|n; 2024-04-03|1.5");
    assert!(error("t.csv", "due\n13/04/2024\n04/13/2024\n", &ReadOptions::default()).problem.contains("day first"));
}

#[test]
fn ambiguous_numbers_need_evidence_or_a_flag() {
    assert_eq!(csv("a,b\nx,1.234\ny,2.500\n"), "a|b; x|1.234; y|2.500");
    assert_eq!(csv("a;b;c\nx;1.234;0,5\n"), "a|b|c; x|1234|0.5");
    assert_eq!(csv("a;b\nx;1,200\ny;600\n"), "a|b; x|1200; y|600");
    let text = "day,sum\n31.01.2024,1.234\n";
    assert!(error("t.csv", text, &ReadOptions::default()).to_string().contains("--decimal comma"));
    let comma = ReadOptions { decimal: Some(DecimalMark::Comma), ..ReadOptions::default() };
    assert_eq!(shown(read_with("t.csv", text, &comma).unwrap().first()), "day|sum; 2024-01-31|1234");
}

#[test]
fn a_broken_file_is_refused_with_its_row() {
    let cases = [
        ("a,b\nx,1\n\"y,2\nz,3\n", "row 3: a quote opens"),
        ("a,b\nx,1\n\"y,2\n\"z\",3\n", "row 3: a quote opens"),
        ("a,b\nx,1\nw,2\ny,1,200\n", "row 4: this row has 3 fields"),
        ("", "it is empty"),
    ];
    for (text, expected) in cases {
        for options in [ReadOptions::default(), scanning()] {
            let message = error("t.csv", text, &options).to_string();
            assert!(message.contains("t.csv") && message.contains(expected), "{message}");
        }
    }
    assert!(error("t.csv", [0, 0, 0, 1, 2].repeat(50), &ReadOptions::default()).problem.contains("binary"));
    assert!(
        tieout_read::read(&["no/such.csv".into()], &ReadOptions::default()).unwrap_err().problem.contains("no such")
    );
}

#[test]
fn short_and_duplicate_rows_are_mentioned() {
    let read = read("t.csv", "a,b,c\nx,1,2\nx,1,2\ny,3");
    assert!(mentions(&read.first().cautions, "duplicates") && mentions(&read.first().cautions, "first in row 4"));
}

#[test]
fn a_header_may_be_absent_alone_or_named() {
    assert_eq!(csv("x,1.5\ny,2.5\n"), "Column A|Column B; x|1.5; y|2.5");
    assert_eq!(csv("a,b\n"), "a|b");
    assert_eq!(csv("sum\n1,5\n2,5\n"), "sum; 1.5; 2.5");
    let told = ReadOptions { header_row: Some(1), ..ReadOptions::default() };
    assert_eq!(shown(read_with("t.csv", "size,10,25\nx,1,2\n", &told).unwrap().first()), "size|10|25; x|1|2");
}

#[test]
fn a_folder_gives_tables_and_the_keys_between_them() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("orders.CSV", "id,customer_id\n1,8\n2,8\n"),
        ("customers.tsv", "id\tname\n7\tAl\n8\tBo\n"),
        ("logo.png", ""),
        ("~$x.xlsx", ""),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let catalog =
        tieout_read::read(&[folder.path().into(), folder.path().join("orders.CSV")], &ReadOptions::default()).unwrap();
    assert_eq!((catalog.tables.len(), catalog.skipped.len()), (2, 1));
    assert_eq!(
        catalog.keys.iter().map(|key| (&*key.column, &*key.target_table)).collect::<Vec<_>>(),
        [("customer_id", "customers")]
    );
}

#[test]
fn rows_in_memory_are_typed_as_a_file_is() {
    let texts = |row: [&str; 2]| row.map(String::from).to_vec();
    let rows = [["03/04/2024", "1.5"], ["05/06/2024", "2"], ["Total", "3.5"]].map(texts).to_vec();
    let table = tieout_read::table_from_rows("t", "memory", texts(["day", "viewers (millions)"]), rows);
    assert_eq!(shown(&table), "day|viewers (millions); 2024-03-04|1.5; 2024-05-06|2.0");
    assert_eq!(table.columns[1].kind, Kind::Decimal(1));
}

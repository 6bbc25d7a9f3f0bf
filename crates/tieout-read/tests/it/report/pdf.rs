use lopdf::{Dictionary, Document, Object, Stream, dictionary};
use tieout_core::Place;

use super::{assert_has, read, read_report};

/// A PDF whose pages have these content streams, with `font` as `/F` and a one-pixel image as `/I`.
fn document(pages: &[String], font: Dictionary) -> Document {
    let mut pdf = Document::with_version("1.4");
    let root = pdf.new_object_id();
    let pixel = dictionary! { "Subtype" => "Image", "Width" => 1, "Height" => 1, "BitsPerComponent" => 8 };
    let (font, image) = (pdf.add_object(font), pdf.add_object(Stream::new(pixel, vec![0])));
    let resources = dictionary! { "Font" => dictionary! { "F" => font }, "XObject" => dictionary! { "I" => image } };
    let mut add_page = |content: &String| {
        let content = pdf.add_object(Stream::new(Dictionary::new(), content.clone().into_bytes()));
        let size: Vec<Object> = vec![0.into(), 0.into(), 612.into(), 792.into()];
        let page = dictionary! {
            "Type" => "Page", "Parent" => root, "Contents" => content, "MediaBox" => size, "Resources" => resources.clone(),
        };
        Object::from(pdf.add_object(page))
    };
    let kids: Vec<Object> = pages.iter().map(&mut add_page).collect();
    pdf.set_object(root, dictionary! { "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids });
    let catalog = pdf.add_object(dictionary! { "Type" => "Catalog", "Pages" => root });
    pdf.trailer.set("Root", catalog);
    pdf
}

fn bytes(mut pdf: Document) -> Vec<u8> {
    let mut bytes = Vec::new();
    pdf.save_to(&mut bytes).unwrap();
    bytes
}

fn helvetica() -> Dictionary {
    dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica" }
}

/// Lines from the top of a page, each of `x:text` pieces parted by `|`.
fn page(lines: &str) -> String {
    let piece = |row: usize, piece: &str| {
        let (x, text) = piece.trim().split_once(':')?;
        Some(format!("BT /F 10 Tf {x} {} Td ({text}) Tj ET\n", 760 - row * 14))
    };
    lines.lines().enumerate().flat_map(|(row, line)| line.split('|').filter_map(move |text| piece(row, text))).collect()
}

fn release() -> [String; 2] {
    let first = page(
        "50:Acme earnings release

        50:Revenue for the second quarter of 2024 increased 8% to $410 million, driven by growth in every one of
        50:our regions, from $380 million a year ago.

        230:Statements of Income
        235:(In millions, except per share)

        315:Three Months Ended | 465:Six Months Ended
        340:June 30, | 485:June 30,
        315:2024 | 385:2023 | 460:2024 | 530:2023
        50:Revenue | 300:$ | 325:410 | 370:$ | 395:380 | 445:$ | 470:800 | 515:$ | 540:750
        50:Interest on notes issued to
        60:related parties | 328:(5) | 398:(4) | 473:(9) | 543:(8)

        300:1",
    );
    let second = page(
        "50:Acme earnings release

        50:Net income | 330:41 | 400:30 | 475:70 | 545:66
        50:Earnings per share | 322:0.82 | 392:0.60 | 467:1.40 | 537:1.32

        300:2",
    );
    [first, second]
}

#[test]
fn a_table_runs_over_a_page_under_its_stacked_headers() {
    let report = read_report("release.pdf", bytes(document(&release(), helvetica())));
    assert_has(
        &report,
        &[
            "Revenue, 2023 Q2 3m = 380000000 USD",
            "Interest on notes issued to related parties, 2024 Q2 6m = -9000000 USD",
            "Net income, 2023 Q2 6m = 66000000 USD",
            "Earnings per share, 2024 Q2 3m = 0.82 USD",
        ],
    );
    let last = report.facts.last().unwrap();
    assert_eq!(&*last.title, "Statements of Income");
    assert!(matches!(last.origin.place, Place::Printed { page: Some(2), .. }));
}

#[test]
fn lines_join_into_sentences_and_page_numbers_are_dropped() {
    let report = read_report("release.pdf", bytes(document(&release(), helvetica())));
    let texts: Vec<&str> = report.sentences.iter().map(|sentence| &*sentence.text).collect();
    assert!(texts[0].starts_with("Revenue for") && texts[0].ends_with("a year ago."), "{texts:?}");
    assert!(!texts.contains(&"1") && !texts.contains(&"2"), "{texts:?}");
}

#[test]
fn a_browsers_web_font_keeps_its_widths() {
    let matrix = [0.0005, 0.0, 0.0, 0.0005, 0.0, 0.0].map(Object::Real).to_vec();
    let font = dictionary! {
        "Type" => "Font", "Subtype" => "Type3", "FontMatrix" => matrix, "Encoding" => "WinAnsiEncoding",
        "FirstChar" => 32, "LastChar" => 126, "Widths" => vec![Object::Integer(1000); 95],
    };
    let content = page("200:2024 | 260:2023\n50:Income before income taxes | 205:285 | 265:727");
    assert_has(&read_report("web.pdf", bytes(document(&[content], font))), &["Income before income taxes, 2024 = 285"]);
}

#[test]
fn a_scan_is_called_one() {
    let scan = "q 612 0 0 792 0 0 cm /I Do Q".to_string();
    let error = read("scan.pdf", bytes(document(std::slice::from_ref(&scan), helvetica()))).unwrap_err();
    assert!(error.to_string().contains("scanned PDF") && error.to_string().contains("OCR"), "{error}");
    let [first, _] = release();
    let partly = read("mixed.pdf", bytes(document(&[first, scan], helvetica()))).unwrap();
    assert!(partly.skipped[0].contains("page 2: scanned"), "{:?}", partly.skipped);
}

#[test]
fn an_encrypted_file_is_called_one() {
    let mut pdf = document(&release(), helvetica());
    pdf.trailer.set("ID", vec![Object::string_literal("id"); 2]);
    let permissions = lopdf::Permissions::all();
    let version =
        lopdf::EncryptionVersion::V1 { document: &pdf, owner_password: "owner", user_password: "user", permissions };
    let state = version.try_into().unwrap();
    pdf.encrypt(&state).unwrap();
    let error = read("locked.pdf", bytes(pdf)).unwrap_err();
    assert!(error.problem.contains("encrypted PDF"), "{error}");
}

#[test]
fn a_damaged_file_and_one_past_the_page_limit_are_refused() {
    assert!(read("cut.pdf", "%PDF-1.4\n1 0 obj").unwrap_err().problem.contains("not a sound PDF"));
    let error = read("long.pdf", bytes(document(&vec![String::new(); 2001], helvetica()))).unwrap_err();
    assert!(error.over_limit && error.problem.contains("at most 2000"), "{error}");
}

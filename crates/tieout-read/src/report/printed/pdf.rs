//! The positioned words of a PDF.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};

use pdfplumber::{Char, ExtractOptions, Pdf, PdfError, PdfErrorKind};
use rayon::prelude::*;
use tieout_core::SourceError;

use super::lines::Word;
use super::mend;
use crate::report::document::Document;
use crate::report::tokens::clean;
use crate::{ReadOptions, SourceFile};

/// A page with an image and fewer words than this is a scan, perhaps with a stamp on it.
const FEWEST_WORDS: usize = 10;

pub fn read(file: &SourceFile, options: &ReadOptions) -> Result<Document, SourceError> {
    let bytes = file.bytes()?;
    // Repeated glyphs, which fake bold type, are dropped later and more cheaply.
    let extract = ExtractOptions { collect_warnings: false, dedupe: None, ..ExtractOptions::default() };
    let pdf = guarded(file, || Pdf::open_bytes(&mend::with_usual_widths(&bytes).unwrap_or(bytes), Some(extract)))?;
    let count = pdf.page_count();
    if count > options.limits.pages {
        let problem = format!("it has {count} pages, and at most {} are read", options.limits.pages);
        return Err(file
            .error(problem)
            .fix("Save the pages that you need as a PDF of their own, or allow more with --max-pages")
            .over_limit());
    }
    let done = AtomicU64::new(0);
    let read_page = |index: usize| {
        let page = guarded(file, || pdf.page(index)).map_err(|error| error.at(format!("page {}", index + 1)))?;
        options.report_progress(&file.source, done.fetch_add(1, Ordering::Relaxed) + 1, count as u64);
        let words = words(page.chars());
        let is_scan = words.len() < FEWEST_WORDS && !page.images().is_empty();
        Ok((words, is_scan.then(|| (index + 1).to_string())))
    };
    let (pages, scans): (Vec<_>, Vec<_>) =
        (0..count).into_par_iter().map(read_page).collect::<Result<_, SourceError>>()?;
    let scans: Vec<String> = scans.into_iter().flatten().collect();
    let (legible, all) =
        (pages.iter().flatten().filter(|word| is_legible(word)).count(), pages.iter().flatten().count());
    if scans.len() == count || legible * 2 <= all {
        let problem = match all > 0 && scans.len() < count {
            true => "its fonts do not say which letters they draw, so it reads like a scanned PDF",
            false => "it is a scanned PDF: its pages are pictures, with no text to read",
        };
        return Err(file.error(problem).fix("Run it through OCR (ocrmypdf, for one), or use the HTML filing"));
    }
    let mut document = super::read_pages(pages);
    if !scans.is_empty() {
        document.skipped.push(format!("{}, page {}: scanned, with no text to read", file.source, scans.join(", ")));
    }
    Ok(document)
}

/// Turns the PDF parser's failures, panics included, into errors about the file.
fn guarded<T>(file: &SourceFile, parse: impl FnOnce() -> Result<T, PdfError>) -> Result<T, SourceError> {
    let damaged = || file.error("it is not a sound PDF").fix("Download or export it again");
    catch_unwind(AssertUnwindSafe(parse)).map_err(|_| damaged())?.map_err(|error| match error.kind() {
        PdfErrorKind::PasswordRequired | PdfErrorKind::InvalidPassword => {
            file.error("it is an encrypted PDF, which needs a password").fix("Save a copy without the password")
        }
        PdfErrorKind::ResourceLimit => file.error(format!("it is too intricate to read ({error})")).over_limit(),
        _ => damaged(),
    })
}

fn is_legible(word: &Word) -> bool {
    !word.text.contains("(cid:") && !word.text.contains('\u{fffd}')
}

/// Runs of glyphs that were drawn one after another with no gap.
fn words(glyphs: &[Char]) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut is_open = false;
    for glyph in glyphs.iter().filter(|glyph| glyph.upright) {
        let [left, right, baseline, size] =
            [glyph.bbox.x0, glyph.bbox.x1, glyph.bbox.bottom, glyph.bbox.height()].map(|n| n as f32);
        if glyph.text.trim().is_empty() || ![left, right, baseline, size].iter().all(|n| n.is_finite()) || size <= 0.0 {
            // A printed space parts words even where it is very narrow.
            if let Some(word) = words.last_mut().filter(|_| is_open) {
                word.right -= word.size * 0.03;
            }
            is_open = false;
            continue;
        }
        let continues = |word: &&mut Word| {
            let is_level = (word.baseline - baseline).abs() < size * 0.15 && (word.size - size).abs() < size * 0.15;
            is_open && is_level && (left - word.right).abs() < size * 0.15
        };
        match words.last_mut().filter(continues) {
            Some(word) => {
                word.text.push_str(&glyph.text);
                word.right = right;
            }
            None => {
                let bold =
                    ["Bold", "bold", "Black", "Semi", "Demi"].iter().any(|weight| glyph.fontname.contains(weight));
                words.push(Word { text: glyph.text.clone(), left, right, baseline, size, bold });
            }
        }
        is_open = true;
    }
    words.iter_mut().for_each(|word| word.text = clean(&mend::with_ligatures(&word.text)));
    words
}

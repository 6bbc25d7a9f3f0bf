//! Makes up for what the PDF parser, or the PDF, leaves out.

use lopdf::{Dictionary, Document, Object};

use crate::report::words;

/// Stands for a glyph that its font maps to no letter.
pub const UNMAPPED: char = '\0';

/// A copy of the PDF in which Type 3 fonts give their widths in thousandths of an em, as the parser assumes.
/// Browsers embed web fonts this way. `None` if no font needs it.
pub fn with_usual_widths(bytes: &[u8]) -> Option<Vec<u8>> {
    // A stream of objects may hide the fonts from a search of the bytes.
    ["/Type3", "/ObjStm"].iter().find_map(|name| memchr::memmem::find(bytes, name.as_bytes()))?;
    let mut document = Document::load_mem(bytes).ok()?;
    let rescaled =
        |(id, object): (&lopdf::ObjectId, &Object)| Some((*id, rescaled_widths(&document, object.as_dict().ok()?)?));
    let fonts: Vec<_> = document.objects.iter().filter_map(rescaled).collect();
    fonts.first()?;
    for (id, widths) in fonts {
        document.get_dictionary_mut(id).ok()?.set("Widths", widths);
    }
    let mut mended = Vec::new();
    document.save_to(&mut mended).ok()?;
    Some(mended)
}

fn rescaled_widths(document: &Document, font: &Dictionary) -> Option<Vec<Object>> {
    let array = |key: &[u8]| font.get_deref(key, document).and_then(Object::as_array).ok();
    let factor = array(b"FontMatrix")?.first()?.as_float().ok()? * 1000.0;
    let widths = array(b"Widths").filter(|_| (factor - 1.0).abs() > 0.01)?;
    Some(widths.iter().map(|width| Object::Real(width.as_float().unwrap_or(0.0) * factor)).collect())
}

/// Spells out the unmapped glyphs of a word, which are nearly always ligatures: "fi" unless a known stem says otherwise.
pub fn with_ligatures(word: &str) -> String {
    let Some((before, after)) = word.split_once(UNMAPPED).filter(|_| word.contains(char::is_alphabetic)) else {
        return word.to_string();
    };
    let makes_stem = |ligature: &&str| {
        let spelled = format!("{before}{ligature}{after}").to_ascii_lowercase();
        let (start, end) = (before.len(), before.len() + ligature.len());
        let is_stem = |from: usize, to: usize| spelled.get(from..to).is_some_and(|stem| words::LIGATURE.has(stem));
        (start.saturating_sub(3)..=start).any(|from| (end..end + 5).any(|to| is_stem(from, to)))
    };
    let ligature = ["ffi", "ffl", "fl", "ff"].into_iter().find(makes_stem).unwrap_or("fi");
    format!("{before}{ligature}{}", after.replace(UNMAPPED, "fi"))
}

//! Which encoding a text file has.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use tieout_core::SourceError;

use crate::{ReadOptions, SourceFile};

/// The encoding of a file that holds `bytes`, which may end in the middle of a character.
pub(crate) fn of(file: &SourceFile, bytes: &[u8], options: &ReadOptions) -> Result<&'static Encoding, SourceError> {
    if let Some(label) = &options.encoding {
        let unknown = || file.error(format!("{label:?} is not an encoding")).fix("Try --encoding windows-1252");
        return Encoding::for_label(label.as_bytes()).ok_or_else(unknown);
    }
    if let Some(encoding) = Encoding::for_bom(bytes).map(|(encoding, _)| encoding).or_else(|| unmarked_utf16(bytes)) {
        return Ok(encoding);
    }
    let fault = match std::str::from_utf8(bytes) {
        Err(error) if error.error_len().is_some() || bytes[..error.valid_up_to()].is_ascii() => error.valid_up_to(),
        _ => return Ok(UTF_8),
    };
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[fault.saturating_sub(1 << 10)..bytes.len().min(fault + (1 << 18))], false);
    Ok(detector.guess(None, Utf8Detection::Deny))
}

/// In UTF-16, every other byte of Latin text is zero.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = &bytes[..bytes.len().min(512)];
    let zeros = |first: usize| head.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    match (zeros(0), zeros(1)) {
        (0, odd) if odd * 3 > head.len() => Some(UTF_16LE),
        (even, 0) if even * 3 > head.len() => Some(UTF_16BE),
        _ => None,
    }
}

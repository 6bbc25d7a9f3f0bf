//! A large delimited file as blocks of whole records, which can be read side by side.

use std::borrow::Cow;

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};
use tieout_core::SourceError;

use crate::delimited::records::whole_records;
use crate::file::Stamp;
use crate::{ReadOptions, SourceFile};

/// Beyond this, a record is taken for a quote that never closes.
const LONGEST_RECORD: usize = 64 << 20;

/// Text in an encoding whose quotes, separators and line ends can be found without decoding it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Text {
    pub file: SourceFile,
    encoding: String,
    pub size: u64,
    stamp: Stamp,
    /// A file in any other encoding is decoded once and kept.
    #[serde(skip)]
    decoded: Option<String>,
}

impl Text {
    pub fn open(
        (file, stamp): (&SourceFile, &Stamp),
        encoding: &'static Encoding,
        options: &ReadOptions,
    ) -> Result<Text, SourceError> {
        let is_simple = encoding == UTF_8 || encoding.is_single_byte();
        let decoded = if is_simple { None } else { Some(file.text(options)?) };
        let size = decoded.as_ref().map_or(stamp.size, |text| text.len() as u64);
        let encoding = if is_simple { encoding } else { UTF_8 };
        Ok(Text { file: file.clone(), encoding: encoding.name().into(), size, stamp: stamp.clone(), decoded })
    }

    /// Whether its blocks are ranges of the file itself.
    pub fn is_in_place(&self) -> bool {
        self.decoded.is_none()
    }

    pub fn bytes(&self, range: Range<u64>) -> Result<Vec<u8>, SourceError> {
        let range = range.start.min(self.size)..range.end.min(self.size);
        if let Some(text) = &self.decoded {
            return Ok(text.as_bytes()[range.start as usize..range.end as usize].to_vec());
        }
        self.stamp.check(&self.file)?;
        self.file.range(range)
    }

    /// Also tells whether any bytes did not fit the encoding.
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> (Cow<'a, str>, bool) {
        named(&self.encoding).decode_without_bom_handling(bytes)
    }

    /// About `size` bytes of whole records from `start`. At the end of the file, or in a record that never ends, it
    /// gives what there is, and splitting it finds the fault.
    pub fn block(&self, start: u64, mut size: usize, separator: u8) -> Result<Vec<u8>, SourceError> {
        loop {
            let mut bytes = self.bytes(start..start + size as u64)?;
            if start + size as u64 >= self.size {
                return Ok(bytes);
            }
            match whole_records(&bytes, separator) {
                0 if size < LONGEST_RECORD => size *= 2,
                0 => {
                    return Err(self
                        .file
                        .error("a row never ends")
                        .at(format!("byte {start}"))
                        .fix("Look for a quote that is not closed"));
                }
                length => {
                    bytes.truncate(length);
                    return Ok(bytes);
                }
            }
        }
    }
}

pub(super) fn named(encoding: &str) -> &'static Encoding {
    Encoding::for_label(encoding.as_bytes()).unwrap_or(UTF_8)
}

//! Turns a file's bytes into a `String`: decompresses gzip, then detects and decodes the character encoding.

use std::io::Read;

use super::{Encoding, file_error};
use crate::util::capacity;
use crate::util::capacity::MemoryBudget;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// Progress is reported after each chunk of this size.
const CHUNK_BYTES: u64 = 16 << 20;
/// The fraction of the progress bar that reading the bytes takes. Parsing continues from here.
pub const PROGRESS_SHARE: f32 = 0.1;

/// Reads a whole text file, and returns its text and encoding. `head` is what has already been read of the
/// file, and `rest` is the remainder. The encoding is detected unless one is `specified`.
pub fn read_to_string(
    head: &[u8],
    rest: impl Read,
    file_size: u64,
    specified: Option<Encoding>,
    monitor: &dyn Monitor,
) -> Result<(String, Encoding)> {
    let reader = head.chain(rest);
    let bytes = match head {
        [0x1f, 0x8b, ..] => read_all(flate2::read::MultiGzDecoder::new(reader), file_size, monitor)?,
        // The signatures of bzip2, xz and Zstandard.
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', ..] | [0xfd, b'7', b'z', ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            return Err(file_error("it is compressed with something other than gzip; unpack it first"));
        }
        _ => read_all(reader, file_size, monitor)?,
    };
    let (mut text, encoding) = match specified.or_else(|| detect_encoding(&bytes)) {
        Some(encoding) => (decode(bytes, encoding)?, encoding),
        None => match String::from_utf8(bytes) {
            Ok(text) => (text, Encoding::Utf8),
            Err(error) => (decode(error.into_bytes(), Encoding::Windows1252)?, Encoding::Windows1252),
        },
    };
    // Drop the byte order mark.
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    // DOS tools end a file with Ctrl-Z.
    text.truncate(text.trim_end_matches(['\u{1a}', '\0']).len());
    // A stray zero byte turns up in database dumps; a binary file is full of them.
    let start = &text.as_bytes()[..text.len().min(1 << 16)];
    if 100 * memchr::memchr_iter(0, start).count() > start.len() / 4 {
        return Err(file_error("it is neither text nor Parquet, Arrow, NumPy, AnnData, Excel or ODS"));
    }
    Ok((text, encoding))
}

/// Reads to the end, with progress. Refuses text that would not fit in memory.
fn read_all(mut reader: impl Read, file_size: u64, monitor: &dyn Monitor) -> Result<Vec<u8>> {
    let mut budget = MemoryBudget::default();
    budget.check(file_size as f64, || "its text".into())?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(file_size as usize).map_err(file_error)?;
    crate::util::huge_pages::prefer_huge(&mut bytes);
    while reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut bytes).map_err(file_error)? > 0 {
        // The size of compressed or piped text is not known in advance. Three times what has been read must
        // fit, because the buffer doubles as it grows and the columns will need memory too.
        if bytes.len() as u64 > file_size {
            let bytes_read = bytes.len() as f64;
            budget.check(3.0 * bytes_read, || {
                format!("its text, which unpacks to {} or more,", capacity::format_bytes(bytes_read))
            })?;
        }
        monitor.progress(Stage::Load, PROGRESS_SHARE * (bytes.len() as f32 / file_size as f32).min(1.0))?;
    }
    Ok(bytes)
}

/// The encoding that a byte order mark declares, or UTF-16 if every other byte tends to be zero, as in Latin text.
fn detect_encoding(bytes: &[u8]) -> Option<Encoding> {
    let head = &bytes[..bytes.len().min(4096)];
    let count_zeros = |first| head.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let even_zeros = count_zeros(0);
    let odd_zeros = count_zeros(1);
    match head {
        [0xef, 0xbb, 0xbf, ..] => Some(Encoding::Utf8),
        [0xff, 0xfe, ..] => Some(Encoding::Utf16Le),
        [0xfe, 0xff, ..] => Some(Encoding::Utf16Be),
        _ if odd_zeros > head.len() / 4 && even_zeros <= head.len() / 40 => Some(Encoding::Utf16Le),
        _ if even_zeros > head.len() / 4 && odd_zeros <= head.len() / 40 => Some(Encoding::Utf16Be),
        _ => None,
    }
}

fn decode(bytes: Vec<u8>, encoding: Encoding) -> Result<String> {
    let decoder = match encoding {
        Encoding::Utf8 => {
            return String::from_utf8(bytes).map_err(|error| {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = 1 + memchr::memchr_iter(b'\n', valid).count();
                file_error(format!("line {line} is not valid UTF-8; choose another encoding (--encoding)"))
            });
        }
        Encoding::Utf16Le => encoding_rs::UTF_16LE,
        Encoding::Utf16Be => encoding_rs::UTF_16BE,
        Encoding::Windows1252 => encoding_rs::WINDOWS_1252,
    };
    let text = decoder.decode_without_bom_handling_and_without_replacement(&bytes);
    text.map(String::from).ok_or_else(|| {
        file_error(format!("it is not valid {encoding}; choose another encoding (--encoding)"))
    })
}

//! From a file's bytes to text: gzip and character encodings.

use std::io::Read;

use super::{Encoding, bad};
use crate::util::capacity;
use crate::util::capacity::Budget;
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

const PIECE: u64 = 16 << 20;
/// Getting the bytes counts for this much of the loading.
pub const SHARE: f32 = 0.1;

/// `head` is what has been read of the file so far, and `rest` the remainder.
pub fn text(
    head: Vec<u8>,
    rest: impl Read,
    size: u64,
    given: Option<Encoding>,
    monitor: &dyn Monitor,
) -> Result<(String, Encoding)> {
    let whole = head.as_slice().chain(rest);
    let bytes = match head[..] {
        [0x1f, 0x8b, ..] => read_all(flate2::read::MultiGzDecoder::new(whole), size, monitor)?,
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', ..] | [0xfd, b'7', b'z', ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            return Err(bad("it is compressed with something other than gzip; unpack it first"));
        }
        _ => read_all(whole, size, monitor)?,
    };
    let (mut text, encoding) = match given.or_else(|| announced_encoding(&bytes)) {
        Some(encoding) => (decode(bytes, encoding)?, encoding),
        None => match String::from_utf8(bytes) {
            Ok(text) => (text, Encoding::Utf8),
            Err(error) => (decode(error.into_bytes(), Encoding::Windows1252)?, Encoding::Windows1252),
        },
    };
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    // DOS tools end a file with Ctrl-Z.
    text.truncate(text.trim_end_matches(['\u{1a}', '\0']).len());
    // A stray zero byte turns up in database dumps; a binary file is full of them.
    let start = &text.as_bytes()[..text.len().min(1 << 16)];
    if 100 * memchr::memchr_iter(0, start).count() > start.len() / 4 {
        return Err(bad("it is neither text nor Parquet, Arrow, NumPy, AnnData, Excel or ODS"));
    }
    Ok((text, encoding))
}

fn read_all(mut from: impl Read, size: u64, monitor: &dyn Monitor) -> Result<Vec<u8>> {
    let (mut budget, mut bytes) = (Budget::default(), Vec::new());
    budget.check(size as f64, || "its text".into())?;
    bytes.try_reserve_exact(size as usize).map_err(bad)?;
    crate::util::huge_pages::prefer_huge(&mut bytes);
    while from.by_ref().take(PIECE).read_to_end(&mut bytes).map_err(bad)? > 0 {
        // Packed or piped text does not tell its size. Its buffer doubles as it grows, and its columns are to come.
        if bytes.len() as u64 > size {
            let read = bytes.len() as f64;
            budget.check(3.0 * read, || {
                format!("its text, which unpacks to {} or more,", capacity::size(read))
            })?;
        }
        monitor.progress(Stage::Load, SHARE * (bytes.len() as f32 / size as f32).min(1.0))?;
    }
    Ok(bytes)
}

/// By a byte order mark, or by the zero bytes that Latin text has in UTF-16.
fn announced_encoding(bytes: &[u8]) -> Option<Encoding> {
    let head = &bytes[..bytes.len().min(4096)];
    let zeros_from = |first| head.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    match head {
        [0xef, 0xbb, 0xbf, ..] => Some(Encoding::Utf8),
        [0xff, 0xfe, ..] => Some(Encoding::Utf16Le),
        [0xfe, 0xff, ..] => Some(Encoding::Utf16Be),
        _ if zeros_from(1) > head.len() / 4 && zeros_from(0) <= head.len() / 40 => Some(Encoding::Utf16Le),
        _ if zeros_from(0) > head.len() / 4 && zeros_from(1) <= head.len() / 40 => Some(Encoding::Utf16Be),
        _ => None,
    }
}

fn decode(bytes: Vec<u8>, encoding: Encoding) -> Result<String> {
    let table = match encoding {
        Encoding::Utf8 => {
            return String::from_utf8(bytes).map_err(|error| {
                let line =
                    1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()])
                        .count();
                bad(format!("line {line} is not valid UTF-8; choose another encoding (--encoding)"))
            });
        }
        Encoding::Utf16Le => encoding_rs::UTF_16LE,
        Encoding::Utf16Be => encoding_rs::UTF_16BE,
        Encoding::Windows1252 => encoding_rs::WINDOWS_1252,
    };
    let text = table.decode_without_bom_handling_and_without_replacement(&bytes);
    text.map(String::from)
        .ok_or_else(|| bad(format!("it is not valid {encoding}; choose another encoding (--encoding)")))
}

//! Turns a file's bytes into a `String`: decompresses gzip, and decodes the text.

use std::fs::File;
use std::io::Read;

use encoding_rs::DecoderResult;

use super::{Encoding, file_error};
use crate::util::capacity::{self, MemoryBudget};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};

/// Progress is reported after each chunk of this size.
const CHUNK_BYTES: u64 = 1 << 20;
/// The fraction of the progress bar that reading the bytes takes. Parsing continues from here.
pub const PROGRESS_SHARE: f32 = 0.1;

/// Reads a whole text file, of which `head` has been read already, and returns its text and encoding. A byte order
/// mark decides the encoding. Without one it is the `specified` encoding, or else UTF-8.
pub fn read_to_string(
    head: &[u8],
    file: File,
    specified: Option<Encoding>,
    monitor: &dyn Monitor,
) -> Result<(String, Encoding)> {
    let file_size = file.metadata().map_or(0, |metadata| metadata.len()) as usize;
    let mut reader: Box<dyn Read> = match head {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(head.chain(file))),
        // The signatures of bzip2, xz and Zstandard.
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', ..] | [0xfd, b'7', b'z', ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            return Err(file_error("it is compressed with something other than gzip; unpack it first"));
        }
        _ => Box::new(head.chain(file)),
    };
    let mut budget = MemoryBudget::default();
    budget.check(file_size as f64, || "its text".into())?;
    let mut text = Vec::new();
    text.try_reserve_exact(file_size).map_err(file_error)?;
    crate::util::huge_pages::prefer_huge(&mut text);
    let mut text = String::from_utf8(text).map_err(file_error)?;

    let mut decoder = specified.map_or(encoding_rs::UTF_8, |encoding| encoding.0).new_decoder();
    let mut bytes = Vec::new();
    let mut decoded = String::new();
    let mut is_at_end = false;
    while !is_at_end {
        bytes.clear();
        decoded.clear();
        is_at_end = reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut bytes).map_err(file_error)? == 0;
        decoded.reserve(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or_default());
        let (result, _) = decoder.decode_to_string_without_replacement(&bytes, &mut decoded, is_at_end);
        text.push_str(&decoded);
        if result != DecoderResult::InputEmpty {
            return Err(not_text(&text, Encoding(decoder.encoding())));
        }
        // The size of compressed or piped text is not known in advance. Three times what has been read must
        // fit, because the buffer doubles as it grows and the columns will need memory too.
        if text.len() > file_size {
            let size = text.len() as f64;
            budget.check(3.0 * size, || {
                format!("its text, which unpacks to {} or more,", capacity::format_bytes(size))
            })?;
        }
        monitor.progress(Stage::Load, PROGRESS_SHARE * (text.len() as f32 / file_size as f32).min(1.0))?;
    }
    // DOS tools end a file with Ctrl-Z.
    text.truncate(text.trim_end_matches(['\u{1a}', '\0']).len());
    // A stray zero byte turns up in database dumps. A binary file is full of them, and so is UTF-16.
    let start = &text.as_bytes()[..text.len().min(1 << 16)];
    if 400 * memchr::memchr_iter(0, start).count() > start.len() {
        let valid_bytes = memchr::memchr(0, start).unwrap_or_default();
        return Err(not_text(&text[..valid_bytes], Encoding(decoder.encoding())));
    }
    Ok((text, Encoding(decoder.encoding())))
}

/// The error for a file that stops being text after `valid_text`.
fn not_text(valid_text: &str, encoding: Encoding) -> crate::Error {
    file_error(format!(
        "line {} is not {} text; if the file is text, name its encoding with --encoding, such as windows-1252 or utf-16le",
        super::delimited::line_number(valid_text, valid_text.len()),
        String::from(encoding)
    ))
}

//! Tells what one cell of a picture column holds, without touching the disk.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use image::ImageFormat;
use polars::prelude::{AnyValue, Series};

use crate::util::text::format_number;

/// How Hugging Face's struct begins in an export to CSV, where it is JSON: with a data: URI, or with only a path.
const EXPORTED_STRUCT_START: &str = r#"{"bytes":""#;
const EXPORTED_PATH_START: &str = r#"{"bytes":null,"path":""#;

#[derive(Clone, Copy)]
pub(super) enum PictureCell<'a> {
    Bytes(&'a [u8]),
    DataUri(&'a str),
    /// A URL, or a Windows network path.
    Remote(&'a str),
    Path(&'a str),
}

/// Passes the cell in `row` to `visit`. `None` if the cell is empty. A struct's bytes count before its path.
pub(super) fn read<T>(cells: &Series, row: usize, visit: impl FnOnce(PictureCell<'_>) -> T) -> Option<T> {
    let Ok(parts) = cells.struct_() else {
        return PictureCell::of(&cells.get(row).ok()?).map(visit);
    };
    let bytes = parts.field_by_name("bytes").ok()?;
    let has_bytes = PictureCell::of(&bytes.get(row).ok()?).is_some();
    let part = if has_bytes { bytes } else { parts.field_by_name("path").ok()? };
    PictureCell::of(&part.get(row).ok()?).map(visit)
}

impl<'a> PictureCell<'a> {
    fn of(value: &'a AnyValue<'_>) -> Option<Self> {
        if let Some(bytes) = value.extract_bytes() {
            return (!bytes.is_empty()).then_some(Self::Bytes(bytes));
        }
        let text = value.get_str()?.trim();
        let exported = text.strip_prefix(EXPORTED_STRUCT_START).or(text.strip_prefix(EXPORTED_PATH_START));
        let text = exported.and_then(|rest| rest.split('"').next()).unwrap_or(text);
        Some(match text {
            "" | r#"{"bytes":null,"path":null}"# => return None,
            _ if text.starts_with("data:") => Self::DataUri(text),
            _ if text.contains("://") || is_network_path(text) => Self::Remote(text),
            _ => Self::Path(text),
        })
    }

    pub fn path(self) -> Option<&'a str> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }

    /// Whether the cell is in a format that can be decoded, going by its first bytes, media type or extension.
    pub fn is_picture(self) -> bool {
        self.format().is_some()
    }

    fn format(self) -> Option<ImageFormat> {
        match self {
            Self::Bytes(bytes) => image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled),
            Self::DataUri(uri) => {
                let (subtype, _) = uri.strip_prefix("data:image/")?.split_once(';')?;
                ImageFormat::from_extension(subtype).filter(ImageFormat::reading_enabled)
            }
            Self::Remote(_) => None,
            Self::Path(path) => format_by_extension(Path::new(path)),
        }
    }

    /// The format and size of a picture that is in the cell itself.
    pub fn description(self) -> Option<String> {
        let bytes = match self {
            Self::Bytes(bytes) => bytes.len(),
            // Base64 spends four characters on three bytes.
            Self::DataUri(uri) if self.is_picture() => {
                uri.split_once(',')?.1.trim_end_matches('=').len() * 3 / 4
            }
            Self::DataUri(_) | Self::Remote(_) | Self::Path(_) => return None,
        };
        let size = match bytes as f64 {
            ..1e3 => format!("{bytes} bytes"),
            bytes @ ..1e6 => format!("{} kB", format_number((bytes / 1e2).round() / 10.0)),
            bytes => format!("{} MB", format_number((bytes / 1e5).round() / 10.0)),
        };
        Some(match self.format() {
            Some(format) => format!("{} picture, {size}", format!("{format:?}").to_uppercase()),
            None => format!("not a picture, {size}"),
        })
    }
}

/// The format that a file's extension names, if that format can be decoded.
pub(super) fn format_by_extension(path: &Path) -> Option<ImageFormat> {
    ImageFormat::from_extension(path.extension()?).filter(ImageFormat::reading_enabled)
}

/// Whether Windows would take the path for another computer's, or a device's. Merely opening such a path sends the
/// user's credentials there.
pub fn is_network_path(path: &str) -> bool {
    matches!(path.as_bytes(), [b'\\' | b'/', b'\\' | b'/', ..] | [b'\\' | b'/', b'?', b'?', ..])
}

/// `bytes` as a data: URI, if they are a picture.
pub fn data_uri(bytes: &[u8]) -> Option<String> {
    let format = PictureCell::Bytes(bytes).format()?;
    Some(format!("data:{};base64,{}", format.to_mime_type(), BASE64.encode(bytes)))
}

pub(super) fn bytes_of_uri(uri: &str) -> Result<Vec<u8>, String> {
    let encoded =
        uri.split_once(";base64,").map(|(_, encoded)| encoded.split_ascii_whitespace().collect::<String>());
    encoded
        .and_then(|encoded| BASE64.decode(encoded).ok())
        .ok_or_else(|| "the data: URI is not valid base64".into())
}

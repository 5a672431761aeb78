//! The kinds of file that umapscope writes, and what each may replace. A slip in a name must not cost a file
//! of another kind.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use super::{EXTENSION, NETWORK_EXTENSION, Settings, file};
use crate::figure;
use crate::table::write;
use crate::util::choice::Choice;
use crate::util::error::{Error, Result};
use crate::util::extension;
use crate::util::files::{SourceFiles, atomic};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    Map,
    Findings,
    Figure,
    Project,
    Network,
    Report,
    Settings,
    Neighbors,
    Graph,
}

/// What the contents of an existing file show it to be.
#[derive(Debug, PartialEq)]
enum Contents {
    /// Only one kind of output makes such a file.
    Output(OutputKind),
    /// A format with a signature, by its usual extension.
    Format(&'static str),
    /// Text, or a format that is not known.
    Unknown,
}

const SIGNATURES: [(&[u8], &str); 8] = [
    (b"PAR1", "parquet"),
    (b"\x93NUMPY", "npy"),
    (b"\x89PNG", "png"),
    (b"\x89HDF", "h5"),
    (b"ARROW1", "arrow"),
    (b"\x1f\x8b", "gz"),
    (b"\xd0\xcf\x11\xe0", "xls"),
    (b"%PDF", "pdf"),
];

impl OutputKind {
    /// Refuses a wrong name, a place that cannot be written, and a file of another kind. Changes nothing.
    pub fn check(self, path: &Path, sources: &SourceFiles) -> Result<()> {
        let usual_extension = self.usual_extension(path)?;
        atomic::check_writable(path, sources)?;
        if !path.metadata().is_ok_and(|old| old.len() > 0) {
            return Ok(());
        }
        let is_same_kind = match self.contents_of(path) {
            Contents::Output(kind) => kind == self,
            Contents::Format(format) => format == usual_extension && matches!(self, Self::Map | Self::Figure),
            Contents::Unknown => extension::of(&atomic::behind_links(path)) == usual_extension,
        };
        match is_same_kind {
            true => Ok(()),
            false => Err(Error::write(
                path,
                format!("the file that is there is not {}; choose another name, or delete it", self.noun()),
            )),
        }
    }

    /// Fails if the kind needs an extension that `path` lacks.
    fn usual_extension(self, path: &Path) -> Result<&'static str> {
        Ok(match self {
            Self::Map => write::ExportFormat::of(path)?.name(),
            Self::Figure => figure::FigureFormat::of(path)?.name(),
            Self::Project => extension::require(path, EXTENSION).map(|()| EXTENSION)?,
            Self::Network => extension::require(path, NETWORK_EXTENSION).map(|()| NETWORK_EXTENSION)?,
            Self::Findings => "csv",
            Self::Report => "json",
            Self::Settings => "toml",
            Self::Neighbors | Self::Graph => "npz",
        })
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Map | Self::Findings => "a table of that format",
            Self::Figure => "a figure of that format",
            Self::Project => "a project",
            Self::Network => "a network",
            Self::Report => "a report",
            Self::Settings => "a settings file",
            Self::Neighbors => "a file of neighbours",
            Self::Graph => "a graph",
        }
    }

    /// JSON and TOML are parsed only if this kind of output is written in them.
    fn contents_of(self, path: &Path) -> Contents {
        let mut head = Vec::new();
        if File::open(path).and_then(|file| file.take(64).read_to_end(&mut head)).is_err() {
            return Contents::Unknown;
        }
        if file::begins_as_project(&head) {
            return Contents::Output(Self::Project);
        }
        if let Some((_, format)) = SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature)) {
            return Contents::Format(format);
        }
        match self {
            _ if head.starts_with(b"PK\x03\x04") => archive_contents(path),
            Self::Report if matches!(head.trim_ascii_start().first(), Some(b'{' | b'[')) => {
                json_contents(path)
            }
            Self::Settings => toml_contents(path),
            _ => Contents::Unknown,
        }
    }
}

fn archive_contents(path: &Path) -> Contents {
    let Some(archive) = File::open(path).ok().and_then(|file| zip::ZipArchive::new(file).ok()) else {
        return Contents::Unknown;
    };
    let has = |name: &&str| archive.index_for_name(name).is_some();
    let holds_only = |names: &[&str]| archive.len() == names.len() && names.iter().all(has);
    if has(&file::VERSION_ENTRY) {
        Contents::Output(OutputKind::Project)
    } else if holds_only(&["indices.npy", "distances.npy"]) {
        Contents::Output(OutputKind::Neighbors)
    } else if holds_only(&["format.npy", "shape.npy", "indptr.npy", "indices.npy", "data.npy"]) {
        Contents::Output(OutputKind::Graph)
    } else {
        Contents::Format("zip")
    }
}

fn json_contents(path: &Path) -> Contents {
    let keys: Option<HashMap<String, serde::de::IgnoredAny>> =
        File::open(path).ok().and_then(|file| serde_json::from_reader(BufReader::new(file)).ok());
    match keys {
        Some(keys) if keys.is_empty() => Contents::Unknown,
        Some(keys) if keys.contains_key("version") && keys.contains_key("seconds") => {
            Contents::Output(OutputKind::Report)
        }
        _ => Contents::Format("json"),
    }
}

fn toml_contents(path: &Path) -> Contents {
    let table = std::fs::read_to_string(path).ok().and_then(|text| text.parse::<toml::Table>().ok());
    match table {
        // Any text of comments alone would pass as settings.
        Some(table) if table.is_empty() => Contents::Unknown,
        Some(_) if Settings::load(path).is_ok() => Contents::Output(OutputKind::Settings),
        Some(_) => Contents::Format("toml"),
        None => Contents::Unknown,
    }
}

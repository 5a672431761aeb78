//! Reads a ZIP file's entries: whole, or a stretch of an array in place.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use npyz::AutoSerialize;
use parking_lot::Mutex;

use crate::linalg::Matrix;
use crate::table::block::room;
use crate::table::read::read_header;
use crate::table::watched_file::WatchedFile;
use crate::util::error::{Error, Result};

pub fn damaged(entry: &str, fault: impl std::fmt::Display) -> Error {
    Error::Data(format!("it is damaged: {entry} {fault}"))
}

fn unreadable(entry: &str, error: impl std::fmt::Display) -> Error {
    damaged(entry, format!("cannot be read ({error})"))
}

/// The file stays open, so it can still be read after another has taken its name.
#[derive(Clone)]
pub struct Entries {
    /// Its lock also guards the position that the two handles share.
    zip: Arc<Mutex<zip::ZipArchive<File>>>,
    pub file: Arc<WatchedFile>,
}

/// An .npy entry, and where its values lie in the file.
pub struct Array {
    name: String,
    pub shape: Vec<usize>,
    dtype: npyz::DType,
    /// `None` if the entry is compressed.
    start: Option<u64>,
    /// Set once its checksum has been compared, which reading in place would skip.
    verdict: OnceLock<Result<()>>,
}

impl Array {
    pub fn holds<T: AutoSerialize>(&self) -> bool {
        self.dtype == T::default_dtype()
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn room_for<T: AutoSerialize + Pod>(&self, count: usize) -> Result<Vec<T>> {
        if !self.holds::<T>() {
            return Err(damaged(&self.name, "holds the wrong type"));
        }
        let mut values = room(count, 1)?;
        values.resize(count, T::zeroed());
        Ok(values)
    }
}

impl Entries {
    pub fn open(path: &Path) -> Result<Self> {
        let file = WatchedFile::open(path)?;
        let zip = zip::ZipArchive::new(file.file.try_clone()?)
            .map_err(|error| Error::Data(format!("it is cut short, damaged, or not a project ({error})")))?;
        Ok(Self { zip: Arc::new(Mutex::new(zip)), file: Arc::new(file) })
    }

    pub fn has(&self, name: &str) -> bool {
        self.zip.lock().index_for_name(name).is_some()
    }

    pub fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        let (mut zip, mut bytes) = (self.zip.lock(), Vec::new());
        let mut entry = zip.by_name(name).map_err(|error| unreadable(name, error))?;
        let size = entry.size();
        crate::util::capacity::check(size as f64, || format!("unpacking {name}"))?;
        entry
            .by_ref()
            .take(size.saturating_add(1))
            .read_to_end(&mut bytes)
            .map_err(|error| unreadable(name, error))?;
        Ok(bytes)
    }

    pub fn json<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_slice(&self.bytes(name)?).map_err(|error| unreadable(name, error))
    }

    pub fn locate(&self, name: &str) -> Result<Array> {
        let mut zip = self.zip.lock();
        let entry = zip.by_name(name).map_err(|error| unreadable(name, error))?;
        let (size, start) = (entry.size(), entry.data_start());
        let start = start.filter(|_| entry.compression() == zip::CompressionMethod::Stored);
        let mut rest = entry.take(size);
        let header = read_header(&mut rest).map_err(|error| unreadable(name, error))?;
        let value_bytes = header.dtype().num_bytes().unwrap_or(0) as u64;
        let bytes = header.shape().iter().try_fold(value_bytes, |bytes, &length| bytes.checked_mul(length));
        if bytes != Some(rest.limit()) || header.order() != npyz::Order::C {
            return Err(damaged(name, "does not hold what its header says"));
        }
        Ok(Array {
            name: name.into(),
            shape: header.shape().iter().map(|&length| length as usize).collect(),
            dtype: header.dtype(),
            start: start.map(|start| start + size - rest.limit()),
            verdict: OnceLock::new(),
        })
    }

    /// All of an array, with its checksum verified.
    pub fn values<T: AutoSerialize + Pod>(&self, name: &str) -> Result<Vec<T>> {
        let array = self.locate(name)?;
        let (mut values, mut zip) = (array.room_for(array.len())?, self.zip.lock());
        let mut entry = zip.by_name(name).map_err(|error| unreadable(name, error))?;
        read_header(&mut entry)
            .and_then(|_| entry.read_exact(bytemuck::cast_slice_mut(&mut values)))
            // The checksum is compared at the end.
            .and_then(|()| entry.read(&mut [0]))
            .map_err(|error| unreadable(name, error))?;
        Ok(values)
    }

    pub fn matrix(&self, name: &str, rows: usize) -> Result<Matrix> {
        match self.locate(name)?.shape[..] {
            [height, width] if height == rows && height > 0 && width > 0 => {
                Ok(Matrix::from_values(width, self.values(name)?))
            }
            _ => Err(damaged(name, "has the wrong shape")),
        }
    }

    fn verify(&self, name: &str) -> Result<()> {
        let mut zip = self.zip.lock();
        let entry = zip.by_name(name).map_err(|error| unreadable(name, error))?;
        let read =
            std::io::copy(&mut std::io::BufReader::with_capacity(1 << 20, entry), &mut std::io::sink());
        read.map(drop).map_err(|error| unreadable(name, error))
    }

    pub fn stretch<T: AutoSerialize + Pod>(&self, array: &Array, places: Range<usize>) -> Result<Vec<T>> {
        if places.start > places.end || places.end > array.len() {
            return Err(damaged(&array.name, "is too short"));
        }
        let Some(start) = array.start else { return Ok(self.values(&array.name)?[places].to_vec()) };
        array.verdict.get_or_init(|| self.verify(&array.name)).clone()?;
        let (mut values, mut file, _position) =
            (array.room_for(places.len())?, &self.file.file, self.zip.lock());
        file.seek(SeekFrom::Start(start + (places.start * size_of::<T>()) as u64))
            .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut values)))
            .map_err(|error| unreadable(&array.name, error))?;
        Ok(values)
    }
}

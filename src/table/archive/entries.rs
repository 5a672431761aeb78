//! Reads the entries of a project's ZIP file: whole, or a range of an uncompressed array in place.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use npyz::AutoSerialize;
use parking_lot::Mutex;

use super::embeddings::TfIdfCache;
use crate::linalg::Matrix;
use crate::table::block::reserve_matrix;
use crate::table::read::read_npy_header;
use crate::table::watched_file::WatchedFile;
use crate::util::error::{Error, Result};

/// The error for a damaged project. `fault` continues a sentence that begins with the name of the `entry`.
pub fn damaged(entry: &str, fault: impl std::fmt::Display) -> Error {
    Error::Data(format!("it is damaged: {entry} {fault}"))
}

fn unreadable(entry: &str, error: impl std::fmt::Display) -> Error {
    damaged(entry, format!("cannot be read ({error})"))
}

/// An open ZIP file. It can still be read after another file has replaced it under its name.
#[derive(Clone)]
pub struct ArchiveReader {
    /// The handle in here and the one in `file` share a seek position, so this lock guards both.
    zip: Arc<Mutex<zip::ZipArchive<File>>>,
    pub file: Arc<WatchedFile>,
    pub(super) vocabularies: Arc<TfIdfCache>,
}

/// An .npy entry, and where its values lie in the file.
pub struct ArrayEntry {
    name: String,
    pub shape: Vec<usize>,
    dtype: npyz::DType,
    /// The byte offset of the first value in the ZIP file. `None` if the entry is compressed.
    values_offset: Option<u64>,
    /// The result of verifying the entry's checksum. Reading in place bypasses that check, so it is made once, at the
    /// first such read.
    checksum_result: OnceLock<Result<()>>,
}

impl ArrayEntry {
    /// Whether the elements of the array have the type `T`.
    pub fn holds<T: AutoSerialize>(&self) -> bool {
        self.dtype == T::default_dtype()
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// A zeroed buffer for `count` values. Fails unless the array holds `T`.
    fn buffer<T: AutoSerialize + Pod>(&self, count: usize) -> Result<Vec<T>> {
        if !self.holds::<T>() {
            return Err(damaged(&self.name, "holds the wrong type"));
        }
        let mut values = reserve_matrix(count, 1)?;
        values.resize(count, T::zeroed());
        Ok(values)
    }
}

impl ArchiveReader {
    pub fn open(path: &Path) -> Result<Self> {
        let file = WatchedFile::open(path)?;
        let zip = zip::ZipArchive::new(file.file.try_clone()?)
            .map_err(|error| Error::Data(format!("it is cut short, damaged, or not a project ({error})")))?;
        Ok(Self { zip: Arc::new(Mutex::new(zip)), file: Arc::new(file), vocabularies: Arc::default() })
    }

    pub fn has(&self, name: &str) -> bool {
        self.zip.lock().index_for_name(name).is_some()
    }

    /// The decompressed contents of an entry. Fails if its declared size does not fit in memory.
    pub fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        let mut zip = self.zip.lock();
        let mut entry = zip.by_name(name).map_err(|error| unreadable(name, error))?;
        let size = entry.size();
        crate::util::capacity::check_memory(size as f64, || format!("unpacking {name}"))?;
        let mut bytes = Vec::new();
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

    /// Reads the header of a .npy entry, and checks that it agrees with the size of the entry.
    pub fn array_entry(&self, name: &str) -> Result<ArrayEntry> {
        let mut zip = self.zip.lock();
        let entry = zip.by_name(name).map_err(|error| unreadable(name, error))?;
        let size = entry.size();
        let entry_offset =
            entry.data_start().filter(|_| entry.compression() == zip::CompressionMethod::Stored);
        let mut rest = entry.take(size);
        let header = read_npy_header(&mut rest).map_err(|error| unreadable(name, error))?;
        let value_bytes = header.dtype().num_bytes().unwrap_or(0) as u64;
        let bytes = header.shape().iter().try_fold(value_bytes, |bytes, &length| bytes.checked_mul(length));
        if bytes != Some(rest.limit()) || header.order() != npyz::Order::C {
            return Err(damaged(name, "does not hold what its header says"));
        }
        Ok(ArrayEntry {
            name: name.into(),
            shape: header.shape().iter().map(|&length| length as usize).collect(),
            dtype: header.dtype(),
            values_offset: entry_offset.map(|offset| offset + size - rest.limit()),
            checksum_result: OnceLock::new(),
        })
    }

    /// All values of a .npy entry, with its checksum verified.
    pub fn values<T: AutoSerialize + Pod>(&self, name: &str) -> Result<Vec<T>> {
        let array = self.array_entry(name)?;
        let mut values = array.buffer(array.len())?;
        let mut zip = self.zip.lock();
        let mut entry = zip.by_name(name).map_err(|error| unreadable(name, error))?;
        read_npy_header(&mut entry)
            .and_then(|_| entry.read_exact(bytemuck::cast_slice_mut(&mut values)))
            // The zip crate compares the checksum only when a read reaches the end of the entry.
            .and_then(|()| entry.read(&mut [0]))
            .map_err(|error| unreadable(name, error))?;
        Ok(values)
    }

    /// A .npy entry as a matrix of f32. Fails unless it has `rows` rows and is not empty.
    pub fn matrix(&self, name: &str, rows: usize) -> Result<Matrix> {
        match self.array_entry(name)?.shape[..] {
            [height, width] if height == rows && height > 0 && width > 0 => {
                Ok(Matrix::from_values(width, self.values(name)?))
            }
            _ => Err(damaged(name, "has the wrong shape")),
        }
    }

    /// Reads an entry to its end, which compares its checksum.
    fn verify_checksum(&self, name: &str) -> Result<()> {
        let mut zip = self.zip.lock();
        let entry = zip.by_name(name).map_err(|error| unreadable(name, error))?;
        let read =
            std::io::copy(&mut std::io::BufReader::with_capacity(1 << 20, entry), &mut std::io::sink());
        read.map(drop).map_err(|error| unreadable(name, error))
    }

    /// The values of `array` at the flat indices in `range`. An uncompressed array is read in place.
    pub fn read_range<T: AutoSerialize + Pod>(
        &self,
        array: &ArrayEntry,
        range: Range<usize>,
    ) -> Result<Vec<T>> {
        if range.start > range.end || range.end > array.len() {
            return Err(damaged(&array.name, "is too short"));
        }
        let Some(offset) = array.values_offset else { return Ok(self.values(&array.name)?[range].to_vec()) };
        array.checksum_result.get_or_init(|| self.verify_checksum(&array.name)).clone()?;
        let mut values = array.buffer(range.len())?;
        let _seek_guard = self.zip.lock();
        let mut file = &self.file.file;
        file.seek(SeekFrom::Start(offset + (range.start * size_of::<T>()) as u64))
            .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut values)))
            .map_err(|error| unreadable(&array.name, error))?;
        Ok(values)
    }
}

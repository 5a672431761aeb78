//! Checks the sizes that an Arrow file claims, since polars allocates them before it reads.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{MessageHeaderRef, MessageRef, RecordBatchRef};

use super::bad;
use crate::util::capacity;
use crate::util::error::{Error, Result};

/// The length of the footer, and the closing signature.
const TAIL_BYTES: u64 = 10;
/// Stands before a message's length, except in the oldest files.
const CONTINUATION: [u8; 4] = [0xff; 4];

pub fn check_file(file: File) -> Result<()> {
    let mut claims = Claims::new(file)?;
    let footer_bytes = u32::from_le_bytes(claims.bytes_at(claims.size.saturating_sub(TAIL_BYTES))?);
    claims.end_of(TAIL_BYTES, footer_bytes.into())?;
    let footer = polars_arrow::io::ipc::read::read_file_metadata(&mut claims.file)?;
    for block in footer.blocks.iter().chain(footer.dictionaries.iter().flatten()) {
        claims.end_of(
            claims.end_of(block.offset as u64, block.meta_data_length as u64)?,
            block.body_length as u64,
        )?;
        claims.add_message(block.offset as u64)?;
    }
    claims.check()
}

pub fn check_stream(file: File) -> Result<()> {
    let (mut claims, mut next) = (Claims::new(file)?, Some(0));
    while let Some(start) = next.filter(|&start| start < claims.size) {
        next = claims.add_message(start)?;
    }
    claims.check()
}

fn damaged(reason: impl std::fmt::Display) -> Error {
    bad(format!("it is cut short or damaged: {reason}"))
}

struct Claims {
    file: BufReader<File>,
    size: u64,
    rows: usize,
    unpacked_bytes: f64,
}

impl Claims {
    fn new(file: File) -> Result<Self> {
        Ok(Self {
            size: file.metadata()?.len(),
            file: BufReader::with_capacity(64, file),
            rows: 0,
            unpacked_bytes: 0.0,
        })
    }

    fn bytes_at<const N: usize>(&mut self, start: u64) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.file
            .seek(SeekFrom::Start(start))
            .and_then(|_| self.file.read_exact(&mut bytes))
            .map_err(damaged)?;
        Ok(bytes)
    }

    fn end_of(&self, start: u64, length: u64) -> Result<u64> {
        let end = start.checked_add(length).filter(|&end| end <= self.size);
        end.ok_or_else(|| damaged(format!("a part of {length} bytes lies beyond its end")))
    }

    /// Returns where the next one starts, unless this marks the end.
    fn add_message(&mut self, start: u64) -> Result<Option<u64>> {
        let start = if self.bytes_at(start)? == CONTINUATION { start + 4 } else { start };
        let length = u32::from_le_bytes(self.bytes_at(start)?);
        if length == 0 {
            return Ok(None);
        }
        let (body_start, mut bytes) = (self.end_of(start + 4, length.into())?, vec![0; length as usize]);
        self.file.read_exact(&mut bytes)?;
        let message = MessageRef::read_as_root(&bytes).map_err(damaged)?;
        match message.header().map_err(damaged)? {
            Some(MessageHeaderRef::RecordBatch(batch)) => {
                self.rows = self.rows.saturating_add(batch.length().map_err(damaged)? as usize);
                self.add_batch(batch, body_start)?;
            }
            Some(MessageHeaderRef::DictionaryBatch(dictionary)) => dictionary
                .data()
                .map_err(damaged)?
                .into_iter()
                .try_for_each(|batch| self.add_batch(batch, body_start))?,
            _ => {}
        }
        self.end_of(body_start, message.body_length().map_err(damaged)? as u64).map(Some)
    }

    fn add_batch(&mut self, batch: RecordBatchRef<'_>, body_start: u64) -> Result<()> {
        let (is_packed, mut bytes) = (batch.compression().map_err(damaged)?.is_some(), 0.0);
        for buffer in batch.buffers().map_err(damaged)?.into_iter().flatten() {
            let (start, length) = (self.end_of(body_start, buffer.offset() as u64)?, buffer.length() as u64);
            self.end_of(start, length)?;
            // A packed buffer begins with its unpacked length, or with -1 if packing did not pay.
            let unpacked =
                if is_packed && length >= 8 { i64::from_le_bytes(self.bytes_at(start)?) } else { -1 };
            bytes += (unpacked as f64).max(length as f64);
        }
        // A column of nulls has no buffer, and yet takes memory.
        let values: f64 = batch
            .nodes()
            .map_err(damaged)?
            .into_iter()
            .flatten()
            .map(|node| node.length() as u64 as f64)
            .sum();
        self.unpacked_bytes += f64::max(bytes, values);
        Ok(())
    }

    fn check(&self) -> Result<()> {
        capacity::check_shape(self.rows, 1)?;
        capacity::check(self.unpacked_bytes, || "unpacking it".into())
    }
}

//! Keeps GPU copies of the points' positions or colours, so that each array is uploaded only once.

use std::ops::Range;
use std::sync::Arc;

use super::wgpu_helpers;

/// The next epoch of a playback is uploaded in this many chunks, one in each UI frame, so that no frame takes long.
const PREFETCH_CHUNKS: usize = 5;

/// The GPU buffers of the arrays that are in use. An array has 4 or 8 bytes for each point, and is recognised by the
/// address of its `Arc`.
pub struct UploadCache<T> {
    usage: wgpu::BufferUsages,
    bytes_of: fn(&T) -> &[u8],
    /// The order of the points in the buffers. `None` keeps the order of the arrays.
    order: Option<Arc<[u32]>>,
    uploads: Vec<Upload<T>>,
}

struct Upload<T> {
    source: Arc<T>,
    buffer: wgpu::Buffer,
    bytes_written: usize,
}

impl<T> UploadCache<T> {
    pub fn new(usage: wgpu::BufferUsages, order: Option<Arc<[u32]>>, bytes_of: fn(&T) -> &[u8]) -> Self {
        Self { usage: usage | wgpu::BufferUsages::COPY_DST, bytes_of, order, uploads: Vec::new() }
    }

    /// Returns the buffers of the `needed` arrays, written in full. Also uploads one more chunk of `upcoming`, and
    /// evicts all other arrays.
    pub fn upload<const N: usize>(
        &mut self,
        needed: [&Arc<T>; N],
        upcoming: Option<&Arc<T>>,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) -> [wgpu::Buffer; N] {
        let is_in_use = |upload: &Upload<T>| {
            needed.iter().chain(&upcoming).any(|source| Arc::ptr_eq(source, &upload.source))
        };
        let evicted = self.uploads.extract_if(.., |upload| !is_in_use(upload));
        let mut spare_buffers: Vec<_> = evicted.map(|upload| upload.buffer).collect();
        let buffers = needed.map(|source| {
            let index = self.find_or_insert(source, &mut spare_buffers, device);
            self.write_next_chunk(index, 1, queue);
            self.uploads[index].buffer.clone()
        });
        if let Some(source) = upcoming {
            let index = self.find_or_insert(source, &mut spare_buffers, device);
            self.write_next_chunk(index, PREFETCH_CHUNKS, queue);
        }
        buffers
    }

    /// The index of the upload of `source`. A new upload reuses a spare buffer if that has the right size.
    fn find_or_insert(
        &mut self,
        source: &Arc<T>,
        spare_buffers: &mut Vec<wgpu::Buffer>,
        device: &wgpu::Device,
    ) -> usize {
        if let Some(index) = self.uploads.iter().position(|upload| Arc::ptr_eq(&upload.source, source)) {
            return index;
        }
        let size = (self.bytes_of)(source).len() as u64;
        let spare = spare_buffers.pop().filter(|spare| spare.size() == size);
        let buffer = spare.unwrap_or_else(|| wgpu_helpers::buffer(device, size, self.usage));
        self.uploads.push(Upload { source: source.clone(), buffer, bytes_written: 0 });
        self.uploads.len() - 1
    }

    /// Writes the next of `chunk_count` equal chunks of an upload, unless the upload is complete.
    fn write_next_chunk(&mut self, index: usize, chunk_count: usize, queue: &wgpu::Queue) {
        let upload = &mut self.uploads[index];
        let bytes = (self.bytes_of)(&upload.source);
        // A multiple of 8 bytes holds whole points.
        let chunk_size = bytes.len().div_ceil(chunk_count).next_multiple_of(8);
        let start = upload.bytes_written;
        let end = bytes.len().min(start + chunk_size);
        if start == end {
            return;
        }
        let reordered = self.order.as_ref().map(|order| match bytes.len() / order.len() {
            4 => gather::<4>(bytes, order, start..end),
            _ => gather::<8>(bytes, order, start..end),
        });
        queue.write_buffer(&upload.buffer, start as u64, reordered.as_deref().unwrap_or(&bytes[start..end]));
        upload.bytes_written = end;
    }
}

/// The bytes in `range` of the array that results from putting the points of `bytes` in `order`.
fn gather<const POINT_BYTES: usize>(bytes: &[u8], order: &[u32], range: Range<usize>) -> Vec<u8> {
    let (points, _) = bytes.as_chunks::<POINT_BYTES>();
    order[range.start / POINT_BYTES..range.end / POINT_BYTES]
        .iter()
        .map(|&point| points[point as usize])
        .collect::<Vec<_>>()
        .into_flattened()
}

//! Buffers that are written only when their data changes.

use std::sync::Arc;

/// The next frame of a playback is written over this many frames of the window, so that none is long.
const AHEAD_STEPS: usize = 5;

pub struct Uploads<T> {
    usage: wgpu::BufferUsages,
    bytes_of: fn(&T) -> &[u8],
    /// The order in which the points are written, if not their own.
    order: Option<Arc<[u32]>>,
    slots: Vec<Slot<T>>,
}

struct Slot<T> {
    source: Arc<T>,
    buffer: wgpu::Buffer,
    written: usize,
}

impl<T> Uploads<T> {
    pub fn new(usage: wgpu::BufferUsages, order: Option<Arc<[u32]>>, bytes_of: fn(&T) -> &[u8]) -> Self {
        Self { usage: usage | wgpu::BufferUsages::COPY_DST, bytes_of, order, slots: Vec::new() }
    }

    /// The buffers of `needed`. Also gets on with `upcoming`, and lets go of everything else.
    pub fn get<const N: usize>(
        &mut self,
        needed: [&Arc<T>; N],
        upcoming: Option<&Arc<T>>,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) -> [wgpu::Buffer; N] {
        let is_wanted =
            |slot: &Slot<T>| needed.iter().chain(&upcoming).any(|source| Arc::ptr_eq(source, &slot.source));
        let mut spares: Vec<_> =
            self.slots.extract_if(.., |slot| !is_wanted(slot)).map(|slot| slot.buffer).collect();
        let mut write = |source: &Arc<T>, steps: usize| {
            let bytes = (self.bytes_of)(source);
            let place =
                self.slots.iter().position(|slot| Arc::ptr_eq(&slot.source, source)).unwrap_or_else(|| {
                    let (size, usage) = (bytes.len() as u64, self.usage);
                    let buffer = spares.pop().filter(|spare| spare.size() == size).unwrap_or_else(|| {
                        device.create_buffer(&wgpu::BufferDescriptor {
                            label: None,
                            size,
                            usage,
                            mapped_at_creation: false,
                        })
                    });
                    self.slots.push(Slot { source: source.clone(), buffer, written: 0 });
                    self.slots.len() - 1
                });
            let slot = &mut self.slots[place];
            let end = bytes.len().min(slot.written + bytes.len().div_ceil(steps).next_multiple_of(8));
            if slot.written < end {
                let stretch = slot.written..end;
                let ordered = self.order.as_ref().map(|order| match bytes.len() / order.len() {
                    4 => gathered::<4>(bytes, order, &stretch),
                    _ => gathered::<8>(bytes, order, &stretch),
                });
                queue.write_buffer(
                    &slot.buffer,
                    slot.written as u64,
                    ordered.as_deref().unwrap_or(&bytes[stretch]),
                );
                slot.written = end;
            }
            slot.buffer.clone()
        };
        let buffers = needed.map(|source| write(source, 1));
        if let Some(source) = upcoming {
            write(source, AHEAD_STEPS);
        }
        buffers
    }
}

/// A stretch of what `bytes`, with `SIZE` a point, would be in `order`.
fn gathered<const SIZE: usize>(bytes: &[u8], order: &[u32], stretch: &std::ops::Range<usize>) -> Vec<u8> {
    let points = bytes.as_chunks::<SIZE>().0;
    order[stretch.start / SIZE..stretch.end / SIZE]
        .iter()
        .map(|&point| points[point as usize])
        .collect::<Vec<_>>()
        .into_flattened()
}

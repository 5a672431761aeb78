//! Keeps the textures of the thumbnails that were shown most recently, within a fixed budget of memory.
//!
//! The cache is a plugin of egui's context, where every widget can reach it, and which calls it at the end of a frame.

use std::sync::{Arc, Weak};

use egui::{ColorImage, TextureFilter, TextureHandle, TextureOptions, Ui};
use lru::LruCache;

use super::loader::{Decoded, Loader, Request, ThumbnailKey};
use super::{RowPictures, Thumbnail};
use crate::table::Table;

const BUDGET_BYTES: usize = if cfg!(test) { 4 << 20 } else { 128 << 20 };
/// However few pixels a texture has, it counts as this much. That also limits the number of textures.
const MIN_ENTRY_BYTES: usize = 16 << 10;
/// The longer sides, in pixels, that thumbnails are made with. Textures have no mipmaps, so one size would not do.
const SIDES: [u32; 8] = [48, 64, 96, 128, 192, 256, 384, 512];
/// One frame makes textures of about this many bytes at most, so that it stays short.
const UPLOAD_BYTES_PER_FRAME: usize = 640 << 10;
/// A picture of up to this many pixels a side is enlarged to squares. A blur would hide what the data holds.
const MAX_BLOCKY_SIDE: usize = 40;

pub struct ThumbnailCache {
    /// Each table that has been asked about, with its pictures if it has any.
    tables: Vec<(Weak<Table>, Option<RowPictures>)>,
    tables_seen: u64,
    entries: LruCache<ThumbnailKey, Entry>,
    bytes: usize,
    /// The thumbnails that this frame has asked for in vain.
    lacking: Vec<Request>,
    loader: Loader,
    frame: u64,
    #[cfg(any(test, feature = "bench"))]
    is_loading: bool,
}

struct Entry {
    /// The texture, or the reason why the row has no picture.
    texture: Result<TextureHandle, Arc<str>>,
    bytes: usize,
    last_frame: u64,
}

impl Default for ThumbnailCache {
    fn default() -> Self {
        Self {
            tables: Vec::new(),
            tables_seen: 0,
            entries: LruCache::unbounded(),
            bytes: 0,
            lacking: Vec::new(),
            loader: Loader::default(),
            frame: 0,
            #[cfg(any(test, feature = "bench"))]
            is_loading: false,
        }
    }
}

impl ThumbnailCache {
    pub(super) fn pictures_of(&mut self, table: &Arc<Table>) -> Option<RowPictures> {
        if let Some((_, pictures)) =
            self.tables.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(table))
        {
            return pictures.clone();
        }
        self.tables_seen += 1;
        let pictures = RowPictures::find(table, self.tables_seen);
        self.tables.push((Arc::downgrade(table), pictures.clone()));
        pictures
    }

    /// The row's thumbnail with a side of at least `pixels`. While that loads, one of another size stands in for it.
    pub(super) fn request(&mut self, pictures: &RowPictures, row: usize, pixels: f32) -> Thumbnail {
        let key_for = |side| ThumbnailKey { table_number: pictures.table_number, row, side };
        let side = SIDES.into_iter().find(|&side| side as f32 >= pixels).unwrap_or(SIDES[SIDES.len() - 1]);
        self.get(key_for(side)).unwrap_or_else(|| {
            self.lacking.push(Request { key: key_for(side), pictures: pictures.clone() });
            SIDES.into_iter().rev().find_map(|side| self.get(key_for(side))).unwrap_or(Thumbnail::Loading)
        })
    }

    fn get(&mut self, key: ThumbnailKey) -> Option<Thumbnail> {
        let entry = self.entries.get_mut(&key)?;
        entry.last_frame = self.frame;
        Some(match &entry.texture {
            Ok(texture) => Thumbnail::Ready(texture.into()),
            Err(reason) => Thumbnail::Failed(reason.clone()),
        })
    }

    /// Returns the bytes that the new entry counts as.
    fn insert(&mut self, egui: &egui::Context, key: ThumbnailKey, decoded: Decoded) -> usize {
        let texture = decoded.map(|image| upload(egui, image)).map_err(Arc::from);
        let bytes = texture.as_ref().map_or(0, TextureHandle::byte_size).max(MIN_ENTRY_BYTES);
        let replaced = self.entries.put(key, Entry { texture, bytes, last_frame: self.frame });
        self.bytes = self.bytes + bytes - replaced.map_or(0, |entry| entry.bytes);
        bytes
    }

    /// Drops the oldest thumbnails. Those on screen stay, or they would be loaded again without end.
    fn shrink_to_budget(&mut self) {
        while self.bytes > BUDGET_BYTES
            && self.entries.peek_lru().is_some_and(|(_, entry)| entry.last_frame < self.frame)
            && let Some((_, entry)) = self.entries.pop_lru()
        {
            self.bytes -= entry.bytes;
        }
    }

    /// Whether the last frame lacked a thumbnail.
    #[cfg(any(test, feature = "bench"))]
    pub fn is_loading(&self) -> bool {
        self.is_loading
    }

    /// How many thumbnails are held, and whether they are within the budget.
    #[cfg(test)]
    pub fn usage(&self) -> (usize, bool) {
        (self.entries.len(), self.entries.iter().map(|(_, entry)| entry.bytes).sum::<usize>() <= BUDGET_BYTES)
    }
}

impl egui::Plugin for ThumbnailCache {
    fn debug_name(&self) -> &'static str {
        "thumbnails"
    }

    fn on_end_pass(&mut self, ui: &mut Ui) {
        let egui = ui.ctx();
        let mut lacking = std::mem::take(&mut self.lacking);
        #[cfg(any(test, feature = "bench"))]
        {
            self.is_loading = !lacking.is_empty();
        }
        // A tooltip's picture, which is the largest, is the one that the user is waiting for.
        lacking.sort_by_key(|request| std::cmp::Reverse(request.key.side));
        let mut uploaded = 0;
        lacking.retain(|request| {
            if uploaded < UPLOAD_BYTES_PER_FRAME
                && let Some(decoded) = self.loader.take(request.key)
            {
                uploaded += self.insert(egui, request.key, decoded);
            }
            !self.entries.contains(&request.key)
        });
        if uploaded > 0 {
            egui.request_repaint();
        }
        self.loader.load_only(lacking, egui);
        self.shrink_to_budget();
        // A closed table's values are freed. Its textures leave the cache as newer ones come.
        self.tables.retain(|(table, _)| table.strong_count() > 0);
        self.frame += 1;
    }
}

fn upload(egui: &egui::Context, image: ColorImage) -> TextureHandle {
    let is_blocky = image.width().max(image.height()) <= MAX_BLOCKY_SIDE;
    let magnification = if is_blocky { TextureFilter::Nearest } else { TextureFilter::Linear };
    egui.load_texture("thumbnail", image, TextureOptions { magnification, ..TextureOptions::LINEAR })
}

//! Decodes and shrinks pictures on background threads. Each frame replaces the queue with what that frame lacked, so
//! no time is spent on pictures that have left the screen.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, LazyLock};

use egui::ColorImage;
use parking_lot::Mutex;

use super::RowPictures;
use crate::util::error::catch_panic;

/// One core is left to the window. More than four threads would hold too many whole photographs at once.
static MAX_THREADS: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).clamp(1, 4)));

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ThumbnailKey {
    pub table_number: u64,
    pub row: usize,
    /// The most pixels that the thumbnail's longer side may have.
    pub side: u32,
}

pub(super) struct Request {
    pub key: ThumbnailKey,
    pub pictures: RowPictures,
}

/// A thumbnail's pixels, or the reason why the row has no picture.
pub(super) type Decoded = Result<ColorImage, String>;

#[derive(Default)]
pub(super) struct Loader(Arc<Mutex<Queue>>);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Request>,
    decoding: HashSet<ThumbnailKey>,
    finished: HashMap<ThumbnailKey, Decoded>,
    threads: usize,
}

impl Loader {
    pub fn take(&self, key: ThumbnailKey) -> Option<Decoded> {
        self.0.lock().finished.remove(&key)
    }

    /// Loads `requests` in their order, and forgets all others. Each result makes `egui` run a frame.
    pub fn load_only(&self, mut requests: Vec<Request>, egui: &egui::Context) {
        let mut queue = self.0.lock();
        let mut wanted = HashSet::new();
        requests.retain(|Request { key, .. }| {
            wanted.insert(*key) && !queue.decoding.contains(key) && !queue.finished.contains_key(key)
        });
        queue.finished.retain(|key, _| wanted.contains(key));
        queue.waiting = requests.into();
        for _ in queue.threads..MAX_THREADS.min(queue.threads + queue.waiting.len()) {
            let shared = self.0.clone();
            let egui = egui.clone();
            let thread =
                std::thread::Builder::new().name("thumbnails".into()).spawn(move || work(&shared, &egui));
            queue.threads += usize::from(thread.is_ok());
        }
    }
}

/// Decodes pictures until none is waiting.
fn work(shared: &Mutex<Queue>, egui: &egui::Context) {
    loop {
        let mut queue = shared.lock();
        let Some(request) = queue.waiting.pop_front() else {
            queue.threads -= 1;
            return;
        };
        queue.decoding.insert(request.key);
        drop(queue);
        let decoded = catch_panic(|| Ok(decode(&request))).unwrap_or_else(|error| Err(error.to_string()));
        let mut queue = shared.lock();
        queue.decoding.remove(&request.key);
        queue.finished.insert(request.key, decoded);
        drop(queue);
        egui.request_repaint();
    }
}

fn decode(Request { key, pictures }: &Request) -> Decoded {
    let mut picture = pictures.decode(key.row)?;
    if picture.width().max(picture.height()) > key.side {
        picture = picture.thumbnail(key.side, key.side);
    }
    let pixels = picture.into_rgb8();
    Ok(ColorImage::from_rgb([pixels.width() as usize, pixels.height() as usize], &pixels))
}

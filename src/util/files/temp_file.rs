//! Temporary files that are still being written. They are removed when dropped, and also on Ctrl-C.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::permissions;

/// The path of every `TempFile` that exists. Holding the lock also makes the signal handler wait.
static TEMP_PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// An open temporary file, named `.umapscope-*.part`.
pub struct TempFile {
    pub file: File,
    pub path: PathBuf,
}

impl TempFile {
    /// Creates an empty file in `folder`. Unless it `is_private`, it gets the permissions of any new file.
    pub fn new_in(folder: &Path, is_private: bool) -> std::io::Result<Self> {
        let mut paths = TEMP_PATHS.lock();
        let (file, mut name) = tempfile::Builder::new()
            .prefix(".umapscope-")
            .suffix(".part")
            .make_in(folder, |name| permissions::create(name, is_private))?
            .into_parts();
        name.disable_cleanup(true);
        paths.push(name.to_path_buf());
        Ok(Self { file, path: name.to_path_buf() })
    }

    /// Moves the file to `target`. Unlike tempfile's `persist`, this works on Windows even if `target` is
    /// open, as the file of an open project is.
    pub fn rename(&self, target: &Path) -> std::io::Result<()> {
        let _paths = TEMP_PATHS.lock();
        std::fs::rename(&self.path, target)
    }

    /// Overwrites the contents of `target`. A signal waits until that is done.
    pub fn copy_into(&self, mut target: &File) -> std::io::Result<()> {
        let _paths = TEMP_PATHS.lock();
        let old_length = target.metadata()?.len();
        let new_length = self.file.metadata()?.len();
        let mut copy = |start: u64, end: u64| {
            (&self.file).seek(SeekFrom::Start(start))?;
            target.seek(SeekFrom::Start(start))?;
            std::io::copy(&mut (&self.file).take(end - start), &mut target)
        };
        // The part beyond the old end goes first, so that a full disk shows while the old contents are whole.
        let shared_length = old_length.min(new_length);
        if let Err(error) = copy(shared_length, new_length) {
            return target.set_len(old_length).and(Err(error));
        }
        copy(0, shared_length)?;
        target.set_len(new_length)?;
        target.sync_all()
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        let mut paths = TEMP_PATHS.lock();
        // This fails harmlessly if the file has been renamed.
        let _ = std::fs::remove_file(&self.path);
        paths.retain(|path| *path != self.path);
    }
}

/// Starts a thread that removes the temporary files on SIGHUP, SIGINT or SIGTERM. The process still dies of
/// the signal, so that a shell's loop stops. If the thread cannot be set up, a file may be left behind.
#[cfg(unix)]
pub fn remove_on_signals() {
    let _ = std::thread::Builder::new().name("signals".into()).spawn(|| {
        let fatal =
            [libc::SIGHUP, libc::SIGINT, libc::SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
        let Ok(mut signals) = signal_hook::iterator::Signals::new(fatal) else { return };
        for signal in signals.forever() {
            let paths = TEMP_PATHS.lock();
            for path in paths.iter() {
                let _ = std::fs::remove_file(path);
            }
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

/// Whether the process ignores `signal`, as it does under `nohup` or in a script's background job.
#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
pub fn remove_on_signals() {}

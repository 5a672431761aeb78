//! Works out who may read a file, and restricts new files to match. Only Unix is covered: on Windows a new
//! file takes the permissions of its folder.

use std::fs::File;
use std::path::Path;

/// The set of users who may read a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(not(unix), expect(dead_code))]
pub enum Readers {
    #[default]
    Everyone,
    /// The owner, and the members of the group with this id.
    Group(u32),
    Owner,
}

impl Readers {
    /// The people who are in both sets.
    pub fn intersection(self, other: Self) -> Self {
        match (self, other) {
            (Self::Everyone, fewer) | (fewer, Self::Everyone) => fewer,
            _ if self == other => self,
            _ => Self::Owner,
        }
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::{Metadata, Permissions};
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    use super::*;

    const GROUP_READS: u32 = 0o040;
    const OTHERS_READ: u32 = 0o004;
    const GROUP_BITS: u32 = 0o070;
    const OTHER_BITS: u32 = 0o007;

    /// Whether a file has an access control list. Its group bits are then only an upper bound.
    #[cfg(target_os = "linux")]
    fn has_acl(path: &Path) -> bool {
        rustix::fs::getxattr(path, "system.posix_acl_access", &mut [0u8; 0][..]).is_ok()
    }

    #[cfg(not(target_os = "linux"))]
    fn has_acl(_: &Path) -> bool {
        false
    }

    impl Readers {
        /// Who may read `path`. A pipe or a missing file counts as readable by everyone.
        pub fn of(path: &Path) -> Self {
            let Some(metadata) =
                path.metadata().ok().filter(|metadata| metadata.is_file() || metadata.is_dir())
            else {
                return Self::Everyone;
            };
            match metadata.mode() & (GROUP_READS | OTHERS_READ) {
                bits if bits == GROUP_READS | OTHERS_READ => Self::Everyone,
                GROUP_READS if !has_acl(path) => Self::Group(metadata.gid()),
                _ => Self::Owner,
            }
        }
    }

    /// Creates a file that must not exist yet. Unless it `is_private`, it gets the permissions of any new file.
    pub fn create(path: &Path, is_private: bool) -> std::io::Result<File> {
        let mode = if is_private { 0o600 } else { 0o666 };
        File::options().read(true).write(true).create_new(true).mode(mode).open(path)
    }

    /// Whether renaming `new` over `old` would lose the old file's hard links, group or access control list.
    /// This first tries to give `new` the old file's group and owner.
    pub fn must_overwrite_in_place(old: &Metadata, old_path: &Path, new: &File) -> bool {
        let is_same_group = || new.metadata().is_ok_and(|new| new.gid() == old.gid());
        let has_group = fchown(new, Some(old.uid()), Some(old.gid())).is_ok()
            || fchown(new, None, Some(old.gid())).is_ok()
            || is_same_group();
        old.nlink() > 1 || has_acl(old_path) || !has_group
    }

    /// Moves a new file to the group of its source, so that the same people can read both.
    pub fn join_group(file: &File, readers: Readers) {
        if let Readers::Group(group) = readers {
            // If this fails, `restrict` denies access to the group that the file has instead.
            let _ = fchown(file, None, Some(group));
        }
    }

    /// Gives `file` the permissions of `template`, less those that would let anyone but `readers` in.
    pub fn restrict(file: &File, path: &Path, template: &Metadata, readers: Readers) -> std::io::Result<()> {
        let current = file.metadata()?;
        let withheld_bits = match readers {
            Readers::Everyone => 0,
            Readers::Group(group) if group == current.gid() && !has_acl(path) => OTHER_BITS,
            Readers::Group(_) | Readers::Owner => GROUP_BITS | OTHER_BITS,
        };
        let mode = template.mode() & 0o777 & !withheld_bits;
        // A file system without permissions, such as FAT, refuses any change.
        if current.mode() & 0o777 == mode {
            Ok(())
        } else {
            file.set_permissions(Permissions::from_mode(mode))
        }
    }

    /// Who may read the file `new` that replaces `old`. The rights of the old file's group must not pass to
    /// another group.
    pub fn readers_of_replacement(old: &Metadata, old_path: &Path, new: &File) -> std::io::Result<Readers> {
        let has_same_group = new.metadata()?.gid() == old.gid() && !has_acl(old_path);
        Ok(if has_same_group || Readers::of(old_path) == Readers::Everyone {
            Readers::Everyone
        } else {
            Readers::Owner
        })
    }

    /// Creates `folder` if need be, and lets only its owner in.
    #[cfg(feature = "gui")]
    pub fn create_private_folder(folder: &Path) -> std::io::Result<()> {
        std::fs::create_dir_all(folder)?;
        std::fs::set_permissions(folder, Permissions::from_mode(0o700))
    }
}

#[cfg(unix)]
pub use self::unix::*;

#[cfg(not(unix))]
mod elsewhere {
    use std::fs::Metadata;

    use super::*;

    impl Readers {
        pub fn of(_: &Path) -> Self {
            Self::Everyone
        }
    }

    pub fn create(path: &Path, _: bool) -> std::io::Result<File> {
        File::create_new(path)
    }

    pub fn must_overwrite_in_place(_: &Metadata, _: &Path, _: &File) -> bool {
        false
    }

    pub fn join_group(_: &File, _: Readers) {}

    pub fn restrict(_: &File, _: &Path, _: &Metadata, _: Readers) -> std::io::Result<()> {
        Ok(())
    }

    pub fn readers_of_replacement(_: &Metadata, _: &Path, _: &File) -> std::io::Result<Readers> {
        Ok(Readers::Everyone)
    }

    pub fn create_private_folder(folder: &Path) -> std::io::Result<()> {
        std::fs::create_dir_all(folder)
    }
}

#[cfg(not(unix))]
pub use self::elsewhere::*;

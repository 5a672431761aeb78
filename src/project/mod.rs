//! What a user has made, and the files that keep it.

mod settings;

pub use self::settings::Settings;

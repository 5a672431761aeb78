//! What a user has made, and the files that keep it.

mod file;
mod history;
mod labels;
mod model;
#[cfg(feature = "gui")]
mod preferences;
#[cfg(feature = "gui")]
mod recovery;
mod settings;
#[cfg(test)]
mod tests;
mod work;

pub use self::file::{EXTENSION, Project, is_project, settings_in};
pub use self::history::History;
pub use self::labels::{LabelColumn, MAX_LABELS};
pub use self::model::{Model, NETWORK_EXTENSION, Placed, check_network_name};
#[cfg(feature = "gui")]
pub use self::preferences::{Preferences, Theme, state_folder};
#[cfg(feature = "gui")]
pub use self::recovery::{Autosave, Orphan};
pub use self::settings::Settings;
pub use self::work::{Added, Level, Map, Origin, Pin, Setup, View, Work};

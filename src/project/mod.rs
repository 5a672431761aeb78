//! What a user has made, and the files that keep it.

mod carry_over;
mod file;
mod history;
mod labels;
mod map;
mod model;
mod network_file;
mod output_kind;
mod placed;
#[cfg(feature = "gui")]
mod preferences;
#[cfg(feature = "gui")]
mod recovery;
mod settings;
mod setup;
#[cfg(test)]
mod tests;
mod work;

pub use self::file::{EXTENSION, Project, Saved, is_project, settings_in, user_work_in};
pub use self::history::History;
pub use self::labels::{LabelColumn, MAX_LABELS};
pub use self::map::{Map, Origin};
pub use self::model::Model;
pub use self::network_file::NETWORK_EXTENSION;
pub use self::output_kind::OutputKind;
pub use self::placed::Placed;
#[cfg(feature = "gui")]
pub use self::preferences::{Preferences, Theme, state_folder};
#[cfg(feature = "gui")]
pub use self::recovery::{Autosave, Orphan, Recovered};
pub use self::settings::Settings;
pub use self::setup::Setup;
pub use self::work::{Added, Level, Pin, View, Work};

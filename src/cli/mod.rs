//! The command line. Progress and warnings go to stderr.

mod args;
mod devices;
mod embed;
mod inspect;
mod outputs;
mod plot;
mod reliability;
mod report;
mod saved;
mod terminal;
mod transform;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Arguments, Command};
use crate::util::error::{Error, Result};
use crate::util::files::remove_on_signals;

/// Exits with 0 when done, 1 on bad input or failure, and 2 on bad usage.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // Panics are caught and reported as errors; the default hook would print them a second time.
    if arguments.command.is_some() && std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| ()));
    }
    remove_on_signals();
    let result = crate::util::error::catch_panic(|| match arguments.command {
        Some(Command::Embed(embed)) => embed::run(&embed),
        Some(Command::Transform(transform)) => transform::run(&transform),
        Some(Command::Inspect(inspect)) => inspect::run(&inspect),
        Some(Command::Devices) => print(&devices::describe()),
        Some(Command::Completions { shell }) => print(&completions(shell)),
        None => window(arguments),
    });
    let Err(error) = result else { return ExitCode::SUCCESS };
    crate::util::error::print(&error);
    ExitCode::from(if matches!(error, Error::Setting(_)) { 2 } else { 1 })
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "umapscope", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

#[cfg(feature = "gui")]
fn window(arguments: Arguments) -> Result<()> {
    let settings = arguments.run.settings(None)?;
    let (means, state_folder) = (arguments.run.device.means()?, crate::project::state_folder());
    crate::app::run(crate::app::LaunchOptions {
        file: arguments.file,
        settings,
        device_options: means,
        raw_text: arguments.raw_text,
        state_folder,
    })
}

#[cfg(not(feature = "gui"))]
fn window(_: Arguments) -> Result<()> {
    Err(Error::Setting("this build has no window; see `umapscope embed --help`".into()))
}

fn print(text: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{}", text.trim_end()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(|error| Error::write("the standard output".as_ref(), error)),
    }
}

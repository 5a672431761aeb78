//! The product from outside: the public API and the binary. One test binary keeps linking short.

mod api;
mod command_line;
#[cfg(unix)]
mod faults;
#[cfg(unix)]
mod outputs;
mod quality;
mod saved_work;
mod scores;
mod shell;

//! The `umapscope` binary: the window and the command line.

fn main() -> std::process::ExitCode {
    umapscope::run_command_line()
}

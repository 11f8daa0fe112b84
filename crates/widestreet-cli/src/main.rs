//! The `widestreet` command.

fn main() -> std::process::ExitCode {
    widestreet_cli::run(std::env::args_os().collect()).into()
}

//! `widestreet completions`.

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;

use crate::console;

const EXAMPLES: &str = "\
Examples:
  source <(widestreet completions bash)     # in ~/.bashrc
  widestreet completions zsh > ~/.zfunc/_widestreet
  widestreet completions fish > ~/.config/fish/completions/widestreet.fish";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: Command) -> Result<()> {
        // The generator panics if it can't write, as when the reader of a pipe has left.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "widestreet", &mut script);
        console::print(|output| output.write_all(&script))
    }
}

//! `topogen completions`

use crate::cli::output::Outcome;
use crate::source;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(topogen completions bash)")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    /// `topogen` is the definition of the whole command line.
    pub fn run(self, mut topogen: clap::Command) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut topogen, "topogen", &mut script);

        Outcome::document(source::decode_lossy(&script))
    }
}

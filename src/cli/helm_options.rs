//! The options of every command that runs Helm.

use std::path::{Path, PathBuf};

use super::progress::Bar;
use crate::k8s::duration::GoDuration;
use crate::release::helm::HelmCli;

#[derive(clap::Args)]
#[command(next_help_heading = "Helm")]
pub struct HelmOptions {
    /// The Helm program
    #[arg(long, value_name = "PATH", default_value = "helm")]
    helm: PathBuf,
    /// The time limit for one render
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration)]
    timeout: GoDuration,
    /// Renders at a time [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    jobs: Option<u8>,
}

fn duration(text: &str) -> Result<GoDuration, String> {
    GoDuration::try_from(text.to_owned())
}

impl HelmOptions {
    /// Applies `--jobs` to the whole run, and gives the Helm to run at `root`.
    pub fn start(&self, root: &Path) -> HelmCli {
        if let Some(jobs) = self.jobs {
            // This fails only where work has begun, and then the default stands.
            _ = rayon::ThreadPoolBuilder::new().num_threads(jobs.into()).build_global();
        }
        HelmCli::new(&self.helm, self.timeout, root, Box::new(Bar::new()))
    }
}

//! The options of every command that runs Helm or kustomize.

use std::path::PathBuf;

use super::progress::Bar;
use crate::k8s::duration::GoDuration;
use crate::release::{Network, Renderer, RendererOptions, Reuse};

#[derive(clap::Args)]
#[command(next_help_heading = "Rendering")]
pub struct RenderOptions {
    /// The Helm program
    #[arg(long, value_name = "PATH", default_value = "helm")]
    helm: PathBuf,
    /// The kustomize program
    #[arg(long, value_name = "PATH", default_value = "kustomize")]
    kustomize: PathBuf,
    /// Make no connection: what is not at hand is unchecked
    #[arg(long)]
    offline: bool,
    /// Render afresh, whatever the cache holds
    #[arg(long)]
    no_cache: bool,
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

impl RenderOptions {
    /// Applies `--jobs` to the whole run, and gives the programs to render with.
    pub fn start(&self) -> Renderer {
        if let Some(jobs) = self.jobs {
            // This fails only where work has begun, and then the default stands.
            _ = rayon::ThreadPoolBuilder::new().num_threads(jobs.into()).build_global();
        }

        let options = RendererOptions {
            helm: self.helm.clone(),
            kustomize: self.kustomize.clone(),
            timeout: self.timeout,
            network: if self.offline { Network::Offline } else { Network::Online },
            reuse: if self.no_cache { Reuse::Afresh } else { Reuse::Cached },
        };
        Renderer::new(options, Box::new(Bar::new()))
    }
}

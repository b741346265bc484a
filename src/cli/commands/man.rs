//! Completions and the manual page, both made from the command line's own definition.

use clap::CommandFactory;

use crate::cli::Cli;
use crate::cli::output::Outcome;
use crate::diagnostic::{Result, invalid};

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(topogen completions bash)")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "topogen", &mut script);
        Ok(Outcome::document(String::from_utf8_lossy(&script)))
    }
}

/// Print the manual page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  topogen man > /usr/local/share/man/man1/topogen.1")]
pub struct Man {}

impl Man {
    pub fn run(self) -> Result<Outcome> {
        let page =
            page().map_err(|error| invalid(format!("can't make the manual page: {error}")))?;
        Ok(Outcome::document(String::from_utf8_lossy(&page)))
    }
}

/// One page for everything, with a section for each command.
fn page() -> std::io::Result<Vec<u8>> {
    let mut page = Vec::new();
    let root = clap_mangen::Man::new(Cli::command());
    root.render_title(&mut page)?;
    root.render_name_section(&mut page)?;
    root.render_synopsis_section(&mut page)?;
    root.render_options_section(&mut page)?;
    page.extend(examples(&Cli::command()).into_bytes());
    for command in Cli::command().get_subcommands() {
        let (man, mut text) = (
            clap_mangen::Man::new(command.clone().bin_name(format!("topogen {command}"))),
            Vec::new(),
        );
        man.render_synopsis_section(&mut text)?;
        man.render_description_section(&mut text)?;
        man.render_options_section(&mut text)?;
        let text = String::from_utf8_lossy(&text).replace(".SH ", ".SS ");
        page.extend(
            format!(
                ".SH \"TOPOGEN {}\"\n{text}{}",
                command.get_name().to_uppercase(),
                examples(command)
            )
            .into_bytes(),
        );
    }
    Ok(page)
}

fn examples(command: &clap::Command) -> String {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    format!(".PP\n.nf\n{}\n.fi\n", text.replace('\\', "\\e").replace('-', "\\-"))
}

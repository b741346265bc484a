//! `topogen man`

use std::io;

use crate::cli::output::Outcome;
use crate::diagnostic::{Result, invalid};
use crate::source;

/// Print the manual page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  topogen man > /usr/local/share/man/man1/topogen.1")]
pub struct Man {}

impl Man {
    /// `topogen` is the definition of the whole command line.
    pub fn run(self, topogen: &clap::Command) -> Result<Outcome> {
        match page(topogen) {
            Ok(page) => Ok(Outcome::document(page)),
            Err(error) => Err(invalid(format!("can't make the manual page: {error}")).into()),
        }
    }
}

/// One page for everything, with a section for each command.
fn page(topogen: &clap::Command) -> io::Result<String> {
    let mut page = introduction(topogen)?;

    for command in topogen.get_subcommands() {
        page.push_str(&section(command)?);
    }
    Ok(page)
}

fn introduction(topogen: &clap::Command) -> io::Result<String> {
    let man = clap_mangen::Man::new(topogen.clone());
    let mut roff = Vec::new();
    man.render_title(&mut roff)?;
    man.render_name_section(&mut roff)?;
    man.render_synopsis_section(&mut roff)?;
    man.render_options_section(&mut roff)?;

    Ok(source::decode_lossy(&roff) + &examples(topogen))
}

fn section(command: &clap::Command) -> io::Result<String> {
    let man = clap_mangen::Man::new(command.clone().bin_name(format!("topogen {command}")));
    let mut roff = Vec::new();
    man.render_synopsis_section(&mut roff)?;
    man.render_description_section(&mut roff)?;
    man.render_options_section(&mut roff)?;

    // What would be the sections of the command's own page are subsections here.
    let body = source::decode_lossy(&roff).replace(".SH ", ".SS ");
    let title = command.get_name().to_uppercase();
    Ok(format!(".SH \"TOPOGEN {title}\"\n{body}{}", examples(command)))
}

/// The text that follows a command's `--help`, with its lines kept as they are.
fn examples(command: &clap::Command) -> String {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let escaped = text.replace('\\', "\\e").replace('-', "\\-");
    format!(".PP\n.nf\n{escaped}\n.fi\n")
}

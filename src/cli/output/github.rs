//! GitHub Actions' workflow commands, which become annotations on a pull request.

use std::io::{self, Write};

use super::{Outcome, Section, checkout_path, checkout_prefix, text};
use crate::diagnostic::Severity;

pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let prefix = checkout_prefix();
    for finding in outcome.annotations() {
        let level =
            if finding.severity == Severity::Note { "notice" } else { finding.severity.word() };
        let mut properties = Vec::new();
        if let Some(path) = checkout_path(&prefix, &finding) {
            properties.push(format!("file={}", property(&path)));
            properties.extend(finding.span.as_ref().map(|span| format!("line={}", span.line())));
        }
        properties.push(format!("title={}", finding.rule.id()));
        writeln!(
            out,
            "::{level} {}::{}",
            properties.join(","),
            data(finding.as_paragraph().trim_end())
        )?;
    }
    let mut rest = Vec::new();
    for section in outcome
        .sections
        .iter()
        .filter(|section| !(outcome.fails && matches!(section, Section::Diffs(_))))
    {
        text::write_section(section, false, &mut rest)?;
    }
    // The runner obeys a line that starts with `::`, and `##[` anywhere.
    out.write_all(
        String::from_utf8_lossy(&rest).replace("::", ": :").replace("##[", "# #[").as_bytes(),
    )
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

//! The pieces of a finding that several formats print alike.

use crate::diagnostic::Finding;
use crate::source;

/// What a finding is about: `cluster/app: Kind/name`, as far as that is known.
pub fn subject(finding: &Finding) -> Option<String> {
    let scope = match (&finding.cluster, &finding.app) {
        (Some(cluster), Some(app)) => format!("{cluster}/{app}"),
        (Some(name), None) | (None, Some(name)) => name.clone(),
        (None, None) => return finding.workload.clone(),
    };

    match &finding.workload {
        Some(workload) => Some(format!("{scope}: {workload}")),
        None if scope.is_empty() => None,
        None => Some(scope),
    }
}

/// All that a finding says, for formats that have one field of text.
pub fn paragraph(finding: &Finding) -> String {
    let mut text = finding.full_message();

    if let Some(subject) = subject(finding) {
        text = format!("{subject}: {text}");
    }
    if let Some((span, caption)) = &finding.related {
        text.push_str(&format!("\n{caption}: {span}"));
    }
    if let Some(help) = &finding.help {
        text.push_str(&format!("\nhelp: {help}"));
    }
    text
}

/// The path of a finding's file from the top of the checkout. `<stdin>` and the like have none.
pub fn checkout_path(finding: &Finding, checkout_prefix: &str) -> Option<String> {
    let file = finding.file.as_ref()?;

    if file.starts_with('<') {
        None
    } else if file.starts_with('/') {
        Some(file.clone())
    } else {
        Some(source::join(checkout_prefix, file))
    }
}

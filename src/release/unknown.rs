//! What a [marker](crate::yaml::marker) in a release stands for.

use crate::yaml::marker::{CLOSING, HELMFILE, PLUGIN, SCRIPT, TERRAFORM};
pub use crate::yaml::marker::{first_in, named as marker};

/// The marker for an encrypted value of the object `Kind/name`. No variable has a dot in its name.
pub fn marker_of_encrypted(id: &str) -> String {
    marker(&id.replace('/', "."))
}

/// The marker for an encrypted value of the values file with this name.
pub fn marker_of_encrypted_file(name: &str) -> String {
    marker_of_encrypted(&format!(
        "file/{}",
        name.replace(|c: char| !c.is_alphanumeric() && c != '.', "-")
    ))
}

/// What each such marker starts with.
pub fn start_of_encrypted_files() -> String {
    marker_of_encrypted_file("").trim_end_matches(CLOSING).into()
}

/// Why something that depends on the marker with this name is unchecked.
pub fn reason(name: &str) -> String {
    if let Some((kind, name)) = name.split_once('.') {
        return format!(
            "it depends on a value of the {kind} `{name}` that git does not hold in the clear: \
             move that into plain values"
        );
    }

    let rest = match name {
        TERRAFORM => {
            "a value that Terraform's source leaves open: give it in a `.tfvars` file, or under `vars` in `deploy`"
        }
        HELMFILE => {
            "a secret, a variable or a command that helmfile would read: move that into plain values, or give what `helmfile template` makes under `manifests` in `deploy`"
        }
        SCRIPT => {
            "a variable or a command of its script: give the variable under `vars` in `deploy`"
        }
        PLUGIN => "a placeholder that its plugin fills in: write the value itself",
        variable => &format!(
            "`${{{variable}}}`, which git does not hold: give that under `substitute` in `deploy`"
        ),
    };
    format!("it depends on {rest}")
}

//! The manifests that `--manifests` names.

use crate::config::repository::Repository;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Findings, Result, invalid};
use crate::k8s::manifest;
use crate::source;
use crate::workload::{Contents, Reader};

/// Reads each argument: a file, a folder, or `-` for stdin. A file that can't be read goes to
/// `findings`, and the others still count. To find no manifest at all is an error.
pub fn read_manifests(
    repository: &Repository,
    arguments: &[String],
    findings: &mut Findings,
) -> Result<Contents> {
    let reader = Reader { kinds: repository.library.kinds()?, namespace: "default" };
    let mut contents = Contents::default();
    let mut faults = Findings::default();

    for argument in arguments {
        for path in source::argument::manifest_files(argument)? {
            faults.record(read_file(reader, &path, &mut contents));
        }
    }

    if contents.manifest_count == 0 && faults.is_empty() {
        let names =
            arguments.iter().map(|argument| if argument == "-" { "stdin" } else { argument });
        faults.push(invalid(format!("there are no manifests in {}", ticked(names))));
    }
    if contents.manifest_count == 0 {
        return Err(faults);
    }
    findings.extend(faults);
    contents.skip_explained_texts(|_| false);
    Ok(contents)
}

fn read_file(reader: Reader, path: &str, contents: &mut Contents) -> Result<()> {
    let file = source::argument::read(path)?;
    manifest::each(&file, |manifest| reader.add(manifest, contents))
}

//! What an import reads, and from where.

use std::sync::Arc;

use crate::diagnostic::{File, Origin, Result, invalid};
use crate::k8s::manifest::{self, Manifest};
use crate::source::{self, argument};

#[derive(Clone, Copy)]
pub enum PoolSource {
    Terraform,
    Nodes,
    Manifests,
    Eksctl,
    Deployment,
}

impl PoolSource {
    pub fn name(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::Nodes => "nodes",
            Self::Manifests => "manifests",
            Self::Eksctl => "eksctl",
            Self::Deployment => "deployment",
        }
    }
}

#[derive(Clone, Copy)]
pub enum InputLocation<'a> {
    /// A file, a folder of manifests, or `-` for stdin.
    Argument(&'a str),
    /// The name of an environment variable.
    Variable(&'a str),
}

impl InputLocation<'_> {
    pub fn terraform_json(self) -> Result<Arc<File>> {
        match self {
            Self::Argument(path) => {
                let bytes = argument::bytes(path)?;
                refuse_binary_plan(argument::name(path), &bytes)?;
                source::decode(argument::name(path), &bytes, Origin::Data)
            }
            Self::Variable(variable) => {
                let file = read_variable(variable)?;
                refuse_binary_plan(&file.path, file.text.as_bytes())?;
                Ok(file)
            }
        }
    }

    pub(super) fn manifests(self, is_wanted: fn(&Manifest) -> bool) -> Result<Vec<Manifest>> {
        let mut manifests = Vec::new();
        self.each_manifest(|manifest| manifests.extend(Some(manifest).filter(is_wanted)))?;
        Ok(manifests)
    }

    /// Hands over each manifest as it is parsed, so that a large input is never held as a whole.
    pub(super) fn each_manifest(self, mut take: impl FnMut(Manifest)) -> Result<()> {
        match self {
            Self::Argument(path) => {
                for file_path in argument::manifest_files(path)? {
                    manifest::each(&argument::read(&file_path)?, &mut take)?;
                }
                Ok(())
            }
            Self::Variable(variable) => manifest::each(&read_variable(variable)?, take),
        }
    }
}

fn read_variable(variable: &str) -> Result<Arc<File>> {
    match std::env::var(variable) {
        Ok(text) => Ok(File::new(format!("${variable}"), text, Origin::Data)),
        Err(_) => Err(invalid(format!("the environment variable `{variable}` is not set")).into()),
    }
}

/// Refuses a plan as `terraform plan -out` saves it, which is a zip archive.
fn refuse_binary_plan(name: &str, bytes: &[u8]) -> Result<()> {
    const ZIP_SIGNATURE: &str = "PK\u{3}\u{4}";

    // The start is decoded, since a shell's redirection may have re-encoded the archive as text.
    let start = source::decode_lossy(bytes.get(..16).unwrap_or(bytes));
    if !start.starts_with(ZIP_SIGNATURE) {
        return Ok(());
    }

    let finding = invalid(format!("`{name}` is a binary plan")).in_file(name);
    Err(finding.help("run `terraform show -json PLAN`, and import what that prints").into())
}

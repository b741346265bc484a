//! The Terraform root modules, each with one set of variables, and the files of eksctl.

use std::collections::BTreeSet;

use regex_lite::Regex;

use super::label;
use super::survey::Survey;
use super::trial::{entry, path_of};
use crate::diagnostic::Origin;
use crate::release::readers::Context;
use crate::source;
use crate::yaml::Node;

/// A `.tfvars` file with one of these in its name is no environment's.
const NOT_OF_AN_ENVIRONMENT: [&str; 5] = ["backend", "example", "sample", "secret", "template"];

pub struct Place {
    pub entry: Node,
    /// What its path calls it.
    pub label: Option<String>,
}

impl Place {
    pub fn is_terraform(&self) -> bool {
        self.entry.get("terraform").is_some()
    }

    /// The root module's folder, or the file.
    pub fn path(&self) -> String {
        source::normalize(path_of(&self.entry))
    }

    pub fn var_file(&self) -> Option<&str> {
        self.entry.items_at("varFiles").first()?.text()
    }
}

pub fn of_eksctl(survey: &Survey) -> Vec<Place> {
    let mut files: Vec<_> =
        survey.objects_of("eksctl.io", &["ClusterConfig"]).map(|(file, _)| file).collect();
    files.dedup();

    let place = |file| Place {
        entry: entry("eksctl", file),
        label: label::of_path(file).map(|label| label.name),
    };
    files.into_iter().map(place).collect()
}

pub fn of_terraform(context: &Context, survey: &Survey) -> Vec<Place> {
    let is_code = |file: &&String| {
        file.ends_with(".tf.json") || source::stem(file, &["tf", "tofu"]).is_some()
    };
    let folders: BTreeSet<_> =
        survey.files.iter().filter(is_code).map(|file| source::folder_of(file)).collect();

    let mut called = BTreeSet::new();
    let Ok(local_module) = Regex::new(r#"source"?\s*[=:]\s*"(\.\.?/[^"]*)""#) else {
        return Vec::new();
    };
    for path in survey.files.iter().filter(is_code) {
        let Ok(file) = context.repository.source.read(path, Origin::Data) else { continue };
        called.extend(
            local_module
                .captures_iter(&file.text)
                .map(|found| source::resolve(source::folder_of(path), &found[1])),
        );
    }

    let mut places = Vec::new();
    for folder in folders.iter().filter(|folder| {
        !called.contains(**folder) && !folder.split('/').any(|step| step == "modules")
    }) {
        let is_own = |file: &&String| {
            let nearest = folders
                .iter()
                .filter(|other| source::relative_to(other, file).is_some())
                .max_by_key(|other| other.len());
            source::name_of(file).contains(".tfvars")
                && source::stem(file, &["tfvars", "json"]).is_some()
                && nearest == Some(folder)
        };
        let is_automatic = |file: &str| {
            let name = source::name_of(file);
            source::folder_of(file) == *folder
                && (name.starts_with("terraform.tfvars") || name.contains(".auto."))
        };
        let before = places.len();

        for file in survey.files.iter().filter(is_own).filter(|file| !is_automatic(file)) {
            let inner = source::relative_to(folder, file).unwrap_or_default();
            let mut with_file = entry("terraform", folder);
            with_file.set(["varFiles"], Node::from_iter([file.as_str().into()]));

            if !NOT_OF_AN_ENVIRONMENT.iter().any(|word| inner.contains(word)) {
                places.push(Place {
                    entry: with_file,
                    label: inner
                        .rsplit('/')
                        .find_map(label::name_in)
                        .or_else(|| Some(label::of_path(folder)?.name)),
                });
            }
        }
        if places.len() == before {
            places.push(Place {
                entry: entry("terraform", folder),
                label: label::of_path(folder).map(|label| label.name),
            });
        }
    }
    places
}

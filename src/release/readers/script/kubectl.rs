//! `kubectl apply`, `create` and `patch`.

use std::collections::hash_map::Entry;

use super::Reader;
use super::command::{Arguments, Command, Input};
use super::input::Inputs;
use super::shell::names_scheduling;
use crate::config::repository::Repository;
use crate::k8s::manifest::Manifest;
use crate::release::readers::{Objects, name_of_manifests};
use crate::release::{Deployed, Deployer, Release, RenderError, unknown};
use crate::source::{self, MANIFEST_EXTENSIONS};
use crate::workload::Identity;
use crate::yaml::marker;

const WITH_VALUE: &str = "-f --filename -k --kustomize -n --namespace -p --patch --patch-file --type -l -o \
    --field-manager --timeout --request-timeout --context --kubeconfig --cluster -s --server --user --as \
    --token --username --password";

impl Reader<'_> {
    pub(super) fn add_kubectl(&mut self, command: &Command) {
        let arguments = command.arguments(WITH_VALUE);
        if arguments.is_dry_run() {
            return;
        }

        match arguments.plain[..] {
            ["patch", ref target @ ..] => self.add_patch(command, &arguments, target),
            ["apply" | "create" | "replace", ref more @ ..] => {
                // A pattern such as `-f *.yaml` is several words.
                let files = more
                    .iter()
                    .filter(|word| source::stem(word, MANIFEST_EXTENSIONS).is_some())
                    .map(|word| ("-f", *word));
                for (flag, word) in arguments.flags.iter().copied().chain(files) {
                    if matches!(flag, "-f" | "--filename" | "-k" | "--kustomize") {
                        self.add_objects(command, &arguments, flag, word);
                    }
                }
            }
            _ => {}
        }
    }

    fn add_objects(&mut self, command: &Command, arguments: &Arguments, flag: &str, word: &str) {
        if let (Some(Input::Output(earlier)), "-") = (&command.input, word) {
            let has = |wanted: &str| earlier.words.iter().any(|word| word == wanted);
            match earlier.program() {
                "helm" if has("template") => return self.add_chart(earlier),
                "kubectl"
                    if ["namespace", "ns", "secret", "configmap", "serviceaccount"]
                        .into_iter()
                        .any(has) =>
                {
                    return;
                }
                _ => {}
            }
        }

        let namespace = arguments
            .value_of(&["-n", "--namespace"])
            .filter(|name| unknown::first_in(name).is_none());
        let namespace = namespace.unwrap_or("default");
        let read = match flag {
            "-k" | "--kustomize" => Inputs::new(self.context).build(command, word),
            _ => self.objects_at(command, arguments, word),
        };

        let mut objects = match read {
            Ok(objects) => objects,
            Err(error) => {
                let mut blank = command.blank("Manifests");
                blank.files_read.extend(files_behind(self.context.repository, command, word));
                return self.releases.push(blank.failed(error));
            }
        };
        objects.objects.retain(|object| self.is_first_of_its_name(command, object, namespace));

        let name = match command.place.find(&self.context.repository.source, word) {
            Some(path) if !path.is_empty() => name_of_manifests(&path).into(),
            _ => objects.objects.first().map_or("manifests", |first| first.name()).to_owned(),
        };
        let mut blank = Deployed::of_kind(
            Deployer::Manifests,
            "Manifests",
            &name,
            namespace,
            Some(&command.span),
        );
        blank.is_only_context = !self.context.has_workload(&objects.objects);
        self.releases.extend(objects.into_releases(&blank));
    }

    /// A later workload of one name is unchecked where it differs.
    fn is_first_of_its_name(
        &mut self,
        command: &Command,
        object: &Manifest,
        namespace: &str,
    ) -> bool {
        let first = match self.applied.entry(Identity::of(object, namespace)) {
            Entry::Vacant(entry) => return entry.insert(Some(object.clone())).is_some(),
            Entry::Occupied(entry) => entry.into_mut(),
        };

        let differs = first.as_ref().is_some_and(|first| first.get("spec") != object.get("spec"));
        if differs && self.context.has_workload(std::slice::from_ref(object)) {
            let cause = format!("an earlier command applies {} with another `spec`", object.id());
            self.releases.push(command.blank("Manifests").failed(RenderError::unchecked(cause)));
        }
        false
    }

    /// A folder is read to its whole depth only with `-R`.
    fn objects_at(
        &self,
        command: &Command,
        arguments: &Arguments,
        word: &str,
    ) -> Result<Objects, RenderError> {
        let source = &self.context.repository.source;
        let inputs = Inputs::new(self.context);
        let Some(folder) = command.place.find(source, word).filter(|path| source.is_folder(path))
        else {
            return inputs.read(command, word)?.into_objects();
        };

        let is_recursive = arguments.value_of(&["-R", "--recursive"]).is_some();
        let mut objects = Objects::default();
        for path in source.files_under(&folder, MANIFEST_EXTENSIONS)? {
            if is_recursive || source::folder_of(&path) == folder {
                objects
                    .extend(inputs.read(command, &command.place.absolute(&path))?.into_objects()?);
            }
        }
        Ok(objects)
    }

    /// A patch of scheduling fields leaves unchecked each release that may have its workload.
    fn add_patch(&mut self, command: &Command, arguments: &Arguments, target: &[&str]) {
        let patch = arguments.value_of(&["-p", "--patch"]);
        let is_harmless =
            patch.is_some_and(|text| !text.starts_with(marker::OPENING) && !names_scheduling(text));
        let name = target.last().map_or("", |word| source::name_of(word));
        if is_harmless || name.is_empty() {
            return;
        }

        let error = RenderError::unchecked(format!(
            "`kubectl patch` at {} may change where `{name}` runs",
            command.span
        ));
        for release in self.releases.iter_mut() {
            let has_it = match &release.content {
                Ok(Release::Manifests(objects)) => {
                    objects.iter().any(|object| object.name() == name)
                }
                Ok(Release::Helm(chart)) => name.contains(&chart.name),
                Err(_) => false,
            };
            if has_it {
                *release = release.failed(error.clone());
            }
        }
        self.releases.push(command.blank("Patch").failed(error));
    }
}

/// The files that a command, or one that feeds it, names. They tell whether it may apply pools.
fn files_behind(repository: &Repository, command: &Command, word: &str) -> Vec<String> {
    let mut files = Vec::new();
    let mut next = Some((command, vec![word]));

    while let Some((command, mut words)) = next.take() {
        let mut earlier = words.iter().find_map(|word| command.writer_of(&repository.source, word));
        match &command.input {
            Some(Input::File(word)) => words.push(word),
            Some(Input::Text(_)) => files.push(command.span.file.path.clone()),
            Some(Input::Output(command)) => earlier = Some(command),
            None => {}
        }

        for path in words.iter().filter_map(|word| command.place.find(&repository.source, word)) {
            files.extend(
                repository.source.files_under(&path, MANIFEST_EXTENSIONS).unwrap_or_default(),
            );
        }
        next = earlier
            .map(|command| (&**command, command.words[1..].iter().map(String::as_str).collect()));
    }
    files
}

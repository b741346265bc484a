//! `helm install` and `helm upgrade`.

use super::Reader;
use super::command::{Arguments, Command, not_known, unknown_word};
use super::input::Inputs;
use crate::diagnostic::address::without_credentials;
use crate::release::{
    Assignment, ChartRef, Deployed, Deployer, HelmRelease, Release, RenderError, ValuesLayer,
    is_chart, unknown,
};
use crate::yaml;

const WITH_VALUE: &str = "-n --namespace -f --values --set --set-string --set-json --set-literal --set-file \
    --version --repo --post-renderer --post-renderer-args --timeout --kube-context --kubeconfig --history-max \
    --description --username --password -l --labels -o --output --ca-file --cert-file --key-file --keyring \
    --kube-token --kube-apiserver --kube-as-user --kube-as-group --kube-ca-file --kube-tls-server-name \
    --registry-config --repository-config --repository-cache --burst-limit --qps --name-template \
    --kube-version -a --api-versions -s --show-only";

impl Reader<'_> {
    pub(super) fn add_helm(&mut self, command: &Command) {
        let arguments = command.arguments(WITH_VALUE);

        match arguments.plain[..] {
            ["repo", "add", name, url] => _ = self.repositories.insert(name.into(), url.into()),
            ["install" | "upgrade", ..] if !arguments.is_dry_run() => self.add_chart(command),
            _ => {}
        }
    }

    /// Also for `helm template`, where kubectl applies what that prints.
    pub(super) fn add_chart(&mut self, command: &Command) {
        let arguments = command.arguments(WITH_VALUE);
        let namespace = arguments.value_of(&["-n", "--namespace"]).unwrap_or("default");

        let (name, chart) = match arguments.plain[..] {
            [_, name, chart, ..] if unknown::first_in(&format!("{name}{namespace}")).is_none() => {
                (name, chart)
            }
            _ => {
                let blank = command.blank("Release");
                return self.releases.push(blank.failed(not_known("its name or its namespace")));
            }
        };

        let is_same = |other: &Deployed| {
            other.release_name.as_deref() == Some(name) && other.namespace == namespace
        };
        if self.releases.iter().any(|other| other.deployer != Deployer::Helm && is_same(other)) {
            return;
        }

        let mut release = self.release(command, &arguments, name, chart);
        if let Ok(release) = &mut release {
            release.namespace = namespace.into();
        }
        let reuses_values = arguments.flags.iter().any(|(flag, _)| flag.ends_with("reuse-values"));
        let first = self.releases.iter().position(is_same);

        let mut blank =
            Deployed::of_kind(Deployer::Helm, "Release", name, namespace, Some(&command.span));
        match first.map(|index| (index, &self.releases[index].content)) {
            Some((index, content)) if reuses_values => {
                release = on_top_of(content, release);
                self.releases.remove(index);
                self.first_own -= usize::from(index < self.first_own);
            }
            None if reuses_values => {
                release = Err(RenderError::unchecked(
                    "it reuses the values of a release that the script does not make",
                ));
            }
            Some((_, Ok(Release::Helm(first))))
                if release.as_ref().is_ok_and(|later| later != first) =>
            {
                let cause = format!("an earlier command installs `{name}` with other values");
                return self
                    .releases
                    .push(command.blank("Release").failed(RenderError::unchecked(cause)));
            }
            Some(_) => return,
            None => {}
        }

        // A file that goes through `envsubst` or `sed` is read all the same.
        for layer in release.iter().flat_map(|release| &release.values) {
            if let ValuesLayer::Inline(values) = layer {
                blank.files_read.extend(values.span.as_ref().map(|span| span.file.path.clone()));
            }
        }

        let shown = match &release {
            Ok(release) => release.chart.to_string(),
            Err(_) => without_credentials(chart),
        };
        self.releases.push(blank.with_chart(shown, release));
    }

    fn release(
        &self,
        command: &Command,
        arguments: &Arguments,
        name: &str,
        chart: &str,
    ) -> Result<HelmRelease, RenderError> {
        if arguments.plain.len() > 3 {
            return Err(not_known("one of its arguments"));
        }

        let mut release = HelmRelease::new(name, self.chart(command, arguments, chart)?);
        release.capabilities = self.context.capabilities.clone();

        for (flag, value) in &arguments.flags {
            let (path, text) = value.split_once('=').unwrap_or((value, ""));
            if flag.starts_with("--set") && unknown::first_in(path).is_some() {
                return Err(not_known("a key that it sets"));
            }

            let assignments = match *flag {
                "-f" | "--values" => {
                    for file in value.split(',') {
                        release
                            .values
                            .push(Inputs::new(self.context).read(command, file)?.into_values()?);
                    }
                    continue;
                }
                "--set" => vec![Assignment::as_typed(value)],
                "--set-string" => vec![Assignment::of_strings(value)],
                "--set-literal" => vec![Assignment::of_literal(path, text)],
                "--set-file" => vec![Assignment::of_literal(path, &unknown_word())],
                "--set-json" => match yaml::parse_text(text) {
                    Some(node) => Assignment::of_value(path, &node),
                    None => return Err(RenderError::unchecked("its `--set-json` can't be read")),
                },
                "--post-renderer" | "-s" | "--show-only" => {
                    return Err(RenderError::unchecked(format!(
                        "it has `{flag}`, which is not followed"
                    )));
                }
                _ => continue,
            };
            let placed = assignments.into_iter().map(|one| one.at(Some(&command.span)));
            release.values.extend(placed.map(ValuesLayer::Set));
        }
        Ok(release)
    }

    fn chart(
        &self,
        command: &Command,
        arguments: &Arguments,
        word: &str,
    ) -> Result<ChartRef, RenderError> {
        let version = arguments.value_of(&["--version"]).filter(|text| !text.is_empty());
        let (alias, name) = word.split_once('/').unwrap_or_default();
        let remote = match arguments.value_of(&["--repo"]) {
            Some(url) => Some((url, word)),
            None => self.repositories.get(alias).map(|url| (url.as_str(), name)),
        };

        let source = &self.context.repository.source;
        if let Some(path) = command.place.find(source, word).filter(|path| is_chart(source, path)) {
            return Ok(ChartRef::Local(path));
        }

        let parts = [Some(word), version, remote.map(|(url, _)| url)];
        if parts.into_iter().flatten().any(|text| unknown::first_in(text).is_some()) {
            return Err(not_known("its chart or its version"));
        }

        let version = version.map(str::to_owned);
        match remote {
            Some((url, name)) => Ok(ChartRef::in_repository(url, name, version)),
            None if word.contains("://") => {
                Ok(ChartRef::Remote { name: word.into(), repo: None, version })
            }
            None => Err(RenderError::unchecked(format!(
                "its chart `{word}` is not in the repository, and no `helm repo add` before it names `{alias}`"
            ))),
        }
    }
}

/// `--reuse-values`. Helm puts every `--set` after the files, so those of the first become files.
fn on_top_of(
    first: &Result<Release, RenderError>,
    later: Result<HelmRelease, RenderError>,
) -> Result<HelmRelease, RenderError> {
    let mut later = later?;
    if let Release::Helm(first) = first.as_ref().map_err(Clone::clone)? {
        let as_file = |layer: &ValuesLayer| match layer {
            ValuesLayer::Set(assignment) => ValuesLayer::Inline(assignment.to_values()),
            other => other.clone(),
        };
        let has_files = later.values.iter().any(|layer| !matches!(layer, ValuesLayer::Set(_)));
        let earlier =
            first.values.iter().map(|layer| if has_files { as_file(layer) } else { layer.clone() });
        later.values.splice(..0, earlier);
    }
    Ok(later)
}

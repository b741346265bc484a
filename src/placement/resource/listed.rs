//! Reads the manifests that an entry under `resources` lists.

use crate::config::library::KindSpec;
use crate::config::topology::Resource;
use crate::diagnostic::Findings;
use crate::diagnostic::{Origin, Result, invalid};
use crate::k8s::manifest::{self, Manifest, ResourceType};
use crate::placement::resolver::Resolver;
use crate::placement::{Form, PlacedApp, PlacedResource, ResourcePlacement, template_context};
use crate::yaml::Located;
use crate::yaml::Repeat;

/// A resource that is not placed yet.
pub struct ListedResource<'a> {
    pub entry: &'a Located<Resource>,
    pub form: Form,
    pub manifest: Manifest,
}

impl ListedResource<'_> {
    pub fn into_placed(
        self,
        kind: Option<Located<KindSpec>>,
        placement: ResourcePlacement,
    ) -> PlacedResource {
        let Self { entry, form, manifest } = self;
        PlacedResource { entry: entry.clone(), form, manifest, kind, placement }
    }
}

/// Each resource of the entry's `file`, or the one that the entry refers to.
pub fn read<'a>(
    resolver: &Resolver,
    app: &PlacedApp,
    entry: &'a Located<Resource>,
) -> Result<Vec<ListedResource<'a>>> {
    let usual_version = entry.kind.as_deref().and_then(manifest::usual_version);

    match (&entry.file, entry.api_version.as_deref().or(usual_version), &entry.kind, &entry.name) {
        (Some(path), None, None, None) if entry.namespace.is_none() => {
            let manifests = read_file(resolver, app, path)?;
            let whole = |manifest| ListedResource { entry, form: Form::Whole, manifest };
            Ok(manifests.into_iter().map(whole).collect())
        }
        (None, Some(api_version), Some(kind), Some(name)) => {
            let placeholders = app.placeholders(&resolver.cluster.name);
            let name = placeholders.fill(name);
            let namespace = entry.namespace.as_ref().map(|namespace| placeholders.fill(namespace));

            let resource_type = ResourceType { api_version, kind };
            let manifest = Manifest::new(resource_type, &name, namespace.as_deref());
            Ok(vec![ListedResource { entry, form: Form::Patch, manifest }])
        }
        _ => {
            let message =
                "a resource has either a `file`, or an `apiVersion`, a `kind` and a `name`";
            Err(invalid(message).into())
        }
    }
}

/// The manifests in a file, or those that a `.j2` template gives.
fn read_file(
    resolver: &Resolver,
    app: &PlacedApp,
    pattern: &Located<String>,
) -> Result<Vec<Manifest>> {
    let Resolver { repository, cluster, inventory, .. } = resolver;

    let path = app.placeholders(&cluster.name).fill(pattern);
    let Some(file) = repository.source.read_if_present(&path, Origin::Data)? else {
        let finding = invalid(format!("there is no file `{path}`")).at(pattern.span());
        return Err(finding.help("paths start at the repository's root").into());
    };

    // A template may choose to give nothing, but an empty file is an accident.
    let is_template = path.ends_with(".j2") && !file.text.trim().is_empty();
    let manifests = if is_template {
        let context = template_context(cluster, inventory, app);
        manifest::all(&repository.library.templates.render(&file, &context)?)?
    } else {
        manifest::all(&file)?
    };
    if manifests.is_empty() && !is_template {
        return Err(invalid(format!("`{path}` holds no manifest")).at(pattern.span()).into());
    }

    refuse_two_readings(&manifests)?;
    Ok(manifests)
}

/// The generated copy has one value for each key, and only scheduling may differ from the original.
fn refuse_two_readings(manifests: &[Manifest]) -> Result<()> {
    let mut faults = Findings::default();
    for manifest in manifests {
        manifest.walk(&mut |_, key, _| {
            if key.repeat == Some(Repeat::ByMergeKey) {
                let message = format!(
                    "kubectl lets the `<<` below `{key}` override it, and kustomize does not"
                );
                let help = "move the `<<` above the key to keep it, or else remove the key";
                faults.push(invalid(message).at(&key.span).help(help));
            }
            true
        });
    }
    faults.into_result(())
}

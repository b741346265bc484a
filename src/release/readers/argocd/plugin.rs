//! A source with a plugin. None is ever run, but `[plugins]` can say what one amounts to.

use regex_lite::Regex;

use super::source::AppSource;
use super::{directory, helm};
use crate::config::settings::Plugin;
use crate::diagnostic::Doubt;
use crate::release::render::kustomize::Kustomization;
use crate::release::{ChartRef, Deployed, RenderError, Wiring};
use crate::yaml::{Node, marker};

pub fn releases(app: &AppSource, blank: &Deployed) -> Result<Vec<Deployed>, RenderError> {
    let context = app.context;
    let source = &context.repository.source;
    let options = app.spec.get("plugin").cloned().unwrap_or_default();

    let name = options.text_at("name").unwrap_or_default();
    let Some(plugin) = context.repository.settings.plugins.get(name) else {
        let remedy = if name.is_empty() {
            "give what that makes under `manifests` in `deploy`".into()
        } else {
            format!("say what `{name}` amounts to, under `[plugins]` in topogen.toml")
        };
        return Err(RenderError::unchecked(format!(
            "it uses a plugin, which topogen never runs: {remedy}"
        )));
    };

    let mut objects = match (plugin, app.remote_chart()) {
        (Plugin::Helm, remote) => {
            if let Some(given) = ["env", "parameters"]
                .iter()
                .find_map(|key| options.get(key).filter(|list| !list.is_empty()))
            {
                let cause = "it gives its plugin parameters or variables, which may set any value";
                return Err(Doubt::new(cause).or_at(&given.span).into());
            }

            // Argo CD gives a plugin none of the source's `helm` options.
            let mut plain = AppSource {
                spec: app.spec.clone(),
                top: app.top.clone(),
                folder: app.folder.clone(),
                ..*app
            };
            plain.spec.remove("helm");
            let deployed =
                helm::release(&plain, remote.unwrap_or(ChartRef::Local(app.folder.clone())), blank);
            return Ok(vec![Deployed { wiring: Wiring::Unknown, ..deployed }]);
        }
        (_, Some(_)) => {
            return Err(RenderError::unchecked(
                "its source is a chart, and its plugin does not amount to `helm`",
            ));
        }
        (Plugin::Kustomize, None) => match Kustomization::read(source, &app.folder)? {
            Some(kustomization) => context.build(&kustomization)?,
            None => {
                return Err(RenderError::unchecked(format!(
                    "its plugin amounts to `kustomize`, and `{}` has no kustomization",
                    app.folder
                )));
            }
        },
        (Plugin::Directory, None) => {
            directory::read(source, &app.folder, Some(&Node::map([("recurse", Node::bare(true))])))?
        }
    };

    // Such plugins fill in `<path:kv/web#token>` or `<token>`.
    if let Ok(placeholder) = Regex::new(r"<[\w:/#.|$\{\} -]+>") {
        let marker = marker::named(marker::PLUGIN);
        for object in &mut objects.objects {
            object.0 = object
                .map_strings(&|text| placeholder.replace_all(text, marker.as_str()).into_owned());
        }
    }
    Ok(objects.into_releases(blank))
}

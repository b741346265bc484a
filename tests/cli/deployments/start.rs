//! `init` finds where a deployment starts, and a `deploy` entry that leads nowhere is refused.

use super::*;

fn without_topogen(repo: Repo) -> Repo {
    repo.sh("rm -r topology topogen.toml").ok();
    repo
}

#[test]
fn init_proposes_each_flux_cluster() {
    let repo = without_topogen(flux(json!({}), &[kustomization("inner", json!({}))]))
        .with("clusters/eu/1/flux-system/gotk-sync.yaml", "")
        .with("clusters/c/flux-system/gotk-sync.yaml", "");

    repo.run("init").ok();

    assert_eq!(repo.yaml("topology/c.yaml"), json!({"deploy": [{"flux": "clusters/c"}]}));
    assert_eq!(repo.yaml("topology/eu-1.yaml"), json!({"deploy": [{"flux": "clusters/eu/1"}]}));
}

#[test]
fn init_proposes_the_root_application_and_this_repositorys_address() {
    needs!("helm");
    let repo = without_topogen(argo_cd(&[application("web", json!({}))]))
        .with("bootstrap/root.yaml", stream(&[application("root", json!({"path": "argocd"}))]));

    repo.run("init --cluster c").ok();

    assert_eq!(repo.yaml("topology/c.yaml"), json!({"deploy": [{"argocd": "bootstrap"}]}));
    assert_lands(&repo.with("topology/c/pools.yaml", POOLS_A_TO_F), json!({"web": "a"}));
}

#[test]
fn init_takes_a_charts_values_files_for_its_clusters() {
    let repo = Repo::new()
        .with_chart(
            "root",
            "",
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\n{{ toYaml .Values }}",
        )
        .with("charts/root/values-prod.yaml", "");

    repo.run("init").ok();

    assert_eq!(
        repo.yaml("topology/prod.yaml")["deploy"],
        json!([{"argocd": "charts/root", "values": ["charts/root/values-prod.yaml"]}])
    );
}

#[test]
fn an_entry_that_leads_nowhere_is_an_error_at_its_line() {
    for (entry, words) in [
        ("{argocd: gone}", "there is no file or folder `gone`"),
        ("{argocd: topology, values: [topogen.toml]}", "are for a chart"),
        ("{flux: topogen.toml}", "is a file"),
        ("{manifests: 'gone/{app}'}", "nothing matches"),
        ("{flux: a, argocd: b}", "just one of"),
    ] {
        fleet(&format!("deploy: [{entry}]"))
            .run("verify")
            .exits(2)
            .stderr_has(words)
            .stderr_has("topology/c.yaml:3");
    }
}

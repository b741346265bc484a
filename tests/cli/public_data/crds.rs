//! Generated manifests against real CRDs: as topogen reads them, and in a real API server.

use std::collections::BTreeSet;
use std::path::Path;

use super::data_folder;
use crate::resources::kustomized;
use crate::support::control_plane::ControlPlane;
use crate::support::*;

const CRDS_PATH: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// One CRD for each kind of `manifests_of_every_kind`.
const CRD_FILES: [&str; 6] = [
    "capi-machinehealthchecks.yaml",
    "gke-computeclasses.yaml",
    "metal-serverclaims-head.yaml",
    "metal-servers-head.yaml",
    "tailscale-dnsconfigs-head.yaml",
    "tailscale-proxyclasses.yaml",
];

#[test]
fn each_release_of_the_real_dnsconfig_crd_gets_what_it_can_take() {
    let Some(folder) = data_folder("crds") else { return };
    let apps = "\
apps:
  x:
    pool: a
    resources: [{apiVersion: tailscale.com/v1alpha1, kind: DNSConfig, name: d}]";

    for (release, code, rules) in [
        ("before-17260", 1, vec!["cannot-place", "crd-field-missing"]),
        ("after-17260", 0, vec!["cannot-place"]),
        ("head", 0, vec![]),
    ] {
        let crd = folder.join(format!("tailscale-dnsconfigs-{release}.yaml"));
        let repo = Repo::of(&format!("crds: [{crd:?}]\n{POOLS}{apps}"));
        repo.json("generate").exits(code).finds(&rules);
    }
}

/// Manifests from the example fleet, and from two more clusters with what it lacks.
fn manifests_of_every_kind() -> Vec<Value> {
    let tailscale = "\
apps:
  x: {pool: [a, b], resources: [{file: proxy.yaml}, {file: dns.yaml, pool: a}]}";
    let old_health_check = "\
pools:
  old:
    provisionTime: 1h
    machineLabels: {k: v}
    healthCheck: {clusterName: c, apiVersion: v1beta1, maxUnhealthy: 40%}";
    let repo = Repo::example()
        .with("proxy.yaml", resource("tailscale.com/v1alpha1", "ProxyClass", "{}"))
        .with("dns.yaml", resource("tailscale.com/v1alpha1", "DNSConfig", "{nameserver: {}}"))
        .with("topology/c.yaml", format!("{POOLS}{tailscale}"))
        .with("topology/old.yaml", old_health_check);
    repo.replace(
        "topology/bare-metal.toml",
        "namespace = \"fleet\"",
        "namespace = \"fleet\", maxUnhealthy = 1",
    );
    repo.run("generate").ok();

    let mut manifests = kustomized(&repo);
    for file in [
        "autopilot/compute-classes",
        "bare-metal/machine-health-checks",
        "bare-metal/training/resources",
        "c/x/resources",
        "old/machine-health-checks",
    ] {
        manifests.extend(documents(&repo.read(&format!("generated/{file}.yaml"))));
    }
    manifests
}

fn install_crd(plane: &ControlPlane, path: &Path) -> Value {
    let mut crd = documents(&read_text(path)).remove(0);
    // There is no webhook to convert between versions.
    crd["spec"].as_object_mut().unwrap().remove("conversion");
    plane.create(CRDS_PATH, &crd);
    crd
}

/// Installs a CRD anew with just one version. Without conversion, only the stored version of an
/// object reads back whole.
fn store_only(plane: &ControlPlane, crd: &Value, version: &str) {
    let path = format!("{CRDS_PATH}/{}", text(&crd["metadata"]["name"]));
    plane.delete(&path);
    plane.wait_for_status(&path, 404);

    let mut crd = crd.clone();
    crd["spec"]["versions"].as_array_mut().unwrap().retain(|other| other["name"] == version);
    crd["spec"]["versions"][0]["storage"] = json!(true);
    plane.create(CRDS_PATH, &crd);
}

/// Creates a custom resource, and reads back what the API server has stored of it.
fn create_and_read(plane: &ControlPlane, crd: &Value, manifest: &Value) -> Value {
    let api_version = text(&manifest["apiVersion"]);
    let scope = if crd["spec"]["scope"] == "Namespaced" { "namespaces/fleet/" } else { "" };
    let plural = text(&crd["spec"]["names"]["plural"]);
    let path = format!("/apis/{api_version}/{scope}{plural}");

    plane.wait_for_status(&path, 200);
    plane.create(&path, manifest);
    plane.get(&format!("{path}/{}", text(&manifest["metadata"]["name"]))).body
}

/// Whether `whole` has everything that `part` has. Its maps may have more keys.
fn is_within(part: &Value, whole: &Value) -> bool {
    match part {
        Value::Object(fields) => fields.iter().all(|(key, value)| is_within(value, &whole[key])),
        Value::Array(items) => {
            items.len() == list(whole).len()
                && items.iter().zip(list(whole)).all(|(item, other)| is_within(item, other))
        }
        _ => part == whole,
    }
}

#[test]
fn a_real_api_server_accepts_every_generated_manifest_and_drops_no_field() {
    needs!("etcd", "kube-apiserver", "openssl", "kustomize");
    let Some(folder) = data_folder("crds") else { return };
    let manifests = manifests_of_every_kind();

    let plane = ControlPlane::take();
    let crds = CRD_FILES.map(|file| install_crd(&plane, &folder.join(file)));
    plane.create("/api/v1/namespaces", &json!({"metadata": {"name": "fleet"}}));

    for manifest in &manifests {
        let crd = crds.iter().find(|crd| crd["spec"]["names"]["kind"] == manifest["kind"]).unwrap();
        if manifest["apiVersion"] == "cluster.x-k8s.io/v1beta1" {
            store_only(&plane, crd, "v1beta1");
        }
        let stored = create_and_read(&plane, crd, manifest);
        assert!(is_within(manifest, &stored), "{manifest}\n{stored}");
    }

    let kinds: BTreeSet<_> = manifests.iter().map(|manifest| text(&manifest["kind"])).collect();
    assert_eq!(kinds.len(), crds.len());
}

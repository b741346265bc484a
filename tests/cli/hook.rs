//! The Terraform module, applied by real OpenTofu.

use crate::support::*;

const MAIN: &str = r#"
variable "effect" { default = "NO_SCHEDULE" }

# Stands in for a cloud's pool: its output is unknown until apply.
resource "terraform_data" "pool" {
  for_each = { east = var.effect, west = "NO_SCHEDULE" }
  input    = { labels = { dedicated = "010" }, taints = [{ key = "dedicated", value = "010", effect = each.value }] }
}

module "topogen" {
  source     = "../terraform/hook"
  for_each   = terraform_data.pool
  cluster    = each.key
  topology   = { platform = "gke", pools = { edge = each.value.output } }
  repository = "${path.root}/../my $fleet"
}

output "topogen" {
  value = { for name, pool in terraform_data.pool : name => { platform = "gke", pools = { edge = pool.output } } }
}
"#;

#[test]
fn a_changed_taint_regenerates_its_cluster_and_no_other() {
    needs!("tofu");
    let repo = Repo::example().with("infra/main.tf", MAIN);
    for cluster in ["east", "west"] {
        repo.write(
            &format!("my $fleet/topology/{cluster}.yaml"),
            "apps: {x: {profile: plain, pool: edge}}",
        );
    }
    let apply = |flags: &str| {
        repo.sh(&format!("tofu -chdir=infra apply -no-color -auto-approve {flags}"))
            .ok()
            .stdout
            .matches("Executing:")
            .count()
    };
    let tolerations = |cluster| {
        repo.yaml(&format!("my $fleet/generated/{cluster}/x/values.yaml"))["tolerations"].clone()
    };
    repo.sh("tofu -chdir=infra init -no-color").ok();
    assert_eq!(apply(""), 2);
    assert_eq!(
        ["east", "west"].map(tolerations),
        [(); 2].map(|()| json!([toleration("dedicated", "010")]))
    );
    assert_eq!(apply(""), 0);

    let before = repo.files("my $fleet");
    assert_eq!(apply("-var effect=NO_EXECUTE"), 1);
    let changed: Vec<_> = repo
        .files("my $fleet")
        .into_iter()
        .filter(|(path, bytes)| before[path] != *bytes)
        .map(|(path, _)| path)
        .collect();
    assert_eq!(changed, ["generated/east/x/values.yaml", "topology/east/terraform.yaml"]);
    assert_eq!(tolerations("east")[0]["effect"], "NoExecute");

    // The other way in gives the same files, from each shape that OpenTofu prints.
    for source in [
        "tofu -chdir=infra output -json",
        "tofu -chdir=infra output -json topogen",
        "tofu -chdir=infra show -json",
        "cat infra/terraform.tfstate",
    ] {
        repo.sh(&format!("{source} | topogen -C 'my $fleet' import terraform - --check")).ok();
    }
    repo.sh("tofu -chdir=infra plan -out=plan.bin").ok();
    repo.run("import terraform infra/plan.bin").exits(2).says("terraform show -json");
    repo.sh("tofu -chdir=infra show -json plan.bin | topogen -C 'my $fleet' impact --terraform -")
        .ok()
        .says("unknown until apply");
}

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

/// Applies the configuration, and gives the number of hooks that ran.
#[track_caller]
fn apply(repo: &Repo, flags: &str) -> usize {
    let run = repo.sh(&format!("tofu -chdir=infra apply -no-color -auto-approve {flags}")).ok();
    run.stdout.matches("Executing:").count()
}

fn tolerations(repo: &Repo, cluster: &str) -> Value {
    repo.yaml(&format!("my $fleet/generated/{cluster}/x/values.yaml"))["tolerations"].clone()
}

/// Two clusters whose pools the hook has just imported, under a root that a shell must quote.
fn applied() -> Repo {
    let apps = "apps: {x: {profile: plain, pool: edge}}";
    let repo = Repo::example()
        .with("infra/main.tf", MAIN)
        .with("my $fleet/topology/east.yaml", apps)
        .with("my $fleet/topology/west.yaml", apps);

    repo.sh("tofu -chdir=infra init -no-color").ok();
    assert_eq!(apply(&repo, ""), 2);
    repo
}

#[test]
fn a_changed_taint_regenerates_its_cluster_and_no_other() {
    needs!("tofu");
    let repo = applied();
    for cluster in ["east", "west"] {
        assert_eq!(tolerations(&repo, cluster), json!([toleration("dedicated", "010")]));
    }
    assert_eq!(apply(&repo, ""), 0);

    let before = repo.files("my $fleet");
    assert_eq!(apply(&repo, "-var effect=NO_EXECUTE"), 1);
    assert_eq!(
        repo.changed_since("my $fleet", &before),
        ["generated/east/x/values.yaml", "topology/east/terraform.yaml"]
    );
    assert_eq!(tolerations(&repo, "east")[0]["effect"], "NoExecute");
}

#[test]
fn each_shape_that_opentofu_prints_gives_the_files_that_the_hook_wrote() {
    needs!("tofu");
    let repo = applied();
    apply(&repo, "-var effect=NO_EXECUTE");

    for source in [
        "tofu -chdir=infra output -json",
        "tofu -chdir=infra output -json topogen",
        "tofu -chdir=infra show -json",
        "cat infra/terraform.tfstate",
    ] {
        repo.sh(&format!("{source} | topogen -C 'my $fleet' import terraform - --check")).ok();
    }

    // This plan takes the taint back to its default effect.
    repo.sh("tofu -chdir=infra plan -out=plan.bin").ok();
    repo.run("import terraform infra/plan.bin").exits(2).stderr_has("terraform show -json");
    repo.sh("tofu -chdir=infra show -json plan.bin | topogen -C 'my $fleet' impact --terraform -")
        .ok()
        .stdout_has("unknown until apply");
}

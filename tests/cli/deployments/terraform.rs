//! Releases that Terraform makes.

use super::*;

fn terraform(text: &str) -> Repo {
    fleet("deploy: [{terraform: infra}]\n").with("infra/main.tf", text)
}

fn release(name: &str, body: &str) -> String {
    format!(
        "resource \"helm_release\" \"{name}\" {{\nname = \"{name}\"\nchart = \"${{path.module}}/../charts/app\"\n{body}\n}}\n"
    )
}

#[test]
fn the_order_of_values_is_the_real_providers() {
    needs!("helm", "tofu");
    let Some(provider) = folder_from("TOPOGEN_HELM_PROVIDER") else {
        return skip_or_fail_in_ci("TOPOGEN_HELM_PROVIDER is not set");
    };

    let set = |key: &str, pool: &str, of_type: &str| {
        format!(
            "{key} = [{{ name = \"nodeSelector.pool\", value = \"{pool}\", type = \"{of_type}\" }}]\n"
        )
    };
    let values =
        "values = [file(\"b.yaml\"), \"\", templatefile(\"pool.tftpl\", { pool = \"c\" })]\n";
    let bodies = [
        values.to_owned(),
        "values = [yamlencode({ nodeSelector = { pool = \"d\" } }), file(\"b.yaml\")]".into(),
        set("set", "d", "auto") + values,
        set("set_sensitive", "e", "auto") + &set("set", "d", "string"),
        set("set", "d", "string")
            .replace("}]", "}, { name = \"nodeSelector.pool\", value = \"f\" }]"),
    ];
    let releases: String = bodies
        .iter()
        .enumerate()
        .map(|(number, body)| release(&format!("r{number}"), body))
        .collect();

    // The data source renders what the resource would install, with no cluster.
    let renders: Vec<_> =
        (0..bodies.len()).map(|number| format!("data.helm_template.r{number}.manifest")).collect();
    let output = format!("output \"all\" {{ value = join(\"\\n\", [{}]) }}\n", renders.join(", "));
    let mut repo = terraform(&releases)
        .with(
            "oracle/main.tf",
            releases.replace("resource \"helm_release\"", "data \"helm_template\"") + &output,
        )
        .with(
            "oracle/tofurc",
            format!(
                "provider_installation {{\ndev_overrides {{ \"hashicorp/helm\" = {:?} }}\n}}\n",
                provider
            ),
        );
    for folder in ["infra", "oracle"] {
        repo = repo
            .with(&format!("{folder}/b.yaml"), on("b").to_string())
            .with(&format!("{folder}/pool.tftpl"), "nodeSelector: {pool: ${pool}}");
    }

    let real = repo.sh("cd oracle && export TF_CLI_CONFIG_FILE=tofurc && tofu apply -auto-approve >&2 && tofu output -raw all").ok();
    let expected = selected_in(&real.stdout);
    assert_eq!(entries(&expected).len(), bodies.len());
    assert_lands(&repo, expected);
}

#[test]
fn what_only_an_apply_knows_is_a_doubt_where_it_could_bear_on_a_pod() {
    needs!("helm");
    let text = [
        "data \"external\" \"x\" {}\nresource \"kubernetes_namespace\" \"n\" {\nmetadata { name = \"apps\" }\n}\n".into(),
        release("annotated", "namespace = kubernetes_namespace.n.metadata[0].name\nvalues = [yamlencode({ role = data.external.x.id })]"),
        release("by-id", "namespace = kubernetes_namespace.n.id\ntimeout = data.external.x.id"),
        release("selector", "set {\nname = \"nodeSelector.pool\"\nvalue = data.external.x.id\n}"),
        release("whole", "values = [data.external.x.id]"),
        release("maybe", "count = data.external.x.id"),
        release("absent", "count = 0"),
        release("patched", "postrender = { binary_path = \"sh\" }"),
        release("misspelt", "valeus = []"),
        "module \"addons\" { source = \"example.org/team/addons/aws\" }\nmodule \"vpc\" { source = \"example.org/team/vpc/aws\" }\n".into(),
        "resource \"kubernetes_deployment_v1\" \"typed\" {}\n".into(),
        "resource \"kubectl_manifest\" \"plain\" { yaml_body = file(\"plain.yaml\") }\n".into(),
    ];
    let repo = terraform(&text.concat()).with("infra/plain.yaml", deployment_on("plain", "b"));

    let mut expected = json!({"annotated": "a", "by-id": "a", "plain": "b"});
    for name in ["selector", "whole", "maybe", "patched", "misspelt", "addons", "typed"] {
        expected[name] = json!("unchecked");
    }
    let run = assert_lands(&repo, expected);
    assert!(reason_of(&run, "misspelt").contains("did you mean `values`"));
}

#[test]
fn a_generated_file_arrives_through_file_and_a_set_beats_it() {
    needs!("helm");
    let listed = "values = [file(\"${path.module}/../generated/c/web/values.yaml\")]";
    let placed = |body: &str| {
        let repo = with_apps(terraform(&release("web", body)), "{web: {profile: plain, pool: e}}");
        repo.run("generate").ok();
        repo
    };

    assert_lands(&placed(listed), json!({"web": "e"}));
    placed("").run("verify").exits(1).stdout_has(&listed["values = [".len()..listed.len() - 1]);
    placed(&format!("{listed}\nset = [{{ name = \"nodeSelector.pool\", value = \"b\" }}]"))
        .run("verify")
        .exits(1)
        .stdout_has("not-applied")
        .stdout_has("infra/main.tf:5");
}

#[test]
fn a_template_file_is_rendered() {
    needs!("helm");
    let data = "data \"template_file\" \"v\" {\ntemplate = file(\"pool.tpl\")\nvars = { pool = \"c\" }\n}\n";
    let text = release("old", "values = [data.template_file.v.rendered]") + data;

    let repo = terraform(&text).with("infra/pool.tpl", "nodeSelector: {pool: ${pool}}");
    assert_lands(&repo, json!({"old": "c"}));
}

#[test]
fn the_providers_own_workloads_are_judged() {
    let typed = |kind: &str, name: &str, pod: &str| {
        format!(
            "resource \"kubernetes_{kind}\" \"{name}\" {{\nmetadata {{ name = \"{name}\" }}\nspec {{\nreplicas = \"2\"\n\
             template {{\nspec {{\ncontainer {{\nname = \"a\"\nenv {{ value = data.external.x.id }}\n}}\n{pod}\n}}\n}}\n}}\n}}\n"
        )
    };
    let affinity = "affinity {\nnode_affinity {\nrequired_during_scheduling_ignored_during_execution {\nnode_selector_term {\n\
        match_expressions {\nkey = \"pool\"\noperator = \"In\"\nvalues = [\"b\", \"g\"]\n}\n}\n}\n}\n}\n";
    let toleration = "toleration {\nkey = \"only\"\nvalue = true\n}";
    let text = [
        "data \"external\" \"x\" {}\n".into(),
        typed("deployment", "selector", "node_selector = { pool = \"c\" }"),
        typed("stateful_set_v1", "affinity", affinity),
        typed("deployment_v1", "tolerant", &format!("{affinity}{toleration}")),
        typed("deployment", "unknown", "node_selector = data.external.x.result"),
    ];

    let repo = terraform(&text.concat()).with(
        "topology/c/g.yaml",
        "pools: {g: {labels: {pool: g}, taints: ['only=true:NoSchedule']}}",
    );
    assert_lands(
        &repo,
        json!({"selector": "c", "affinity": "b", "tolerant": "b g", "unknown": "unchecked"}),
    );
}

#[test]
fn manifests_come_through_the_data_sources_that_read_files() {
    let two = |name: &str, pool: &str| {
        format!(
            "# Two\n---\n{}\n---\n{}",
            deployment_on(&format!("{name}-1"), pool),
            deployment_on(&format!("{name}-2"), pool)
        )
    };
    let text = r#"
data "local_file" "it" { filename = "${path.module}/file.yaml" }
data "kubectl_file_documents" "it" { content = data.local_file.it.content }
data "kubectl_path_documents" "it" {
  pattern = "../k8s/*.yaml"
  vars    = { pool = "c" }
}
resource "kubectl_manifest" "file" {
  for_each  = data.kubectl_file_documents.it.manifests
  yaml_body = each.value
}
resource "kubectl_manifest" "path" {
  count     = length(data.kubectl_path_documents.it.documents)
  yaml_body = data.kubectl_path_documents.it.documents[count.index]
}
resource "kubernetes_manifest" "decoded" {
  for_each = { for one in provider::kubernetes::manifest_decode_multi(file("more.yaml")) : one.metadata.name => one }
  manifest = each.value
}
"#;
    let repo = terraform(text)
        .with("infra/file.yaml", two("file", "b"))
        .with("k8s/a.yaml", two("path", "${pool}"))
        .with("infra/more.yaml", two("more", "d"));

    assert_lands(
        &repo,
        json!({"file-1": "b", "file-2": "b", "path-1": "c", "path-2": "c", "more-1": "d", "more-2": "d"}),
    );
}

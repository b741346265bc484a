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

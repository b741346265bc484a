//! `drain-blocked` against a real disruption controller and API server. Each case has a namespace, in
//! which every pod is ready, and one pod of `web` is then offered for eviction.

use crate::support::control_plane::ControlPlane;
use crate::support::*;

struct Case {
    /// The least that `web` has.
    replicas: usize,
    /// Whether an autoscaler holds it there, while its manifest asks for more.
    is_autoscaled: bool,
    /// The kind of a second workload of one pod, which the budgets select too.
    neighbour: Option<&'static str>,
    /// Each budget's `spec`, without its selector.
    budgets: Vec<Value>,
}

fn cases() -> Vec<Case> {
    let mut limits = vec![json!({})];
    for key in ["minAvailable", "maxUnavailable"] {
        limits.extend([0, 1, 2].map(|count| json!({key: count})));
        limits.extend(["0%", "1%", "50%", "51%", "67%", "100%"].map(|share| json!({key: share})));
    }

    let alone = |replicas, limit: &Value| Case {
        replicas,
        is_autoscaled: false,
        neighbour: None,
        budgets: vec![limit.clone()],
    };
    let mut cases = Vec::new();
    for limit in &limits {
        cases.extend([1, 2, 3].map(|replicas| alone(replicas, limit)));
    }
    for limit in
        [json!({"minAvailable": 1}), json!({"minAvailable": "51%"}), json!({"maxUnavailable": 1})]
    {
        cases.push(Case { is_autoscaled: true, ..alone(1, &limit) });
        cases.push(Case { neighbour: Some("StatefulSet"), ..alone(1, &limit) });
        cases.push(Case { neighbour: Some("DaemonSet"), ..alone(3, &limit) });
        cases.push(Case { budgets: vec![limit.clone(), limit.clone()], ..alone(3, &limit) });
    }
    cases
}

fn controller(kind: &str, name: &str, replicas: usize) -> Value {
    let labels = json!({"app": name, "team": "t"});
    let pod = json!({"containers": [{"name": "main", "image": "main"}]});
    let mut spec = json!({
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    });
    if kind != "DaemonSet" {
        spec["replicas"] = json!(replicas);
    }
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

impl Case {
    fn controllers(&self, replicas: usize) -> Vec<Value> {
        let neighbour = self.neighbour.map(|kind| controller(kind, "other", 1));
        [controller("ReplicaSet", "web", replicas)].into_iter().chain(neighbour).collect()
    }

    fn budget_objects(&self) -> Vec<Value> {
        let object = |(number, limit): (usize, &Value)| {
            let mut spec = limit.clone();
            spec["selector"] = json!({"matchLabels": {"team": "t"}});
            let metadata = json!({"name": format!("b{number}")});
            json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec})
        };
        self.budgets.iter().enumerate().map(object).collect()
    }

    fn manifests(&self, namespace: &str) -> Vec<Value> {
        let mut objects = self.controllers(if self.is_autoscaled { 9 } else { self.replicas });
        objects.extend(self.budget_objects());
        if self.is_autoscaled {
            let target = json!({"kind": "ReplicaSet", "name": "web"});
            objects.push(json!({
                "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"},
                "spec": {"scaleTargetRef": target, "minReplicas": self.replicas, "maxReplicas": 9},
            }));
        }

        for object in &mut objects {
            object["metadata"]["namespace"] = json!(namespace);
        }
        objects
    }

    fn create_in(&self, plane: &ControlPlane, namespace: &str) {
        plane.create("/api/v1/namespaces", &json!({"metadata": {"name": namespace}}));
        for object in self.controllers(self.replicas) {
            let plural = text(&object["kind"]).to_lowercase() + "s";
            let path = format!("/apis/apps/v1/namespaces/{namespace}/{plural}");
            let owner = plane.request("POST", &path, &object.to_string()).body;

            for number in 0..object["spec"]["replicas"].as_u64().unwrap_or(1) {
                create_ready_pod(plane, &owner, number);
            }
        }
        for budget in self.budget_objects() {
            plane.create(
                &format!("/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets"),
                &budget,
            );
        }
    }
}

fn create_ready_pod(plane: &ControlPlane, owner: &Value, number: u64) {
    let metadata = &owner["metadata"];
    let name = format!("{}-{number}", text(&metadata["name"]));
    let pods = format!("/api/v1/namespaces/{}/pods", text(&metadata["namespace"]));

    let mut pod = owner["spec"]["template"].clone();
    pod["metadata"]["name"] = json!(name);
    // The pod outlasts this test, and must take no room in a later one.
    pod["spec"]["schedulerName"] = json!("none");
    pod["metadata"]["ownerReferences"] = json!([{
        "apiVersion": "apps/v1", "kind": owner["kind"], "name": metadata["name"], "uid": metadata["uid"], "controller": true,
    }]);
    let mut pod = plane.request("POST", &pods, &pod.to_string()).body;

    pod["status"] =
        json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    let response = plane.request("PUT", &format!("{pods}/{name}/status"), &pod.to_string());
    assert_eq!(response.status, Some(200), "{}", response.body);
}

fn is_evicted(plane: &ControlPlane, namespace: &str) -> bool {
    let budgets = format!("/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets");
    plane.wait_until(&format!("the budgets of {namespace} are judged"), || {
        let all = plane.get(&budgets).body;
        list(&all["items"]).iter().all(|budget| budget["status"]["conditions"].is_array())
    });

    // Where the controller gave up, the API server only asks for patience.
    let all = plane.get(&budgets).body;
    if list(&all["items"])
        .iter()
        .any(|budget| budget["status"]["conditions"][0]["reason"] == "SyncFailed")
    {
        return false;
    }

    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "web-0"}});
    let path = format!("/api/v1/namespaces/{namespace}/pods/web-0/eviction");
    match plane.request("POST", &path, &eviction.to_string()).status {
        Some(201) => true,
        Some(429 | 500) => false,
        other => panic!("{namespace}: {other:?}"),
    }
}

#[test]
fn a_drain_is_called_blocked_just_where_the_api_server_refuses_the_eviction() {
    needs!("etcd", "kube-apiserver", "kube-controller-manager", "openssl");
    let cases = cases();
    let namespaces: Vec<_> = (0..cases.len()).map(|number| format!("n{number}")).collect();

    // The controller starts last, so that it never sees half of a case.
    let plane = ControlPlane::take();
    for (case, namespace) in cases.iter().zip(&namespaces) {
        case.create_in(&plane, namespace);
    }
    let plane = plane.with_controllers("disruption");

    let repo = Repo::of("pools: {p: {}}");
    let mut blocked = 0;
    for (case, namespace) in cases.iter().zip(&namespaces) {
        let manifests = json!({"kind": "List", "items": case.manifests(namespace)});
        repo.write("m.json", manifests.to_string());
        let run = repo.json("verify --manifests m.json").ok();

        let is_blocked = list(&run.column("findings", "rule")).contains(&json!("drain-blocked"));
        assert_eq!(is_blocked, !is_evicted(&plane, namespace), "{manifests}\n{run}");
        blocked += usize::from(is_blocked);
    }
    assert!((20..cases.len() - 20).contains(&blocked), "{blocked} of {}", cases.len());
}

//! A real control plane on loopback. There is no kubelet, so no container runs.
//!
//! Requests go through curl, since a crate with a TLS library would lengthen the build.

use std::io::Write;
use std::process::{Child, Stdio};

use super::port::ReservedPort;
use super::{Repo, Value, json, list, poll};

const PODS: &str = "/api/v1/namespaces/default/pods";

pub struct ControlPlane {
    /// Ended in reverse, before their folder and their ports are given up.
    servers: Vec<Child>,
    folder: Repo,
    etcd_client: ReservedPort,
    etcd_peer: ReservedPort,
    api: ReservedPort,
    token: String,
}

pub struct Response {
    /// `None` where the server did not answer.
    pub status: Option<u16>,
    pub body: Value,
}

impl ControlPlane {
    /// Starts etcd and the API server.
    pub fn start() -> Self {
        let mut plane = Self {
            servers: Vec::new(),
            folder: Repo::new(),
            etcd_client: ReservedPort::new(),
            etcd_peer: ReservedPort::new(),
            api: ReservedPort::new(),
            token: format!("{:x}", fastrand::u128(..)),
        };
        plane.start_etcd();
        plane.start_api_server();

        plane.wait_for_status("/readyz", 200);
        plane.wait_for_status("/api/v1/namespaces/default", 200);
        plane
    }

    fn start_etcd(&mut self) {
        let client = format!("http://{}", self.etcd_client.address);
        let peer = format!("http://{}", self.etcd_peer.address);
        let flags = format!(
            "--data-dir=etcd --unsafe-no-fsync
             --listen-client-urls={client} --advertise-client-urls={client}
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer}
             --initial-cluster=default={peer}"
        );
        self.spawn("etcd", &flags);
    }

    fn start_api_server(&mut self) {
        self.folder.write("tokens.csv", format!("{},admin,admin,system:masters\n", self.token));
        self.folder.exec("openssl", &["genrsa", "-out", "sa.key", "2048"]).ok();

        let etcd = self.etcd_client.address;
        let port = self.api.address.port();
        let flags = format!(
            "--etcd-servers=http://{etcd} --cert-dir=certs --token-auth-file=tokens.csv
             --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port}
             --service-account-issuer=https://127.0.0.1
             --service-account-key-file=sa.key --service-account-signing-key-file=sa.key
             --endpoint-reconciler-type=none
             --disable-admission-plugins=ServiceAccount,TaintNodesByCondition"
        );
        self.spawn("kube-apiserver", &flags);
    }

    pub fn with_scheduler(self) -> Self {
        self.with_client("kube-scheduler", "")
    }

    /// With those of kube-controller-manager's controllers, such as `disruption`.
    pub fn with_controllers(self, controllers: &str) -> Self {
        self.with_client("kube-controller-manager", &format!("--controllers={controllers}"))
    }

    fn with_client(mut self, program: &str, own_flags: &str) -> Self {
        let cluster = json!({"server": self.url(), "certificate-authority": "certs/apiserver.crt"});
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        });
        self.folder.write("kubeconfig", kubeconfig.to_string());

        let flags = "--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false
                     --kube-api-qps=2000 --kube-api-burst=2000";
        self.spawn(program, &format!("{flags} {own_flags}"));
        self
    }

    fn spawn(&mut self, program: &str, flags: &str) {
        let log = std::fs::File::create(self.folder.path(&format!("{program}.log"))).unwrap();
        let mut command = self.folder.command(program);
        command.args(flags.split_whitespace()).stdout(Stdio::null()).stderr(log);
        self.servers.push(command.spawn().unwrap());
    }

    fn url(&self) -> String {
        format!("https://{}", self.api.address)
    }

    /// Waits for the servers, and shows the end of their logs if that is in vain.
    pub fn wait_until(&self, what: &str, is_done: impl FnMut() -> bool) {
        if poll(is_done).is_err() {
            panic!("gave up waiting until {what}\n{}", self.folder.sh("tail -n 5 *.log"));
        }
    }

    pub fn wait_for_status(&self, path: &str, status: u16) {
        self.wait_until(&format!("{path} gives {status}"), || {
            self.get(path).status == Some(status)
        });
    }

    pub fn request(&self, method: &str, path: &str, body: &str) -> Response {
        let mut command = self.folder.command("curl");
        command
            .args(["--disable", "--silent", "--noproxy", "*", "--max-time", "60"])
            .args(["--cacert", "certs/apiserver.crt", "--oauth2-bearer", &self.token])
            .args(["--request", method, "--header", "Content-Type: application/json"])
            .args(["--data-binary", "@-", "--write-out", "\n%{http_code}", "--globoff"])
            .arg(format!("{}{path}", self.url()));

        let mut curl = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        curl.stdin.take().unwrap().write_all(body.as_bytes()).unwrap();
        let output = curl.wait_with_output().unwrap();
        if !output.status.success() {
            return Response { status: None, body: Value::Null };
        }

        let answer = String::from_utf8(output.stdout).unwrap();
        let (body, status) = answer.rsplit_once('\n').unwrap();
        Response {
            status: Some(status.parse().unwrap()),
            body: serde_json::from_str(body).unwrap_or_default(),
        }
    }

    pub fn get(&self, path: &str) -> Response {
        self.request("GET", path, "")
    }

    pub fn delete(&self, path: &str) {
        self.request("DELETE", path, "");
    }

    /// Creates an object, which the API server must accept with every one of its fields.
    #[track_caller]
    pub fn create(&self, path: &str, object: &Value) {
        let path = format!("{path}?fieldValidation=Strict");
        let response = self.request("POST", &path, &object.to_string());
        assert_eq!(response.status, Some(201), "{}\n{object}", response.body);
    }

    /// Adds a node with a resource of its own, so that a pod can be offered to it alone without a
    /// selector.
    pub fn add_node(&self, name: &str, labels: &Value, taints: &Value) {
        let room = json!({
            "cpu": "64",
            "memory": "64Gi",
            "pods": "5000",
            resource_of_node(name): "5000",
        });
        self.add_sized_node(name, labels, taints, &room);
    }

    pub fn add_sized_node(&self, name: &str, labels: &Value, taints: &Value, room: &Value) {
        let node = json!({
            "metadata": {"name": name, "labels": labels},
            "spec": {"taints": taints},
            "status": {"capacity": room, "allocatable": room},
        });
        self.create("/api/v1/nodes", &node);
    }

    /// Returns once the scheduler knows `node`, and so every node made before it.
    pub fn wait_for_node(&self, node: &str) {
        let name = format!("sees-{node}");
        let spec = json!({"tolerations": [{"operator": "Exists"}]});
        self.create_pod(&pod_for_node(&name, &spec, node));

        self.wait_until(&format!("the scheduler knows {node}"), || {
            self.get(&format!("{PODS}/{name}")).body["spec"]["nodeName"].is_string()
        });
    }

    #[track_caller]
    pub fn create_pod(&self, pod: &Value) {
        self.create(PODS, pod);
    }

    /// Creates a pod that the API server may refuse.
    pub fn submit_pod(&self, pod: &Value) -> Response {
        self.request("POST", PODS, &pod.to_string())
    }

    /// Waits for the scheduler's verdict on a pod, and gives its node unless none fits.
    pub fn bound_node(&self, name: &str) -> Option<String> {
        let mut pod = Value::Null;
        self.wait_until(&format!("{name} has a verdict"), || {
            pod = self.get(&format!("{PODS}/{name}")).body;
            pod["spec"]["nodeName"].is_string() || is_unschedulable(&pod)
        });
        pod["spec"]["nodeName"].as_str().map(str::to_owned)
    }

    pub fn delete_pods_and_nodes(&self) {
        self.delete(&format!("{PODS}?gracePeriodSeconds=0"));
        self.delete("/api/v1/nodes");
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        for server in self.servers.iter_mut().rev() {
            _ = server.kill();
            _ = server.wait();
        }
    }
}

/// A pod with these scheduling fields and one container.
pub fn pod(name: &str, spec: &Value) -> Value {
    let mut spec = spec.clone();
    spec["containers"] = json!([{"name": "main", "image": "main"}]);
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
}

/// A pod that asks for the resource that only `node` has.
pub fn pod_for_node(name: &str, spec: &Value, node: &str) -> Value {
    let mut pod = pod(name, spec);
    pod["spec"]["containers"][0]["resources"] = json!({"limits": {resource_of_node(node): "1"}});
    pod
}

fn resource_of_node(node: &str) -> String {
    format!("node.test/{node}")
}

fn is_unschedulable(pod: &Value) -> bool {
    list(&pod["status"]["conditions"])
        .iter()
        .any(|condition| condition["type"] == "PodScheduled" && condition["status"] == "False")
}

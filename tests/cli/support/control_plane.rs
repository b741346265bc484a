//! A real control plane on loopback. There is no kubelet, so no container runs.
//!
//! All tests take turns at one etcd and one API server. A scheduler or a controller lasts for one turn.

use std::process::{Child, Stdio};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use ureq::Agent;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use super::port::ReservedPort;
use super::{Repo, Value, json, list, poll};

const PODS: &str = "/api/v1/namespaces/default/pods";

/// Runs a program until its input closes, which happens however the tests end.
const UNTIL_INPUT_CLOSES: &str = r#""$@" & read -r _; kill -9 $!; wait"#;

static SERVERS: LazyLock<Mutex<Servers>> = LazyLock::new(|| Mutex::new(Servers::start()));

/// A static is never dropped, so these end with the process of the tests.
struct Servers {
    folder: Repo,
    api: ReservedPort,
    token: String,
    client: Agent,
    _etcd: [ReservedPort; 2],
    _programs: Vec<Child>,
}

pub struct ControlPlane {
    servers: MutexGuard<'static, Servers>,
    clients: Vec<Child>,
}

pub struct Response {
    /// `None` where the server did not answer.
    pub status: Option<u16>,
    pub body: Value,
}

impl Servers {
    fn start() -> Self {
        let folder = Repo::new();
        let [etcd, peer, api] = [(); 3].map(|()| ReservedPort::new());
        let token = format!("{:x}", fastrand::u128(..));

        folder.write("tokens.csv", format!("{token},admin,admin,system:masters\n"));
        folder.exec("openssl", &["genrsa", "-out", "sa.key", "2048"]).ok();

        let (client_url, peer_url) =
            (format!("http://{}", etcd.address), format!("http://{}", peer.address));
        let of_etcd = format!(
            "--data-dir=etcd --unsafe-no-fsync
             --listen-client-urls={client_url} --advertise-client-urls={client_url}
             --listen-peer-urls={peer_url} --initial-advertise-peer-urls={peer_url}
             --initial-cluster=default={peer_url}"
        );
        let of_api_server = format!(
            "--etcd-servers={client_url} --cert-dir=certs --token-auth-file=tokens.csv
             --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={}
             --service-account-issuer=https://127.0.0.1
             --service-account-key-file=sa.key --service-account-signing-key-file=sa.key
             --endpoint-reconciler-type=none
             --disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            api.address.port()
        );

        let mut remover = folder.command("sh");
        remover.args(["-c", r#"read -r _; rm -rf "$1""#, "sh"]).arg(folder.path(""));
        let programs = vec![
            spawn(&folder, "etcd", &of_etcd),
            spawn(&folder, "kube-apiserver", &of_api_server),
            remover
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        ];

        // The key is written after the certificate.
        wait_in(&folder, "the API server has its certificate", || {
            folder.path("certs/apiserver.key").exists()
        });
        let client = client_that_trusts(&folder.read("certs/apiserver.crt"));
        Self { folder, api, token, client, _etcd: [etcd, peer], _programs: programs }
    }
}

fn spawn(folder: &Repo, program: &str, flags: &str) -> Child {
    let log = std::fs::File::create(folder.path(&format!("{program}.log"))).unwrap();
    let mut command = folder.command("sh");
    command.args(["-c", UNTIL_INPUT_CLOSES, "sh", program]).args(flags.split_whitespace());
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log).spawn().unwrap()
}

/// Waits for the servers, and shows the end of their logs if that is in vain.
fn wait_in(folder: &Repo, what: &str, is_done: impl FnMut() -> bool) {
    if poll(is_done).is_err() {
        panic!("gave up waiting until {what}\n{}", folder.sh("tail -n 5 *.log"));
    }
}

#[expect(deprecated, reason = "the default provider takes far longer to compile")]
fn client_that_trusts(pem: &str) -> Agent {
    let mut certificates = Vec::new();
    for item in parse_pem(pem.as_bytes()) {
        if let PemItem::Certificate(certificate) = item.unwrap() {
            certificates.push(certificate);
        }
    }

    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::from(certificates));
    let config =
        Agent::config_builder().tls_config(tls.build()).proxy(None).http_status_as_error(false);
    config.build().into()
}

impl ControlPlane {
    /// Waits for this test's turn. There is then no node, and no pod in `default`.
    pub fn take() -> Self {
        let servers = SERVERS.lock().unwrap_or_else(PoisonError::into_inner);
        let plane = Self { servers, clients: Vec::new() };

        plane.wait_for_status("/readyz", 200);
        plane.wait_for_status("/api/v1/namespaces/default", 200);
        plane.delete_pods_and_nodes();
        plane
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
            "users": [{"name": "test", "user": {"token": self.servers.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        });
        self.servers.folder.write("kubeconfig", kubeconfig.to_string());

        let flags = "--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false
                     --kube-api-qps=2000 --kube-api-burst=2000";
        self.clients.push(spawn(&self.servers.folder, program, &format!("{flags} {own_flags}")));
        self
    }

    fn url(&self) -> String {
        format!("https://{}", self.servers.api.address)
    }

    pub fn wait_until(&self, what: &str, is_done: impl FnMut() -> bool) {
        wait_in(&self.servers.folder, what, is_done);
    }

    pub fn wait_for_status(&self, path: &str, status: u16) {
        self.wait_until(&format!("{path} gives {status}"), || {
            self.get(path).status == Some(status)
        });
    }

    pub fn request(&self, method: &str, path: &str, body: &str) -> Response {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url()))
            .header("Authorization", format!("Bearer {}", self.servers.token))
            .header("Content-Type", "application/json");

        let answer = match body {
            "" => self.servers.client.run(request.body(()).unwrap()),
            _ => self.servers.client.run(request.body(body).unwrap()),
        };
        let Ok(mut answer) = answer else { return Response { status: None, body: Value::Null } };

        let text = answer.body_mut().read_to_string().unwrap();
        Response {
            status: Some(answer.status().as_u16()),
            body: serde_json::from_str(&text).unwrap_or_default(),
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
        // Waiting closes a child's input first.
        for client in &mut self.clients {
            _ = client.wait();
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

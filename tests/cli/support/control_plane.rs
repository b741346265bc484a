//! A real etcd, kube-apiserver and kube-scheduler on loopback. There is no kubelet, so no container
//! runs.

use std::io::Write;
use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use super::{Repo, Value, json};

pub struct ControlPlane {
    /// Ended in reverse, before their folder goes.
    children: Vec<Child>,
    folder: Repo,
    address: String,
    token: String,
}

impl ControlPlane {
    pub fn start() -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [client, peer, port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let token = format!("{:x}", fastrand::u128(..));
        let folder =
            Repo::new().with("tokens.csv", format!("{token},admin,admin,system:masters\n"));
        folder.exec("openssl", &["genrsa", "-out", "sa.key", "2048"]).ok();
        let mut plane = Self {
            children: Vec::new(),
            folder,
            address: format!("https://127.0.0.1:{port}"),
            token,
        };
        let (client, peer) =
            (format!("http://127.0.0.1:{client}"), format!("http://127.0.0.1:{peer}"));
        plane.spawn(&format!(
            "etcd --data-dir=etcd --unsafe-no-fsync --listen-client-urls={client} --advertise-client-urls={client}
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        ));
        plane.spawn(&format!(
            "kube-apiserver --etcd-servers={client} --cert-dir=certs --bind-address=127.0.0.1 --advertise-address=127.0.0.1
             --secure-port={port} --service-account-issuer=https://127.0.0.1 --service-account-key-file=sa.key
             --service-account-signing-key-file=sa.key --token-auth-file=tokens.csv --endpoint-reconciler-type=none
             --disable-admission-plugins=ServiceAccount,TaintNodesByCondition"
        ));
        plane.wait("the API server", || {
            ["/readyz", "/api/v1/namespaces/default"]
                .iter()
                .all(|path| plane.request("GET", path, None).0 == 200)
                .then_some(())
        });
        plane
    }

    pub fn with_scheduler(mut self) -> Self {
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": self.address, "certificate-authority": "certs/apiserver.crt"}}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        });
        self.folder.write("kubeconfig", kubeconfig.to_string());
        self.spawn("kube-scheduler --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false --kube-api-qps=2000 --kube-api-burst=2000");
        self
    }

    fn spawn(&mut self, line: &str) {
        let mut words = line.split_whitespace();
        let program = words.next().unwrap();
        let log = std::fs::File::create(self.folder.path(&format!("{program}.log"))).unwrap();
        self.children.push(
            self.folder
                .command(program)
                .args(words)
                .stdout(Stdio::null())
                .stderr(log)
                .spawn()
                .unwrap(),
        );
    }

    pub fn wait<T>(&self, what: &str, ready: impl Fn() -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            if let Some(value) = ready() {
                return value;
            }
            assert!(
                started.elapsed() < Duration::from_secs(180),
                "gave up on {what}\n{}",
                self.folder.sh("tail -n 5 *.log")
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// The status and the body; status 0 where there is no answer.
    pub fn request(&self, method: &str, path: &str, body: Option<&Value>) -> (u16, Value) {
        let mut curl = self.folder.command("curl");
        curl.args(["--disable", "--silent", "--noproxy", "*", "--max-time", "60"])
            .args(["--cacert", "certs/apiserver.crt", "--oauth2-bearer", &self.token])
            .args(["--request", method, "--header", "Content-Type: application/json"])
            .args(["--data-binary", "@-", "--write-out", "\n%{http_code}", "--globoff"])
            .arg(format!("{}{path}", self.address));
        let mut curl = curl.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();

        let body = body.map(Value::to_string).unwrap_or_default();
        curl.stdin.take().unwrap().write_all(body.as_bytes()).unwrap();

        let answer = String::from_utf8(curl.wait_with_output().unwrap().stdout).unwrap();
        let (body, status) = answer.rsplit_once('\n').unwrap_or(("", "0"));
        (status.parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
    }

    #[track_caller]
    pub fn create(&self, path: &str, body: &Value) -> Value {
        let (status, created) =
            self.request("POST", &format!("{path}?fieldValidation=Strict"), Some(body));
        assert_eq!(status, 201, "{created}\n{body}");
        created
    }

    pub fn namespace(&self, name: &str) {
        self.request("POST", "/api/v1/namespaces", Some(&json!({"metadata": {"name": name}})));
    }

    /// A node with a resource of its own, so that a pod can be offered to it alone without a
    /// selector.
    pub fn add_node(&self, name: &str, labels: &Value, taints: &Value) {
        let room = json!({"cpu": "64", "memory": "64Gi", "pods": "5000", format!("node.test/{name}"): "5000"});
        let status = json!({"capacity": room, "allocatable": room});
        self.create("/api/v1/nodes", &json!({"metadata": {"name": name, "labels": labels}, "spec": {"taints": taints}, "status": status}));
    }

    /// `spec` with a container, which asks for the resource of `node` where one is given.
    pub fn pod(name: &str, spec: &Value, node: Option<&str>) -> Value {
        let limits = node.map(|node| json!({format!("node.test/{node}"): "1"}));
        let mut spec = spec.clone();
        spec["containers"] =
            json!([{"name": "main", "image": "main", "resources": {"limits": limits}}]);
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
    }

    /// Returns once the scheduler knows `node`, and so every node made before it.
    pub fn wait_for_node(&self, node: &str) {
        let name = format!("sees-{node}");
        self.create(
            "/api/v1/namespaces/default/pods",
            &Self::pod(&name, &json!({"tolerations": [{"operator": "Exists"}]}), Some(node)),
        );
        self.wait("the scheduler", || {
            self.request("GET", &format!("/api/v1/namespaces/default/pods/{name}"), None).1["spec"]
                .get("nodeName")
                .map(drop)
        });
    }

    /// The node that a pod is bound to, or `None` once the scheduler has said that none fits.
    pub fn verdict(&self, namespace: &str, name: &str) -> Option<String> {
        self.wait("a verdict", || {
            let (_, pod) =
                self.request("GET", &format!("/api/v1/namespaces/{namespace}/pods/{name}"), None);
            let is_refused = super::list(&pod["status"]["conditions"])
                .iter()
                .any(|c| c["type"] == "PodScheduled" && c["status"] == "False");
            pod["spec"]["nodeName"]
                .as_str()
                .map(|node| Some(node.to_owned()))
                .or(is_refused.then_some(None))
        })
    }

    pub fn clear(&self, namespaces: &[&str]) {
        for namespace in namespaces {
            self.request(
                "DELETE",
                &format!("/api/v1/namespaces/{namespace}/pods?gracePeriodSeconds=0"),
                None,
            );
        }
        self.request("DELETE", "/api/v1/nodes", None);
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        for child in self.children.iter_mut().rev() {
            _ = child.kill();
            _ = child.wait();
        }
    }
}

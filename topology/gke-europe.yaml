# The same pool names as in gke-asia, with other labels and taints: a block copied from there would not schedule.
platform: gke
kubeVersion: "1.34"

pools:
  general:
    zones: [europe-west1-b, europe-west1-c]
  spot:
    spot: true
    taints: ["interruptible=true:NoSchedule"]
  contour-external:
    labels: {ingress: external}
    taints: ["ingress=external:NoExecute"]
    zones: [europe-west1-b, europe-west1-c]
    nodes: {min: 2, max: 6}
  contour-internal-0:
    labels: {ingress: internal-0}
    taints: ["ingress=internal-0:NoSchedule"]
  contour-internal-1:
    labels: {ingress: internal-1}
    taints: ["ingress=internal-1:NoSchedule"]
  contour-internal-2:
    labels: {ingress: internal-2}
    taints: ["ingress=internal-2:NoSchedule"]
  contour-internal-3:
    labels: {ingress: internal-3}
    taints: ["ingress=internal-3:NoSchedule"]
  monitoring:
    labels: {team: observability, cost-center: 010}
    selector: [team]
    taints: ["monitoring:NoSchedule"]

apps:
  contour-external:
    profile: contour
    pool: contour-external
    spread: [zone]
    helm: &contour {chart: examples/charts/contour, namespace: "{app}"}
  contour-internal-0: {profile: contour, pool: contour-internal-0, helm: *contour}
  contour-internal-1: {profile: contour, pool: contour-internal-1, helm: *contour}
  contour-internal-2: {profile: contour, pool: contour-internal-2, helm: *contour}
  contour-internal-3: {profile: contour, pool: contour-internal-3, helm: *contour}
  monitoring:
    profile: kube-prometheus-stack
    pool: monitoring
    components:
      grafana: {pool: [general, spot]}
    helm: {chart: examples/charts/kube-prometheus-stack, namespace: monitoring}
  reports:
    profile: plain
    pool: spot
    mode: prefer
    helm: {chart: examples/charts/web}

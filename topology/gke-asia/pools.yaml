# A cluster in several files. These pools could as well come from `topogen import terraform`.
platform: gke
kubeVersion: "1.34"

pools:
  general:
    machineType: e2-standard-8
    zones: &zones [asia-southeast1-a, asia-southeast1-b]
  contour-external:
    labels: {dedicated: contour-external}
    taints: ["dedicated=contour-external:NoSchedule"]
    zones: *zones
    nodes: {min: 2, max: 10}
  contour-internal-0:
    labels: {dedicated: contour-internal-0}
    taints: ["dedicated=contour-internal-0:NoSchedule"]
    zones: *zones
  contour-internal-1:
    labels: {dedicated: contour-internal-1}
    taints: ["dedicated=contour-internal-1:NoSchedule"]
    zones: *zones
  contour-internal-2:
    labels: {dedicated: contour-internal-2}
    taints: ["dedicated=contour-internal-2:NoSchedule"]
    zones: *zones
  contour-internal-3:
    labels: {dedicated: contour-internal-3}
    taints: ["dedicated=contour-internal-3:NoSchedule"]
    zones: *zones
  monitoring:
    labels: {dedicated: monitoring}
    taints: ["dedicated=monitoring:NoSchedule"]
    zones: *zones

# What every cluster has. `mod.rs` explains the format.
nameLabels: [node.cluster.x-k8s.io/pool, kops.k8s.io/instancegroup, hcloud/node-group]

nodes:
  - source: A default never stands in for what is not known
    unless: [labels-known]
    labels:
      kubernetes.io/os: <unknown>
      kubernetes.io/arch: <unknown>

  - source: kubernetes/website, "Well-Known Labels, Annotations and Taints"
    labels:
      kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: <present>
      beta.kubernetes.io/os: <kubernetes.io/os>
      beta.kubernetes.io/arch: <kubernetes.io/arch>

  - source: The same page, on the labels that a cloud controller sets
    when: [cloud]
    labels:
      topology.kubernetes.io/region: <region>
      topology.kubernetes.io/zone: <present>
      node.kubernetes.io/instance-type: <present>
      failure-domain.beta.kubernetes.io/region: <topology.kubernetes.io/region>
      failure-domain.beta.kubernetes.io/zone: <topology.kubernetes.io/zone>
      beta.kubernetes.io/instance-type: <node.kubernetes.io/instance-type>

startupTaints:
  - source: cilium/cilium, Documentation/installation/taints.rst; the storage drivers of AWS follow it
    keys: ["*/agent-not-ready"]
  - source: kubernetes/autoscaler, cluster-autoscaler/FAQ.md
    keys: ["startup-taint.cluster-autoscaler.kubernetes.io/*", "ignore-taint.cluster-autoscaler.kubernetes.io/*"]
  - source: Istio's untaint controller; not read at its source
    keys: [cni.istio.io/not-ready]

transientTaints:
  - source: kubernetes/website, "Well-Known Labels, Annotations and Taints"
    keys:
      - node.kubernetes.io/not-ready
      - node.kubernetes.io/unreachable
      - node.kubernetes.io/unschedulable
      - node.kubernetes.io/*-pressure
      - node.kubernetes.io/network-unavailable
      - node.kubernetes.io/out-of-*
      - node.cloudprovider.kubernetes.io/*
  - source: The controllers that drain nodes; not read at their sources
    keys:
      - "*OfClusterAutoscaler"
      - "*ByClusterAutoscaler"
      - "*/impending-node-termination"
      - "*/kured-node-reboot"
      - aws-node-termination-handler/*
      - node.cluster.x-k8s.io/*

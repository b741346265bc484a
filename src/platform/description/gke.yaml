# Google's GKE, Standard and Autopilot. `mod.rs` explains the format. The autoscaler is
# GoogleCloudPlatform/cluster-autoscaler.
nameLabels: [cloud.google.com/gke-nodepool]
identifiedBy: [cloud.google.com]
usersLabels: [cloud.google.com/compute-class]
volatileLabels: ["*-scaling-level", "*-ready"]
spotLabels: {cloud.google.com/gke-spot: "true"}

nodes:
  - source: Labels of real nodes
    domains: [cloud.google.com, gke.io]

  - source: Google's pages on Spot and preemptible VMs
    by: [managed]
    when: [spot]
    labels: {cloud.google.com/gke-spot: "true"}
  - source: The same
    by: [managed]
    when: [preemptible]
    labels: {cloud.google.com/gke-preemptible: "true"}
  - source: The same
    by: [managed]
    when: [cloud.google.com/gke-spot=true]
    labels: {cloud.google.com/gke-provisioning: spot}
  - source: The same
    by: [managed]
    when: [cloud.google.com/gke-preemptible=true]
    labels: {cloud.google.com/gke-provisioning: preemptible}

  - source: Labels of real nodes, and Google's pages on GPUs and on GKE Sandbox
    by: [managed]
    labels:
      cloud.google.com/gke-spot: <absent>
      cloud.google.com/gke-preemptible: <absent>
      cloud.google.com/gke-provisioning: standard
      cloud.google.com/gke-accelerator: <gpu>
      cloud.google.com/machine-family: <family>
      sandbox.gke.io/runtime: <sandbox>
  - source: Labels of real nodes
    when: [topology.kubernetes.io/zone=*]
    labels: {topology.gke.io/zone: <topology.kubernetes.io/zone>}
  - source: GoogleCloudPlatform/compute-class-api. Users set it, to make a pool part of a class.
    when: [labels-known]
    labels: {cloud.google.com/compute-class: <absent>}
  - source: Only a node pool has a name
    by: [self-managed, karpenter]
    labels: {cloud.google.com/gke-nodepool: <absent>}

  - source: The autoscaler, pkg/autoprovisioning/injection.go
    by: [managed]
    when: [cloud.google.com/gke-accelerator]
    taints: ["nvidia.com/gpu=present:NoSchedule"]
  - source: The same
    by: [managed]
    when: [tpu]
    taints: ["google.com/tpu=present:NoSchedule"]
  - source: The same
    by: [managed]
    when: [kubernetes.io/arch=arm64]
    taints: ["kubernetes.io/arch=arm64:NoSchedule"]
  - source: Google's page on GKE Sandbox
    by: [managed]
    taintsLikeLabels: [sandbox.gke.io/runtime]
  - source: Google's page on Windows Server node pools
    by: [managed]
    when: [kubernetes.io/os=windows]
    taints: ["node.kubernetes.io/os=windows:NoSchedule"]

admission:
  source: Google's pages on GPUs, Arm and Windows. GKE's webhooks are closed, so none of this was read in code.
  plugins: [ExtendedResourceToleration]
  toleratesWhenSelected:
    kubernetes.io/arch=arm64: "kubernetes.io/arch=arm64:NoSchedule"
    kubernetes.io/os=windows: "node.kubernetes.io/os=windows:NoSchedule"

onDemand:
  source: >-
    Google's pages on Autopilot, on its resource requests and on compute classes; the autoscaler, pkg/autoprovisioning/machineselection/;
    GoogleCloudPlatform/compute-class-api
  largestPod: {cpu: 30, memory: 110Gi}
  classes:
    Accelerator: {arch: amd64, needsAccelerator: true}
    Balanced: {arch: amd64, choosesFamily: true, largestPod: {cpu: 222, memory: 851Gi}}
    Performance: {}
    Scale-Out: {choosesFamily: true, largestPod: {cpu: 54, memory: 216Gi}, largestArmPod: {cpu: 43, memory: 172Gi}}
    autopilot: {arch: amd64, onStandardFrom: 34}
    autopilot-arm: {arch: arm64, onStandardFrom: 36, onAutopilotFrom: 35}
    autopilot-arm-spot: {arch: arm64, onStandardFrom: 36, onAutopilotFrom: 35}
    autopilot-spot: {arch: amd64, onStandardFrom: 34}
  labelsOnRequest:
    - cloud.google.com/machine-family
    - cloud.google.com/gke-spot
    - cloud.google.com/gke-accelerator
    - cloud.google.com/gke-accelerator-count
    - cloud.google.com/gke-ephemeral-storage-local-ssd
    - cloud.google.com/gke-placement-group
    - cloud.google.com/private-node
    - sandbox.gke.io/runtime
  chosenByClass:
    - node.kubernetes.io/instance-type
    - cloud.google.com/machine-family
    - cloud.google.com/machine-type
    - cloud.google.com/gke-spot
    - cloud.google.com/gke-accelerator
    - cloud.google.com/gke-ephemeral-storage-local-ssd
    - cloud.google.com/gke-gpu-driver-version
    - cloud.google.com/reservation-name
    - cloud.google.com/reservation-project
    - cloud.google.com/reservation-affinity
    - cloud.google.com/gke-boot-disk
    - cloud.google.com/gke-boot-disk-size
    - cloud.google.com/gke-node-pool-group-name
    - cloud.google.com/gke-workload-type
  refusedByAutopilot:
    - cloud.google.com/gke-nodepool
    - beta.kubernetes.io/os
    - beta.kubernetes.io/arch
    - kubernetes.io/hostname

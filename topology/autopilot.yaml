platform: gke-autopilot
kubeVersion: "1.34"

computeClasses:
  Balanced: {} # built in, so no manifest is written
  inference:
    spec:
      priorities:
        - gpu: {type: nvidia-l4, count: 1}
      nodePoolAutoCreation: {enabled: true}
      nodePoolConfig:
        nodeLabels: {dedicated: inference}
        taints: [{key: dedicated, value: inference, effect: NoSchedule}]

namespaces:
  batch: {computeClass: Balanced}

apps:
  web:
    profile: plain
    computeClass: Balanced
    spread: [zone, host]
    helm: {chart: examples/charts/web}
  model-server:
    profile: plain
    computeClass: inference
    helm: {chart: examples/charts/web}

provenOn: grafana 12.11.1
components:
  main:
    path: "."
    workloads: ["Deployment/*", "StatefulSet/*"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: grafana}
  image-renderer:
    path: imageRenderer
    fields: {topologySpreadConstraints: false}
    workloads: ["Deployment/{release}*-image-renderer"]
    podLabels:
      app.kubernetes.io/instance: "{release}"
      app.kubernetes.io/name: grafana-image-renderer

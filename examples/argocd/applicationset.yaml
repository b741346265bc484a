apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: apps
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - clusters: {}
          - list:
              elements: [{app: contour}, {app: web}]
  template:
    metadata:
      name: "{{ .app }}-{{ .nameNormalized }}"
    spec:
      project: default
      destination: {server: "{{ .server }}", namespace: "{{ .app }}"}
      source:
        repoURL: https://git.example.org/fleet
        path: "examples/charts/{{ .app }}"
        helm:
          releaseName: "{{ .app }}" # which also ties it to its entry under `apps`
          valueFiles:
            - "/generated/{{ .name }}/{{ .app }}/values.yaml" # last, after any of your own

# One Application for each generated Contour release. Argo CD's cluster names are the topology's.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: contour
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git:
        repoURL: &repository https://git.example/platform/fleet.git
        revision: main
        directories:
          - path: generated/*/contour-*
  template:
    metadata:
      name: "{{ index .path.segments 1 }}-{{ .path.basename }}"
    spec:
      project: default
      destination:
        name: "{{ index .path.segments 1 }}"
        namespace: "{{ .path.basename }}"
      sources:
        - repoURL: *repository
          targetRevision: main
          path: examples/charts/contour
          helm:
            releaseName: "{{ .path.basename }}"
            valueFiles:
              - $values/{{ .path.path }}/values.yaml # last, after any of your own
        - repoURL: *repository
          targetRevision: main
          ref: values

# Flux takes values from a ConfigMap. It builds with `--load-restrictor LoadRestrictionsNone`, so the file may lie outside.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: contour-external
resources: [release.yaml]
configMapGenerator:
  - name: contour-external-placement
    files:
      - values.yaml=../../../generated/gke-asia/contour-external/values.yaml
configurations: [names.yaml]

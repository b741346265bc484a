releases:
  - name: contour-external
    namespace: contour-external
    chart: ../charts/contour
    values:
      - ../../generated/gke-asia/contour-external/values.yaml # last, after any of your own

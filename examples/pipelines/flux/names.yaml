# The ConfigMap's name holds a hash of its content, so a new placement changes the HelmRelease and rolls out at once.
nameReference:
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - {kind: HelmRelease, path: spec/valuesFrom/name}

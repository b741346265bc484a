# Every field of the objects that topogen follows. A test holds this to their CRDs.
#
# A field that is listed by itself is read. One under `no bearing` can't change where a pod goes, so
# only its type is checked. One under `in doubt` could, and is not followed. Any other is a doubt too.
#
# A type is text, flag, number, texts (a map of them), map, list or any; `a|b` for one of some words;
# `[TYPE]` for a list; or a map of further fields.

object: &object
  apiVersion: text
  kind: text
  metadata:
    name: text
    generateName: text
    namespace: text
    labels: texts
    annotations: texts
    ownerReferences: list
    no bearing:
      creationTimestamp: any
      deletionGracePeriodSeconds: number
      deletionTimestamp: any
      finalizers: list
      generation: number
      managedFields: list
      resourceVersion: text
      selfLink: text
      uid: text
  sops: map
  no bearing: {operation: map, status: map}

patch: &patch
  patch: text
  path: text
  options: map
  target:
    annotationSelector: text
    group: text
    kind: text
    labelSelector: text
    name: text
    namespace: text
    version: text

selector: &selector
  matchLabels: texts
  matchExpressions: [{key: text, operator: text, values: [text]}]

source: &source
  chart: text
  path: text
  ref: text
  repoURL: text
  targetRevision: text
  plugin: map
  directory:
    exclude: text
    include: text
    recurse: flag
    # A Jsonnet file is a doubt by itself.
    no bearing: {jsonnet: map}
    in doubt: {disableExtensionFilter: makes Argo CD read files of any name}
  helm:
    apiVersions: [text]
    fileParameters: [{name: text, path: text}]
    ignoreMissingValueFiles: flag
    kubeVersion: text
    namespace: text
    parameters: [{name: text, value: text, forceString: flag}]
    releaseName: text
    skipSchemaValidation: flag
    valueFiles: [text]
    values: text
    valuesObject: map
    no bearing: {passCredentials: flag, skipCrds: flag, skipTests: flag, version: text}
  kustomize:
    apiVersions: [text]
    commonAnnotations: texts
    commonLabels: texts
    components: [text]
    ignoreMissingComponents: flag
    kubeVersion: text
    labelIncludeTemplates: flag
    labelWithoutSelector: flag
    namePrefix: text
    nameSuffix: text
    namespace: text
    patches: [*patch]
    replicas: [{name: text, count: any}]
    no bearing:
      commonAnnotationsEnvsubst: flag
      forceCommonAnnotations: flag
      forceCommonLabels: flag
      images: list
      version: text
  no bearing: {name: text, tagPrefix: text}

Application:
  <<: *object
  spec:
    destination: {name: text, namespace: text, server: text}
    source: *source
    sources: [*source]
    sourceHydrator:
      drySource: *source
      no bearing: {hydrateTo: map, syncSource: map}
    syncPolicy:
      managedNamespaceMetadata: {annotations: texts, labels: texts}
      syncOptions: [text]
      no bearing: {automated: map, retry: map}
    no bearing: {ignoreDifferences: list, info: list, project: text, revisionHistoryLimit: number}

# Its templates are checked as the Applications that they become.
ApplicationSet:
  <<: *object
  spec:
    generators: list
    goTemplate: flag
    goTemplateOptions: [missingkey=error|missingkey=zero|missingkey=default|missingkey=invalid]
    template: map
    templatePatch: text
    no bearing:
      applyNestedSelectors: flag
      ignoreApplicationDifferences: list
      preservedFields: map
      strategy: map
      syncPolicy: map

# One of an ApplicationSet's, at any depth.
generator:
  selector: *selector
  list: {elements: [map], elementsYaml: text, template: map}
  clusters: {flatList: flag, selector: *selector, template: map, values: texts}
  git:
    directories: [{path: text, exclude: flag}]
    files: [{path: text, exclude: flag}]
    pathParamPrefix: text
    repoURL: text
    template: map
    values: texts
    no bearing: {requeueAfterSeconds: number, revision: text}
  matrix: {generators: list, template: map}
  merge: {generators: list, mergeKeys: [text], template: map}
  # Each of these asks a service, which its reader says.
  clusterDecisionResource: map
  plugin: map
  pullRequest: map
  scmProvider: map

reference: &reference {kind: text, name: text, namespace: text, no bearing: {apiVersion: text}}

Kustomization:
  <<: *object
  spec:
    commonMetadata: {annotations: texts, labels: texts}
    components: [text]
    ignoreMissingComponents: flag
    kubeConfig: map
    namePrefix: text
    nameSuffix: text
    patches: [*patch]
    patchesJson6902: [map]
    patchesStrategicMerge: [map]
    path: text
    postBuild:
      substitute: texts
      substituteFrom: [{kind: Secret|ConfigMap, name: text, optional: flag}]
      substituteStrategy: text
    sourceRef: *reference
    targetNamespace: text
    no bearing:
      buildMetadata: list
      decryption: map
      deletionPolicy: text
      dependsOn: list
      force: flag
      healthCheckExprs: list
      healthChecks: list
      ignore: list
      images: list
      interval: text
      prune: flag
      retryInterval: text
      serviceAccountName: text
      suspend: flag
      timeout: text
      validation: text
      wait: flag

chart: &chart
  chart: text
  ignoreMissingValuesFiles: flag
  sourceRef: *reference
  valuesFile: text
  valuesFiles: [text]
  version: text
  no bearing: {accessFrom: map, interval: text, reconcileStrategy: text, suspend: flag, verify: map}

action: &action
  cleanupOnFail: flag
  crds: text
  createNamespace: flag
  deletionPropagation: text
  disableOpenAPIValidation: flag
  disableTakeOwnership: flag
  disableWait: flag
  disableWaitForJobs: flag
  force: flag
  keepHistory: flag
  recreate: flag
  remediation: map
  replace: flag
  serverSideApply: any
  skipCRDs: flag
  strategy: map
  timeout: text

HelmRelease:
  <<: *object
  spec:
    chart: {spec: *chart, no bearing: {metadata: map}}
    chartRef: *reference
    commonMetadata: {annotations: texts, labels: texts}
    install: {disableHooks: flag, disableSchemaValidation: flag, no bearing: *action}
    upgrade:
      disableHooks: flag
      no bearing: {<<: *action, chartNameChangeStrategy: text, disableSchemaValidation: flag}
      in doubt: {preserveValues: keeps values that git no longer has}
    rollback: {disableHooks: flag, no bearing: *action}
    uninstall: {disableHooks: flag, no bearing: *action}
    kubeConfig: map
    postRenderStrategy: nohooks|combined|separate
    postRenderers:
      - kustomize:
          patches: [*patch]
          patchesJson6902: [map]
          patchesStrategicMerge: [map]
          no bearing: {images: list}
    releaseName: text
    targetNamespace: text
    values: any
    valuesFrom:
      - kind: Secret|ConfigMap
        literal: flag
        name: text
        optional: flag
        targetPath: text
        valuesKey: text
    no bearing:
      dependsOn: list
      driftDetection: map
      healthCheckExprs: list
      interval: text
      maxHistory: number
      persistentClient: flag
      serviceAccountName: text
      storageNamespace: text
      suspend: flag
      test: map
      timeout: text
      waitStrategy: map

access: &access
  accessFrom: map
  certSecretRef: map
  insecure: flag
  interval: text
  provider: text
  proxySecretRef: map
  secretRef: map
  serviceAccountName: text
  suspend: flag
  timeout: text
  verify: map

GitRepository:
  <<: *object
  spec:
    ignore: text
    include: [{fromPath: text, toPath: text, repository: {name: text}}]
    sparseCheckout: [text]
    url: text
    # The working tree stands for any revision.
    no bearing: {<<: *access, gitImplementation: text, recurseSubmodules: flag, ref: map}

OCIRepository:
  <<: *object
  spec:
    ignore: text
    ref:
      digest: text
      semver: text
      tag: text
      in doubt: {semverFilter: chooses among the registry's tags}
    url: text
    no bearing: {<<: *access, layerSelector: map}

Bucket:
  <<: *object
  spec:
    bucketName: text
    ignore: text
    no bearing: {<<: *access, endpoint: text, region: text, sts: map}
    in doubt: {prefix: leaves files out}

HelmRepository:
  <<: *object
  spec:
    url: text
    no bearing: {<<: *access, passCredentials: flag, type: text}

HelmChart:
  <<: *object
  spec: *chart

ArtifactGenerator:
  <<: *object
  spec:
    artifacts:
      - name: text
        copy: [{exclude: [text], from: text, strategy: text, to: text}]
        no bearing: {originRevision: text, revision: text}
    sources: [{alias: text, kind: text, name: text, namespace: text}]
    no bearing: {commonMetadata: map}

# The keys of a kustomization that topogen reads for itself. kustomize checks all the others.
helmCharts:
  - additionalValuesFiles: [text]
    apiVersions: [text]
    includeCRDs: flag
    kubeVersion: text
    name: text
    namespace: text
    releaseName: text
    repo: text
    skipHooks: flag
    valuesFile: text
    valuesInline: map
    valuesMerge: merge|override|replace
    version: any
    no bearing: {debug: flag, devel: flag, skipTests: flag}
    in doubt: {nameTemplate: works out the release's name}

helmGlobals:
  chartHome: text
  no bearing: {configHome: text}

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
    revision: text
    values: texts
    no bearing: {requeueAfterSeconds: number}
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
    ref: {branch: text, commit: text, name: text, semver: text, tag: text}
    sparseCheckout: [text]
    url: text
    no bearing: {<<: *access, gitImplementation: text, recurseSubmodules: flag}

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

FluxInstance:
  <<: *object
  spec:
    kustomize: {patches: [*patch]}
    sync:
      kind: GitRepository|OCIRepository|Bucket
      name: text
      path: text
      ref: text
      url: text
      no bearing: {interval: text, provider: text, pullSecret: text}
    # These are of Flux's own controllers, whose pods the operator makes.
    no bearing:
      cluster: map
      commonMetadata: map
      components: list
      distribution: map
      migrateResources: flag
      sharding: map
      storage: map
      wait: flag

ResourceSet:
  <<: *object
  spec:
    commonMetadata: {annotations: texts, labels: texts}
    inputStrategy: {includeEmptyProviders: flag, name: Flatten|Permute}
    inputs: [map]
    inputsFrom: [{name: text, selector: *selector, no bearing: {apiVersion: text, kind: text}}]
    resources: [map]
    resourcesTemplate: text
    steps: [{resources: [map], resourcesTemplate: text, no bearing: {name: text, timeout: text}}]
    no bearing: {dependsOn: list, serviceAccountName: text, wait: flag}

# A type that asks a service is a doubt by itself.
ResourceSetInputProvider:
  <<: *object
  spec:
    defaultValues: map
    type: text
    no bearing: {<<: *access, filter: map, schedule: list, selectors: list, skip: map, url: text}

# The keys of a kustomization that topogen reads for itself. kustomize checks all the others.
helmCharts:
  - &helmChart
    additionalValuesFiles: [text]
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
    no bearing: {configHome: text, debug: flag, devel: flag, skipTests: flag}
    in doubt: {nameTemplate: works out the release's name}

HelmChartInflationGenerator: {<<: *helmChart, apiVersion: text, kind: text, metadata: map, chartHome: text}

helmGlobals:
  chartHome: text
  no bearing: {configHome: text}

# The Helm provider's resource. Terraform converts between strings, numbers and booleans.
helm_release:
  chart: any
  disable_webhooks: flag
  name: any
  namespace: any
  repository: any
  set: list
  set_list: list
  set_sensitive: list
  set_wo: list
  values: list
  version: any
  in doubt:
    postrender: names a program, and topogen never runs one
    reuse_values: keeps values that git no longer has
  no bearing:
    {atomic: any, cleanup_on_fail: any, count: any, create_namespace: any, dependency_update: any,
     depends_on: any, description: any, devel: any, disable_crd_hooks: any, disable_openapi_validation: any,
     for_each: any, force_update: any, keyring: any, lifecycle: any, lint: any, max_history: any,
     pass_credentials: any, provider: any, provisioner: any, recreate_pods: any, render_subchart_notes: any,
     replace: any, repository_ca_file: any, repository_cert_file: any, repository_key_file: any,
     repository_password: any, repository_username: any, reset_values: any, set_wo_revision: any,
     skip_crds: any, take_ownership: any, timeout: any, timeouts: any, upgrade_install: any, verify: any,
     wait: any, wait_for_jobs: any}

helmfileOptions: &helmfileOptions
  {atomic: any, cascade: any, cleanupOnFail: any, createNamespace: any, deleteTimeout: any, deleteWait: any,
   devel: any, disableAutoDetectedKubeVersionForDiff: any, disableOpenAPIValidation: any,
   disableValidation: any, enableDNS: any, force: any, forceConflicts: any, helmStuckGrace: any,
   historyMax: any, insecureSkipTLSVerify: any, keyring: any, plainHttp: any, postRendererArgs: any,
   recreatePods: any, rollbackOnFailure: any, serverSide: any, skipCRDs: any, skipDeps: any, skipRefresh: any,
   suppressOutputLineRegex: any, syncReleaseLabels: any, takeOwnership: any, timeout: any, tillerless: any,
   tillerNamespace: any, tls: any, trackMode: any, verify: any, wait: any, waitForJobs: any, waitRetries: any}

# One part of a helmfile. Its releases are checked one by one.
helmfile:
  apiVersions: [text]
  bases: [text]
  environments: map
  helmDefaults:
    args: [text]
    skipSchemaValidation: flag
    syncArgs: [text]
    no bearing: {<<: *helmfileOptions, diffArgs: list, kubeContext: any, templateArgs: list}
    in doubt: &helmfileDoubts
      postRenderer: names a program, and topogen never runs one
      reuseValues: keeps values that git no longer has
  helmfiles: list
  kubeVersion: any
  missingFileHandler: text
  namespace: text
  releases: [map]
  repositories:
    - name: text
      oci: flag
      url: text
      no bearing:
        {caFile: any, certFile: any, keyFile: any, keyring: any, managed: any, passCredentials: any,
         password: any, plainHttp: any, registryConfig: any, skipTLSVerify: any, username: any, verify: any}
  templates: map
  values: list
  no bearing:
    {commonLabels: any, helmBinary: any, hooks: any, kubeContext: any, kustomizeBinary: any, llm: any,
     lockFilePath: any, missingFileHandlerConfig: any}
  in doubt:
    chart: takes the place of every release's chart
    defaultInherit: adds a template to every release

environment:
  missingFileHandler: text
  secrets: [text]
  values: list
  no bearing: {kubeContext: any, missingFileHandlerConfig: map}
  in doubt: {defaults: gives values in another order, mergeStrategy: gives values in another order}

helmfiles:
  path: text
  values: list
  no bearing: {selectorsInherited: flag}
  in doubt: {inherits: shares settings with it, selectors: chooses among its releases}

assignment: &assignment {file: text, name: text, value: any, values: list}

release:
  apiVersions: [text]
  chart: text
  condition: any
  conditionTemplate: any
  inherit: [{template: text, except: [text]}]
  installed: flag
  installedTemplate: any
  kubeContext: text
  kubeVersion: any
  missingFileHandler: text
  name: text
  namespace: text
  secrets: [text]
  set: [*assignment]
  setString: [*assignment]
  setTemplate: [*assignment]
  skipSchemaValidation: flag
  values: list
  valuesPathPrefix: text
  valuesTemplate: list
  version: any
  no bearing:
    {<<: *helmfileOptions,
     adopt: any, description: any, disableValidationOnInstall: any, hooks: any, kubedogBurst: any,
     kubedogQPS: any, labels: any, missingFileHandlerConfig: any, needs: any, skipKinds: any,
     suppressDiff: any, trackFailedLogs: any, trackFailOnError: any, trackKinds: any, trackLogs: any,
     trackResources: any, trackTimeout: any, unitTests: any, updateStrategy: any, verifyTemplate: any,
     waitTemplate: any}
  in doubt:
    <<: *helmfileDoubts
    dependencies: adds charts
    directory: is made into a chart
    env: takes values from variables
    forceGoGetter: downloads its chart in another way
    forceNamespace: moves its objects
    jsonPatches: changes its render
    strategicMergePatches: changes its render
    transformers: changes its render

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -executor
labels:
  - {pairs: {app.kubernetes.io/component: executor}, includeSelectors: true}
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: paraph-executor}
      - {op: replace, path: /spec/template/spec/containers/0/envFrom/0/secretRef/name, value: paraph-executor-env}

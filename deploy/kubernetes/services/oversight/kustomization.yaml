apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -oversight
labels:
  - {pairs: {app.kubernetes.io/component: oversight}, includeSelectors: true}
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: paraph-oversight}
      - {op: replace, path: /spec/template/spec/containers/0/envFrom/0/secretRef/name, value: paraph-oversight-env}

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -inbox
labels:
  - {pairs: {app.kubernetes.io/component: inbox}, includeSelectors: true}
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: paraph-inbox}
      - {op: replace, path: /spec/template/spec/containers/0/envFrom/0/secretRef/name, value: paraph-inbox-env}

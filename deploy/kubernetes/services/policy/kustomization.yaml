apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -policy
labels:
  - {pairs: {app.kubernetes.io/component: policy}, includeSelectors: true}
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: paraph-policy}
      - {op: replace, path: /spec/template/spec/containers/0/envFrom/0/secretRef/name, value: paraph-policy-env}

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -triage
labels:
  - {pairs: {app.kubernetes.io/component: triage}, includeSelectors: true}
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: paraph-triage}
      - {op: replace, path: /spec/template/spec/containers/0/envFrom/0/secretRef/name, value: paraph-triage-env}

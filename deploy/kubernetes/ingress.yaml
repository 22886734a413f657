apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: paraph}
spec:
  tls: [{hosts: [paraph.example.com], secretName: paraph-tls}]
  rules:
    - host: paraph.example.com
      http:
        paths:
          - {path: /v1/proposals, pathType: Prefix, backend: {service: {name: paraph-proposal, port: {name: http}}}}
          - {path: /mcp, pathType: Prefix, backend: {service: {name: paraph-proposal, port: {name: http}}}}
          - {path: /v1/work, pathType: Prefix, backend: {service: {name: paraph-executor, port: {name: http}}}}
          - {path: /v1/audit, pathType: Prefix, backend: {service: {name: paraph-audit, port: {name: http}}}}
          - {path: /v1/oversight, pathType: Prefix, backend: {service: {name: paraph-oversight, port: {name: http}}}}
          - {path: /oversight, pathType: Prefix, backend: {service: {name: paraph-oversight, port: {name: http}}}}
          - {path: /v1/events, pathType: Prefix, backend: {service: {name: paraph-triage, port: {name: http}}}}
          - {path: /, pathType: Prefix, backend: {service: {name: paraph-inbox, port: {name: http}}}}

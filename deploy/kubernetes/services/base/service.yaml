apiVersion: apps/v1
kind: Deployment
metadata: {name: paraph}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  template:
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8481"}
    spec:
      automountServiceAccountToken: false
      # A Service named paraph-... would otherwise set variables that begin with PARAPH_.
      enableServiceLinks: false
      # Calls under way end and are recorded first.
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {}}}
      containers:
        - name: paraph
          image: paraph
          args: [serve, --log-format=json, --only=$(SERVICE)]
          env:
            - {name: SERVICE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}}}
            - {name: GOMEMLIMIT, value: 1600MiB}
          envFrom:
            - secretRef: {name: paraph-SERVICE-env, optional: true}
            - configMapRef: {name: paraph-hashes}
          ports: [{name: http, containerPort: 8480}, {name: metrics, containerPort: 8481}]
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 2, failureThreshold: 30}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 2, failureThreshold: 2}
          # Lets the ingress stop sending before the listener closes.
          lifecycle: {preStop: {sleep: {seconds: 3}}}
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 2Gi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: keys, mountPath: /run/paraph, readOnly: true}
            - {name: config, mountPath: /etc/paraph, readOnly: true}
            - {name: index, mountPath: /var/lib/paraph}
            - {name: tmp, mountPath: /tmp}
      volumes:
        # The mode is 0440.
        - {name: keys, secret: {secretName: paraph-SERVICE, defaultMode: 288}}
        - {name: config, configMap: {name: paraph}}
        # The index is rebuilt from the audit log in each new pod.
        - {name: index, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: paraph}
spec:
  ports: [{name: http, port: 8480, targetPort: http}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: paraph}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {}}

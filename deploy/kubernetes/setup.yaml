# Creates the streams that are missing. It waits for the secret paraph-admin, which can be deleted once it has run.
apiVersion: batch/v1
kind: Job
metadata: {name: paraph-setup}
spec:
  ttlSecondsAfterFinished: 600
  template:
    metadata: {labels: {app.kubernetes.io/name: paraph-setup}}
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: paraph
          image: paraph
          args: [cluster, setup, /run/cluster]
          envFrom: [configMapRef: {name: paraph-hashes}]
          resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 256Mi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: keys, mountPath: /run/cluster/admin, readOnly: true}
            - {name: config, mountPath: /etc/paraph, readOnly: true}
      volumes:
        # The mode is 0440.
        - {name: keys, secret: {secretName: paraph-admin, defaultMode: 288}}
        - {name: config, configMap: {name: paraph}}

# Does the jobs. Its disk holds only caches, so it can be scaled and replaced freely.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: doubt-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: doubt, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: doubt, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      hostUsers: false # procMount: Unmasked requires it
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
      containers:
        - name: doubt
          image: doubt
          args: [serve, --role, worker]
          envFrom:
            - secretRef: {name: doubt}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe: # allows for a migration
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe: # patient, since tests keep the processors busy
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: "2", memory: 4Gi, ephemeral-storage: 60Gi}
            limits: {memory: 16Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            # bubblewrap needs the next three, and no capability.
            seccompProfile: {type: Unconfined} # to make user namespaces
            appArmorProfile: {type: Unconfined} # to mount inside them
            procMount: Unmasked # to mount a new /proc
          volumeMounts:
            - {name: data, mountPath: /var/lib/doubt}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}

# Stores webhooks and serves the pages. It runs no repository's code, so it needs no sandbox.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: doubt-web
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: doubt, app.kubernetes.io/component: web}
  template:
    metadata:
      labels: {app.kubernetes.io/name: doubt, app.kubernetes.io/component: web}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: doubt
          image: doubt
          args: [serve, --role, web]
          envFrom:
            - secretRef: {name: doubt}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe: # allows for a migration
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop: # until the Service has stopped sending webhooks here
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/doubt}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: doubt-web
spec:
  selector: {app.kubernetes.io/name: doubt, app.kubernetes.io/component: web}
  ports:
    - {name: http, port: 80, targetPort: http}

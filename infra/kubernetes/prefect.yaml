apiVersion: v1
kind: Service
metadata:
  name: prefect
spec:
  selector: { app: prefect }
  ports: [port: 4200]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: prefect
spec:
  # Two at once could both migrate the database.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: prefect }
  template:
    metadata:
      labels: { app: prefect, tier: server }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: prefect
          image: gdllm
          args: [prefect, server, start, --host=0.0.0.0]
          envFrom: [configMapRef: { name: prefect }]
          env:
            - name: PREFECT_SERVER_DATABASE_PASSWORD
              valueFrom: { secretKeyRef: { name: gdllm, key: PREFECT_DATABASE_PASSWORD } }
            - name: PREFECT_SERVER_API_AUTH_STRING
              valueFrom: { secretKeyRef: { name: gdllm, key: PREFECT_API_AUTH_STRING } }
          readinessProbe:
            httpGet: { port: 4200, path: /api/ready }
            timeoutSeconds: 10
          resources:
            requests: { cpu: 250m, memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }

apiVersion: v1
kind: Service
metadata:
  name: mlflow
spec:
  selector: { app: mlflow }
  ports: [port: 5000]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mlflow
spec:
  # Two at once could both migrate the database.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: mlflow }
  template:
    metadata:
      labels: { app: mlflow, tier: server }
    spec:
      automountServiceAccountToken: false
      # Its own Service would set MLFLOW_PORT to a URL, which the server reads as its port.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: mlflow
          image: gdllm
          args: [mlflow, server, --host=0.0.0.0, --app-name=basic-auth]
          envFrom: [configMapRef: { name: mlflow }]
          env:
            - name: PGPASSWORD
              valueFrom: { secretKeyRef: { name: gdllm, key: MLFLOW_DATABASE_PASSWORD } }
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: gdllm, key: S3_SECRET_KEY } }
            - name: MLFLOW_AUTH_ADMIN_PASSWORD
              valueFrom: { secretKeyRef: { name: gdllm, key: MLFLOW_TRACKING_PASSWORD } }
            - name: MLFLOW_FLASK_SERVER_SECRET_KEY
              valueFrom: { secretKeyRef: { name: gdllm, key: MLFLOW_FLASK_SERVER_SECRET_KEY } }
          volumeMounts:
            - { name: auth, mountPath: /etc/gdllm }
          readinessProbe:
            httpGet: { port: 5000, path: /health }
            timeoutSeconds: 10
          resources:
            requests: { cpu: 250m, memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      volumes:
        - { name: auth, configMap: { name: mlflow-auth } }

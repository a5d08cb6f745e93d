apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  selector: { app: postgres }
  ports: [port: 5432]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
spec:
  serviceName: postgres
  selector:
    matchLabels: { app: postgres }
  template:
    metadata:
      labels: { app: postgres, tier: store }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: postgres
          image: postgres:18.6-bookworm
          env:
            - name: POSTGRES_PASSWORD
              valueFrom: { secretKeyRef: { name: gdllm, key: POSTGRES_PASSWORD } }
            - name: PREFECT_DATABASE_PASSWORD
              valueFrom: { secretKeyRef: { name: gdllm, key: PREFECT_DATABASE_PASSWORD } }
            - name: MLFLOW_DATABASE_PASSWORD
              valueFrom: { secretKeyRef: { name: gdllm, key: MLFLOW_DATABASE_PASSWORD } }
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql }
            - { name: databases, mountPath: /docker-entrypoint-initdb.d }
          readinessProbe:
            exec: { command: [pg_isready, --host=127.0.0.1, --username=postgres] }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      volumes:
        - { name: databases, configMap: { name: databases } }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }

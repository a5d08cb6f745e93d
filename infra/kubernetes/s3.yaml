apiVersion: v1
kind: Service
metadata:
  name: s3
spec:
  selector: { app: s3 }
  ports: [port: 8333]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: s3
spec:
  serviceName: s3
  selector:
    matchLabels: { app: s3 }
  template:
    metadata:
      labels: { app: s3, tier: store }
    spec:
      automountServiceAccountToken: false
      # Its own Service would set S3_PORT to a URL, which SeaweedFS reads as its port.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: s3
          image: chrislusf/seaweedfs:4.18
          # Only the S3 gateway asks for a key, so SeaweedFS's other parts stay on the pod's loopback.
          command: [weed, server]
          args:
            - -dir=/data
            - -ip=127.0.0.1
            - -volume.max=0
            - -master.volumeSizeLimitMB=1024
            - -master.telemetry=false
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port.iceberg=0
          env:
            - { name: AWS_ACCESS_KEY_ID, value: gdllm }
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: gdllm, key: S3_SECRET_KEY } }
          volumeMounts:
            - { name: data, mountPath: /data }
          readinessProbe:
            httpGet: { port: 8333, path: /healthz }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 100Gi }

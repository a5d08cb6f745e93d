# The base models. GPU jobs on several nodes at once need ReadWriteMany here.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: gdllm-cache
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 100Gi }

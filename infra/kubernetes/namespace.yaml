apiVersion: v1
kind: Namespace
metadata:
  name: gdllm
  labels:
    # Whatever a job template asks for, no pod here is root or privileged, or mounts a node's folders.
    pod-security.kubernetes.io/enforce: restricted

# Pods that no other policy selects take no connections. `kubectl port-forward` is not affected.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: closed
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: servers
spec:
  podSelector:
    matchLabels: { tier: server }
  ingress:
    - from: [podSelector: {}]
      ports: [port: 4200, port: 5000]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: stores
spec:
  podSelector:
    matchLabels: { tier: store }
  ingress:
    - from:
        - podSelector:
            matchLabels: { tier: server }
      ports: [port: 5432, port: 8333]

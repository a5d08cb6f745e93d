# A worker for each pool. They only create Jobs, so one small pod holds all three.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: workers
spec:
  selector:
    matchLabels: { app: workers }
  template:
    metadata:
      labels: { app: workers }
    spec:
      serviceAccountName: worker
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # A changed setting or image makes a new pod, and so registers again.
        - name: register
          image: gdllm
          args:
            - gdllm
            - register
            - --workers=kubernetes
            - --gpu-limit=$(GDLLM_GPU_LIMIT)
            - --job=namespace=$(NAMESPACE)
            - --job=cpu_image=$(GDLLM_CPU_IMAGE)
            - --job=gpu_image=$(GDLLM_GPU_IMAGE)
            - --job=gpus=$(GDLLM_GPUS)
            - --job=data=$(GDLLM_DATA)
          envFrom: [configMapRef: { name: workers }, configMapRef: { name: settings }]
          env:
            - &login
              name: PREFECT_API_AUTH_STRING
              valueFrom: { secretKeyRef: { name: gdllm, key: PREFECT_API_AUTH_STRING } }
            - name: NAMESPACE
              valueFrom: &namespace { fieldRef: { fieldPath: metadata.namespace } }
          resources: &resources
            requests: { cpu: 100m, memory: 256Mi }
          securityContext: &confined
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      containers:
        - name: orchestrator
          image: gdllm
          args: [prefect, worker, start, --type=kubernetes, --pool=gdllm-orchestrator]
          envFrom: [configMapRef: { name: workers }]
          env:
            - *login
            # Its observer reports on every pool's jobs. By default it would watch the whole cluster.
            - name: PREFECT_INTEGRATIONS_KUBERNETES_OBSERVER_NAMESPACES
              valueFrom: *namespace
          resources: *resources
          securityContext: *confined
        - name: cpu
          image: gdllm
          args: [prefect, worker, start, --type=kubernetes, --pool=gdllm-cpu]
          envFrom: [configMapRef: { name: workers }]
          env: &without-observer
            - *login
            - { name: PREFECT_INTEGRATIONS_KUBERNETES_OBSERVER_ENABLED, value: "false" }
          resources: *resources
          securityContext: *confined
        - name: gpu
          image: gdllm
          args: [prefect, worker, start, --type=kubernetes, --pool=gdllm-gpu]
          envFrom: [configMapRef: { name: workers }]
          env: *without-observer
          resources: *resources
          securityContext: *confined

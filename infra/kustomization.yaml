# make cluster
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gdllm

resources:
  - kubernetes/namespace.yaml
  - kubernetes/rbac.yaml
  - kubernetes/network.yaml
  - kubernetes/postgres.yaml
  - kubernetes/s3.yaml
  - kubernetes/prefect.yaml
  - kubernetes/mlflow.yaml
  - kubernetes/workers.yaml
  - kubernetes/cache.yaml

configMapGenerator:
  - { name: settings, envs: [kubernetes/settings.env] }
  - { name: prefect, envs: [config/prefect.env] }
  - { name: mlflow, envs: [config/mlflow.env] }
  - { name: workers, envs: [config/workers.env] }
  - { name: mlflow-auth, files: [config/mlflow-auth.ini] }
  - { name: databases, files: [config/databases.sql] }

# The servers and workers run the image that the CPU pool's jobs run.
replacements:
  - source: { kind: ConfigMap, name: settings, fieldPath: data.GDLLM_CPU_IMAGE }
    targets:
      - select: { kind: Deployment }
        fieldPaths: [spec.template.spec.containers.*.image]
      - select: { kind: Deployment, name: workers }
        fieldPaths: [spec.template.spec.initContainers.*.image]

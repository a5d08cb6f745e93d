"""A real Kubernetes API server on loopback. It has no nodes, so its pods' containers run on a `Host`."""

import base64
import json
import re
import secrets
import subprocess
from contextlib import ExitStack, contextmanager

from tests.infra.host import Container
from tests.infra.programs import TOOLS, run
from tests.pipeline.harness import eventually, free_port

NAMESPACE = "gdllm"


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.claims = {}  # by name: the folder behind a volume claim that is not empty
        self.environment = {"HOME": str(folder), "KUBECONFIG": str(folder / "admin.kubeconfig")}

    @contextmanager
    def serving(self):
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        key, tokens, token = self.folder / "accounts.key", self.folder / "tokens.csv", secrets.token_hex()
        run("openssl", "genrsa", "-out", key, 2048)
        tokens.write_text(f"{token},admin,admin,system:masters\n")
        etcd = {
            "data-dir": self.folder / "etcd",
            "listen-client-urls": client,
            "advertise-client-urls": client,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
        }
        api = {
            "etcd-servers": client,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "10.0.0.0/24",
            "cert-dir": self.folder,
            "authorization-mode": "RBAC",
            "token-auth-file": tokens,
            "service-account-issuer": "https://127.0.0.1",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
        }
        with ExitStack() as cleanup:
            for program, flags in (("etcd", etcd), ("kube-apiserver", api)):
                log = cleanup.enter_context((self.folder / f"{program}.log").open("w"))
                command = [TOOLS / "bin" / program, *(f"--{flag}={value}" for flag, value in flags.items())]
                process = cleanup.enter_context(subprocess.Popen(command, stdout=log, stderr=log, env={}))
                cleanup.callback(process.kill)
            eventually((self.folder / "apiserver.key").exists)
            self._kubeconfig("admin", token)
            eventually(lambda: self.kubectl("get", "--raw", "/readyz", check=False).returncode == 0, every=2)
            yield self

    def kubectl(self, *arguments, **options):
        return run("kubectl", "--namespace", NAMESPACE, *arguments, environment=self.environment, **options)

    def get(self, *what):
        return json.loads(self.kubectl("get", *what, "--output", "json").stdout)

    def secret(self, name):
        return {key: base64.b64decode(value).decode() for key, value in self.get("secret", name)["data"].items()}

    def kubeconfig_of(self, account):
        return self._kubeconfig(account, self.kubectl("create", "token", account).stdout.strip())

    def admit(self, pod, **options):
        """Puts a pod through validation and admission, as its controller would."""
        manifest = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial"}, "spec": pod}
        return self.kubectl("create", "--dry-run=server", "--filename", "-", input=json.dumps(manifest), **options)

    def container_of(self, name, pod, container):
        """What a kubelet would run."""
        environment = {}
        if pod.get("enableServiceLinks", True):
            for service in self.get("services")["items"]:
                address = f"tcp://{service['spec']['clusterIP']}:{service['spec']['ports'][0]['port']}"
                environment[f"{service['metadata']['name'].upper()}_PORT"] = address
        for source in container.get("envFrom", []):
            environment |= self.get("configmap", source["configMapRef"]["name"])["data"]
        environment |= {variable["name"]: self._value(variable) for variable in container.get("env", [])}

        volumes = {volume["name"]: volume for volume in pod.get("volumes", [])}
        mounts = {m["mountPath"]: self._volume(volumes.get(m["name"], {})) for m in container.get("volumeMounts", [])}
        if pod.get("automountServiceAccountToken", True):
            mounts["/kubeconfig"] = self.kubeconfig_of(pod["serviceAccountName"]), True
            environment["KUBECONFIG"] = "/kubeconfig"

        words = container.get("command", []) + container.get("args", [])
        command = [re.sub(r"\$\((\w+)\)", lambda found: environment[found[1]], word) for word in words]
        return Container(name, container["image"], command, environment, mounts, pod["securityContext"]["runAsUser"])

    def _value(self, variable):
        match variable.get("valueFrom"):
            case {"secretKeyRef": {"name": name, "key": key}}:
                return self.secret(name)[key]
            case {"fieldRef": {"fieldPath": "metadata.namespace"}}:
                return NAMESPACE
        return variable.get("value", "")

    def _volume(self, volume):
        match volume:
            case {"configMap": {"name": name}}:
                (self.folder / name).mkdir(exist_ok=True)
                for file, text in self.get("configmap", name)["data"].items():
                    (self.folder / name / file).write_text(text)
                return self.folder / name, True
            case {"persistentVolumeClaim": {"claimName": name} as claim}:
                self.get("persistentvolumeclaim", name)
                return self.claims.get(name), claim.get("readOnly", False)
        return None, False

    def _kubeconfig(self, user, token):
        authority = base64.b64encode((self.folder / "apiserver.crt").read_bytes()).decode()
        server = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority-data": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "own", "cluster": server}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [{"name": "own", "context": {"cluster": "own", "user": user}}],
            "current-context": "own",
        }
        (path := self.folder / f"{user}.kubeconfig").write_text(json.dumps(config))
        return path

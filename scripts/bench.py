#!/usr/bin/env python3
"""Measures topogen against plain programs on the same input, in paired runs. See docs/figures.md.

Usage: scripts/bench.py TOPOGEN [generate|verify|flux|cache|hub|adopt|manifests|terraform|import|regenerate|revision|report]...

`verify` and `flux` need TOPOGEN_CHARTS, a folder of real charts with their dependencies.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

PAIRS = 7
Words = list[str | Path]
Timer = Callable[[], float]


class Cost(NamedTuple):
    """A program's wall time, processor time and peak memory."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def run(words: Words, stdin: Path | None = None) -> Cost:
    with open(stdin or os.devnull, "rb") as source:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, words)), stdin=source, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {words}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def report(what: str, figure: float, target: float | None, unit: str = "x", note: str = "") -> None:
    if target is None:
        print(f"{what:<52} {figure:>6.2f}{unit}   no target  {note}", flush=True)
        return
    verdict = "ok" if figure <= target else "MISSED"
    print(f"{what:<52}{figure:7.2f}{unit:<3} target {target:g}{unit:<3} {verdict}  {note}", flush=True)


def compare(what: str, ours: Timer, theirs: Timer, target: float | None, pairs: int = PAIRS) -> None:
    """The median ratio of pairs that take turns at going first, after one to warm up."""
    times = [(ours(), theirs()) if pair % 2 else (theirs(), ours())[::-1] for pair in range(pairs + 1)][1:]
    ratios = [a / b for a, b in times]
    note = f"({min(ratios):.2f} to {max(ratios):.2f}; {statistics.median(a for a, _ in times):.2f} s)"
    report(what, statistics.median(ratios), target, note=note)


def pools(count: int) -> str:
    pool = '  pool-{0}:\n    labels: {{dedicated: pool-{0}}}\n    taints: ["dedicated=pool-{0}:NoSchedule"]\n'
    return "platform: gke\npools:\n" + "".join(map(pool.format, range(count)))


def write_fleet(root: Path, clusters: int, app: Callable[[int], str], apps: int = 50) -> Path:
    (root / "topology").mkdir(parents=True)
    for number in range(clusters):
        entries = "".join(f"  app-{n}: {{pool: pool-{(n + number) % 12}, {app(n)}}}\n" for n in range(apps))
        (root / f"topology/cluster-{number}.yaml").write_text(pools(12) + "apps:\n" + entries)
    return root


def bench_generate(topogen: str, scratch: Path) -> None:
    def profile(n: int) -> str:
        return "profile: " + ["plain", "plain", "contour", "ingress-nginx", "cert-manager"][n % 5]

    fleet, large = write_fleet(scratch / "fleet", 200, profile), write_fleet(scratch / "large", 2000, profile)
    output, copy = fleet / "generated", scratch / "copy"

    def into_empty(target: Path, words: Words) -> Cost:
        # Moved aside and not deleted: a file system is slow to reuse what was just freed.
        if target.exists():
            target.rename(tempfile.mkdtemp(dir=scratch))
        os.sync()
        return run(words)

    def generate(root: Path) -> Cost:
        return into_empty(root / "generated", [topogen, "-C", root, "generate"])

    report("generate: peak memory, 10,000 files", generate(fleet).megabytes, 100, " MB")
    # These runs are short, and vary much on a shared machine.
    compare("generate / cp -r", lambda: generate(fleet).seconds, lambda: into_empty(copy, ["cp", "-r", output, copy]).seconds, 0.7, pairs=21)
    compare("check / diff -r", lambda: run([topogen, "-C", fleet, "check"]).seconds, lambda: run(["diff", "-r", output, copy]).seconds, 0.7, pairs=61)
    compare("generate: ten times the fleet", lambda: generate(large).seconds, lambda: generate(fleet).seconds, 12, pairs=3)


# Public charts, each with its built-in profile.
REAL_CHARTS = {
    "argo-cd": "argo-cd",
    "argo-rollouts": "argo-rollouts",
    "contour": "contour",
    "external-dns": "bitnami-external-dns",
    "grafana": "grafana",
    "harbor": "harbor",
    "ingress-nginx": "ingress-nginx",
    "keda": "keda",
    "kube-prometheus-stack": "kube-prometheus-stack",
    "prometheus-blackbox-exporter": "prometheus-blackbox-exporter",
    "redis": "bitnami-redis",
    "vault": "vault",
}
CLUSTERS = [f"cluster-{number}" for number in range(4)]


def copy_real_charts(root: Path) -> bool:
    """Copies REAL_CHARTS from TOPOGEN_CHARTS, whose folders may have a prefix such as `owner--`."""
    if not (folder := os.environ.get("TOPOGEN_CHARTS")):
        print("SKIPPED: TOPOGEN_CHARTS is not set")
        return False
    for name in REAL_CHARTS:
        [chart] = [path for path in Path(folder).iterdir() if path.name.split("--")[-1] == name]
        shutil.copytree(chart, root / "charts" / name)
    return True


def write_real_fleet(topogen: str, root: Path, lines: str, keys: Callable[[str], str]) -> None:
    """Each of the real charts in each cluster, on a pool that no other cluster has it on."""
    (root / "topology").mkdir(exist_ok=True)
    for number, cluster in enumerate(CLUSTERS):
        apps = "".join(
            f"  {name}: {{profile: {profile}, pool: pool-{(n + number) % 12}, {keys(name)}}}\n"
            for n, (name, profile) in enumerate(REAL_CHARTS.items())
        )
        (root / f"topology/{cluster}.yaml").write_text(f"{pools(12)}kubeVersion: '1.34'\n{lines}apps:\n{apps}")
    run([topogen, "-C", root, "generate"])


def two_at_a_time(calls: list[Words]) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(2) as workers:
        list(workers.map(run, calls))
    return time.perf_counter() - start


def bench_verify(topogen: str, scratch: Path) -> None:
    if not copy_real_charts(scratch):
        return
    verify: Words = [topogen, "-C", scratch, "verify", "--offline", "--jobs=2"]
    calls: list[Words] = [
        ["helm", "template", name, scratch / "charts" / name, "--kube-version=1.34", "-f", scratch / f"generated/{cluster}/{name}/values.yaml"]
        for cluster in CLUSTERS
        for name in REAL_CHARTS
    ]

    def cold() -> float:
        forget()
        return run(verify).seconds

    write_real_fleet(topogen, scratch, "", lambda name: f"helm: {{chart: charts/{name}}}")
    compare("verify, cold / one helm template a release", cold, lambda: two_at_a_time(calls), 1.8, pairs=3)
    compare("verify, nothing changed / the same", lambda: run(verify).seconds, lambda: two_at_a_time(calls), 0.1, pairs=3)

    write_real_fleet(topogen, scratch, "", lambda name: f"helm: {{chart: charts/{name}, set: ['global.site={{cluster}}']}}")
    compare("verify, cold, no two releases alike / the same", cold, lambda: two_at_a_time(calls), 3, pairs=3)


def bench_flux(topogen: str, scratch: Path) -> None:
    if not shutil.which("flux-local"):
        print("SKIPPED: flux-local is not on PATH")
        return
    if not copy_real_charts(scratch):
        return

    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    # `flux build` writes into the folder that it builds, so two at a time can't share one.
    for cluster in CLUSTERS:
        for name in REAL_CHARTS:
            chart = {"spec": {"chart": f"./charts/{name}", "sourceRef": source}}
            write_object(scratch / f"apps/{cluster}/{name}.yaml", "helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "flux-system", {"interval": "1h", "chart": chart})

        spec: dict[str, object] = {"interval": "1h", "prune": True, "sourceRef": source, "path": f"./apps/{cluster}", "components": [f"../../generated/{cluster}"]}
        write_object(scratch / f"clusters/{cluster}/apps.yaml", "kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", "flux-system", spec)
    write_real_fleet(topogen, scratch, "deploy: [{flux: 'clusters/{cluster}'}]\n", lambda _: "deliver: flux")
    run(["git", "init", "-q", scratch])

    os.chdir(scratch)
    verify: Words = [topogen, "verify", "--offline", "--jobs=2"]
    builds: list[Words] = [["flux-local", "build", "all", "--enable-helm", "--kube-version=1.34", f"clusters/{cluster}"] for cluster in CLUSTERS]
    compare("verify, cold / flux-local build", lambda: run([*verify, "--no-cache"]).seconds, lambda: two_at_a_time(builds), None, pairs=3)
    compare("verify, nothing changed / flux-local build", lambda: run(verify).seconds, lambda: two_at_a_time(builds), None, pairs=3)
    os.chdir("/")


SMALL_CHART = Path(__file__).parent.parent / "examples/charts/web"
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]


def write_object(path: Path, api: str, kind: str, name: str, namespace: str, spec: dict[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = {"name": name, "namespace": namespace}
    path.write_text(json.dumps({"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec}, indent=2))


def forget() -> None:
    shutil.rmtree(os.environ["TOPOGEN_CACHE"], ignore_errors=True)


def bench_cache(topogen: str, scratch: Path) -> None:
    """One Flux cluster of 150 Kustomizations, each with a HelmRelease of a small chart."""
    root = scratch / "fleet"
    shutil.copytree(SMALL_CHART, root / "charts/web")
    (root / "topology").mkdir()
    (root / "topology/c.yaml").write_text("pools: {general: {}}\ndeploy: [{flux: clusters/c}]\n")

    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    for name in (f"app-{n}" for n in range(150)):
        spec: dict[str, object] = {"interval": "1h", "prune": True, "sourceRef": source, "path": f"./apps/{name}"}
        write_object(root / f"clusters/c/{name}.yaml", "kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", spec)
        spec = {"interval": "1h", "chart": {"spec": {"chart": "./charts/web", "sourceRef": source}}, "values": {"site": name}}
        write_object(root / f"apps/{name}/release.yaml", "helm.toolkit.fluxcd.io/v2", "HelmRelease", name, name, spec)
    for arguments in ["init -q", "add -A", "commit -qm fleet"]:
        run([*GIT, "-C", root, *arguments.split()])

    verify: Words = [topogen, "-C", root, "verify", "--offline", "--jobs=2"]

    def cold() -> float:
        forget()
        return run(verify).seconds

    def warm() -> float:
        return run(verify).seconds

    def since() -> float:
        return run([*verify, "--since", "HEAD"]).seconds

    cold()
    compare("verify of 150 Kustomizations, unchanged / cold", warm, cold, 0.1, pairs=3)

    calls, logging = scratch / "calls", scratch / "logging"
    logging.mkdir()
    for program in ["helm", "kustomize"]:
        (logging / program).write_text(f'#!/bin/sh\necho "$1" >> "{calls}"\nexec {program} "$@"\n')
        (logging / program).chmod(0o755)
    run([*verify, "--helm", logging / "helm", "--kustomize", logging / "kustomize"])
    report("renders and builds with nothing changed", sum(call != "version" for call in calls.read_text().split()), 0, "")

    compare("verify --since, unchanged / a warm full run", since, warm, 1.2)
    with open(root / "apps/app-75/release.yaml", "a") as release:
        release.write("\n")
    compare("verify --since, one file changed / the same", since, warm, 1.2)


def bench_hub(topogen: str, scratch: Path) -> None:
    """One Argo CD with ten Applications for each of its clusters."""

    def hub(clusters: int) -> Words:
        root = scratch / f"hub-{clusters}"
        shutil.copytree(SMALL_CHART, root / "charts/web")
        (root / "topology").mkdir()
        (root / "topogen.toml").write_text('[sources]\n"https://git.example.org/fleet" = "."\n')

        for cluster in (f"cluster-{n}" for n in range(clusters)):
            deploy = f"deploy: [{{argocd: argocd, destination: {{name: {cluster}}}}}]"
            (root / f"topology/{cluster}.yaml").write_text(f"pools: {{general: {{}}}}\n{deploy}\n")
            for app in (f"app-{n}" for n in range(10)):
                source = {"repoURL": "https://git.example.org/fleet", "path": "charts/web", "helm": {"releaseName": app, "valuesObject": {"site": cluster}}}
                spec: dict[str, object] = {"destination": {"name": cluster, "namespace": app}, "source": source}
                write_object(root / f"argocd/{cluster}-{app}.yaml", "argoproj.io/v1alpha1", "Application", f"{cluster}-{app}", "argocd", spec)
        return [topogen, "-C", root, "verify", "--offline", "--jobs=2"]

    small, large = hub(10), hub(100)

    def processor_time(words: Words) -> Timer:
        return lambda: run(words).cpu_seconds

    for how, options, pairs in [("cold", ["--no-cache"], 1), ("unchanged", [], PAIRS)]:
        what = f"verify, {how}: a hub of 100 clusters / of 10 (CPU)"
        compare(what, processor_time([*large, *options]), processor_time([*small, *options]), 12, pairs)


def bench_adopt(topogen: str, scratch: Path) -> None:
    """Forty Applications of ten charts, each with a selector and a toleration in a values file of its own."""
    root, copy = scratch / "fleet", scratch / "copy"
    (root / "topology").mkdir(parents=True)
    (root / "topology/c.yaml").write_text(pools(12) + "deploy: [{argocd: argocd}]\n")
    (root / "topogen.toml").write_text('[sources]\n"https://git.example.org/fleet" = "."\n')

    for chart in (f"chart-{n}" for n in range(10)):
        shutil.copytree(SMALL_CHART, root / "charts" / chart)
        (root / "charts" / chart / "Chart.yaml").write_text(f"apiVersion: v2\nname: {chart}\nversion: 1.0.0\n")
    for n in range(40):
        toleration = {"key": "dedicated", "operator": "Equal", "value": f"pool-{n % 12}", "effect": "NoSchedule"}
        values = {"site": f"app-{n}", "nodeSelector": {"dedicated": f"pool-{n % 12}"}, "tolerations": [toleration]}
        (root / f"app-{n}.yaml").write_text(json.dumps(values, indent=2))

        source = {"repoURL": "https://git.example.org/fleet", "path": f"charts/chart-{n % 10}", "helm": {"valueFiles": [f"/app-{n}.yaml"]}}
        spec: dict[str, object] = {"destination": {"name": "in-cluster", "namespace": f"app-{n}"}, "source": source}
        write_object(root / f"argocd/app-{n}.yaml", "argoproj.io/v1alpha1", "Application", f"app-{n}", "argocd", spec)

    def cold(*command: str) -> float:
        forget()
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(root, copy)
        return run([topogen, "-C", copy, *command, "--offline", "--jobs=2"]).seconds

    def adopt() -> float:
        seconds = cold("adopt", "--write", "--strip")
        if any("dedicated" in path.read_text() for path in copy.glob("app-*.yaml")):
            sys.exit("failed: a block was left")
        return seconds

    compare("adopt 40 apps of 10 charts / a cold verify", adopt, lambda: cold("verify"), 4, pairs=3)


WORKLOAD = """---
apiVersion: apps/v1
kind: {kind}
metadata: {{name: app-{n}, namespace: team-{pool}}}
spec:
  replicas: 2
  selector:
    matchLabels: {{app: app-{n}}}
  template:
    metadata:
      labels: {{app: app-{n}}}
    spec:
      nodeSelector: {{dedicated: pool-{pool}}}
      tolerations:
        - {{key: dedicated, operator: Equal, value: pool-{pool}, effect: NoSchedule}}
      containers:
        - name: app
          image: registry.example/app:1.{n}
          ports: [{{name: http, containerPort: 8080}}]
          env: [{{name: MODE, value: production}}, {{name: SHARD, value: "{n}"}}]
          resources:
            requests: {{cpu: 100m, memory: 128Mi}}
"""


def sized_pools() -> str:
    """Forty pools of one type, and ten Karpenter pools that are open to all types."""
    fixed = "machineType: m6i.4xlarge, zones: [us-east-1a, us-east-1b], nodes: {min: 2, max: 400}"
    pool = '  pool-{0}: {{labels: {{dedicated: pool-{0}}}, taints: ["dedicated=pool-{0}:NoSchedule"], {1}}}\n'
    sizes = [fixed] * 40 + ["requirements: [], limits: {cpu: 4000}"] * 10
    return "platform: eks\npools:\n" + "".join(pool.format(number, size) for number, size in enumerate(sizes))


def bench_manifests(topogen: str, scratch: Path) -> None:
    (scratch / "topology").mkdir()
    (scratch / "topology/c.yaml").write_text(sized_pools())

    # Every pod has requests of its own. A free pod can go to any pool, and selects an architecture.
    pinned = WORKLOAD.replace("cpu: 100m, memory: 128Mi", "cpu: {cpu}m, memory: {memory}Mi")
    free = pinned.replace("dedicated: pool-{pool}", "kubernetes.io/arch: amd64").replace("Equal, value: pool-{pool}", "Exists")

    def verify(name: str, kind: str, template: str) -> Timer:
        with open(scratch / name, "w") as stream:
            stream.writelines(template.format(kind=kind, n=n, pool=n % 50, cpu=100 + n % 3000, memory=128 + n) for n in range(10_000))
        return lambda: run([topogen, "-C", scratch, "verify", "--manifests", scratch / name]).seconds

    for pods, template in [("pinned", pinned), ("free", free)]:
        # The same bytes under a kind that has no pods are parsed and then passed over.
        parse = verify(f"{pods}-parsed", "Unrelated_", template.replace("template:", "temp1ate:").replace("containers:", "conta1ners:"))
        compare(f"verify --manifests / parsing them, {pods} pods", verify(pods, "Deployment", template), parse, 3)


def resource(kind: str, n: int, attributes: dict[str, object]) -> str:
    return json.dumps({"mode": "managed", "type": kind, "name": f"r{n}", "instances": [{"attributes": attributes}]})


def bench_import(topogen: str, scratch: Path) -> None:
    state = scratch / "state.json"
    with open(state, "w") as stream:
        stream.write('{"version": 4, "lineage": "bench", "resources": [')
        stream.writelines(resource("aws_iam_policy", n, {f"key{k}": f"value-{n}-{k}" * 2 for k in range(17)}) + ",\n" for n in range(250_000))
        stream.write(",".join(resource("aws_eks_node_group", n, {"cluster_name": "c", "node_group_name": f"p{n}"}) for n in range(50)) + "]}")
    megabytes = state.stat().st_size / 1e6
    inputs: list[tuple[str, str | Path, Path | None]] = [("a file", state, None), ("stdin", "-", state)]
    for how, name, stdin in inputs:
        peak = run([topogen, "-C", scratch, "import", "terraform", name], stdin).megabytes
        report(f"import: peak memory / {megabytes:.0f} MB of state, from {how}", peak / megabytes, 3)


NODE_GROUP = """resource "aws_eks_node_group" "pool_{0}" {{
  cluster_name    = "c"
  node_group_name = "pool-{0}"
  labels          = merge(local.common, {{ dedicated = "pool-{0}" }})
  taint {{
    key    = "dedicated"
    value  = "pool-{0}"
    effect = "NO_SCHEDULE"
  }}
}}
"""

OTHER_RESOURCE = """resource "aws_iam_role" "role_{0}" {{
  name = "${{local.common.team}}-role-{0}"
  tags = merge(local.common, {{ Name = "role-{0}" }})
  assume_role_policy = jsonencode({{
    Statement = [{{ Action = "sts:AssumeRole", Effect = "Allow", Principal = {{ Service = "ec2.amazonaws.com" }} }}]
  }})
  max_session_duration = 3600
}}

"""


def bench_terraform(topogen: str, scratch: Path) -> None:
    """The example fleet, with one more cluster whose pools are in a root module, or in its imported file."""

    def fleet(name: str, pool_count: int, is_imported: bool) -> Timer:
        root = scratch / name
        for part in ["topology", "examples"]:
            shutil.copytree(Path(__file__).parent.parent / part, root / part)
        shutil.copy(Path(__file__).parent.parent / "topogen.toml", root)

        blocks = [*map(NODE_GROUP.format, range(pool_count)), *map(OTHER_RESOURCE.format, range(pool_count * 10))]
        (root / "infra").mkdir()
        (root / "infra/main.tf").write_text('locals { common = { team = "a" } }\n' + "".join(blocks))
        if is_imported:
            run([topogen, "-C", root, "import", "terraform", "infra"])
        else:
            (root / "topology/c.yaml").write_text("poolsFrom: [{terraform: infra}]\n")
        return lambda: run([topogen, "-C", root, "generate"]).seconds

    from_source = fleet("source", 50, False)
    compare("generate: 5,000 lines of Terraform / their import", from_source, fleet("imported", 50, True), 1.1, pairs=21)
    compare("generate: 50,000 lines / 5,000", fleet("large", 500, False), from_source, 12)


def bench_regenerate(topogen: str, scratch: Path) -> None:
    groups: list[str] = []
    apps = "".join(f"  app-{n}: {{profile: plain, pool: p{n % 12}}}\n" for n in range(50))
    for cluster in range(100):
        (scratch / f"topology/c{cluster}").mkdir(parents=True)
        (scratch / f"topology/c{cluster}/apps.yaml").write_text("apps:\n" + apps)
        for pool in range(12):
            attributes: dict[str, object] = {"cluster_name": f"c{cluster}", "node_group_name": f"p{pool}"}
            groups.append(resource("aws_eks_node_group", len(groups), attributes))
    (scratch / "state.json").write_text('{"version": 4, "lineage": "bench", "resources": [' + ",".join(groups) + "]}")
    importing: Words = [topogen, "-C", scratch, "import", "terraform", "state.json"]

    def in_two_steps() -> float:
        return run(importing).cpu_seconds + run([topogen, "-C", scratch, "generate"]).cpu_seconds

    compare("import --generate / import, then generate (CPU)", lambda: run([*importing, "--generate"]).cpu_seconds, in_two_steps, 2)


def bench_revision(topogen: str, scratch: Path) -> None:
    root = write_fleet(scratch / "fleet", 1, lambda _: "profile: plain", apps=3000)
    check: Words = [topogen, "-C", root, "check"]
    run([topogen, "-C", root, "generate"])
    for arguments in ["init -q", "add -A", "commit -qm fleet", "gc -q"]:
        run([*GIT, "-C", root, *arguments.split()])

    compare("check --rev / check, 3,000 apps", lambda: run([*check, "--rev", "HEAD"]).seconds, lambda: run(check).seconds, 4)


TIME_SEARCHES = """<script>
const seconds = (work) => {
  const start = performance.now();
  work();
  document.body.offsetHeight;
  return (performance.now() - start) / 1000;
};
const searches = ["matrix", "pools", "findings"].flatMap((list) => ["a", "pool", ""].map((text) => seconds(() => showList(list, text))));
const whole = seconds(() => { showList("matrix", ""); document.querySelector(".rest").click(); });
document.body.replaceChildren(`measured ${Math.max(...searches)} ${whole}`);
</script>"""


def bench_report(topogen: str, scratch: Path) -> None:
    """Nothing is generated, so each of the 10,000 apps also has a finding."""
    fleet, page = write_fleet(scratch / "fleet", 200, lambda _: "profile: contour"), scratch / "report.html"
    run([topogen, "-C", fleet, "report", "--output", page])
    page.write_text(page.read_text().replace("</body>", TIME_SEARCHES + "</body>"))

    # Chromium refuses to start its sandbox as root.
    chromium = ["chromium-headless-shell", "--disable-gpu", "--disable-background-networking", f"--user-data-dir={scratch}/profile"]
    chromium += ["--no-sandbox"] if os.geteuid() == 0 else []
    shown = subprocess.run([*chromium, "--window-size=1400,900", "--dump-dom", page.as_uri()], capture_output=True, text=True, check=True).stdout

    [(slowest, whole)] = re.findall(r"measured ([\d.]+) ([\d.]+)", shown)
    report("report: the slowest broad search of 200 clusters", float(slowest), 0.2, " s")
    report("report: that search / drawing all its cells", float(slowest) / float(whole), None)


def main() -> None:
    # `generate` goes last, since clearing away its files keeps the disk busy.
    benches: dict[str, Callable[[str, Path], None]] = {
        "verify": bench_verify,
        "flux": bench_flux,
        "cache": bench_cache,
        "hub": bench_hub,
        "adopt": bench_adopt,
        "manifests": bench_manifests,
        "terraform": bench_terraform,
        "import": bench_import,
        "regenerate": bench_regenerate,
        "revision": bench_revision,
        "report": bench_report,
        "generate": bench_generate,
    }
    topogen = str(Path(sys.argv[1]).resolve())
    for name in sys.argv[2:] or benches:
        scratch = Path(tempfile.mkdtemp())
        os.environ["TOPOGEN_CACHE"] = str(scratch / ".cache")
        try:
            benches[name](topogen, scratch)
        finally:
            run(["rm", "-rf", scratch])


if __name__ == "__main__":
    main()

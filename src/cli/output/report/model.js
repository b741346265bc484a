// @ts-check
// The page's data, and what follows from it.
"use strict";

/**
 * @typedef {"failed" | "drifted" | "unchecked" | "warning" | "ok" | "unverified"} State
 * @typedef {{components: string[], pools: string[], target: ?string, mode: string, selects: string, tolerates: string}} Group
 * @typedef {{kind: string, name: string, status: "ok" | "unchecked" | "failed", pools: string[], reason: ?string,
 *            place: ?string, selects: string, tolerates: string}} Workload
 * @typedef {{name: string, entry?: string, isDeployed: boolean, groups: Group[], workloads: Workload[],
 *            cluster: Cluster, title: string, findings: Finding[], state: State, text: string}} App
 * @typedef {Object<string, number>} Amounts
 * @typedef {{node: Amounts, daemonSets: Amounts, available: Amounts, asked: Amounts, mayBeAsked: Amounts}} Room
 * @typedef {{name: string, kind: string, selector: ?Object<string, string>, taints: string[], zones: string[],
 *            maxNodes: ?number, apps: string[], agents: string[], unused: boolean, room: ?Room,
 *            runs: App[], covering: App[], text: string}} Pool
 * @typedef {{name: string, platform: string, pools: Pool[], apps: App[], findings: Finding[], appsByName: Map<string, App[]>}} Cluster
 * @typedef {{rule: string, severity: string, message: string, help: ?string, cluster: ?string, app: ?string,
 *            workload: ?string, file: ?string, line: ?number}} Finding
 */

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);

/** @type {{head: ?{commit: string, isChanged: boolean}, isVerified: boolean, clusters: Cluster[], findings: Finding[]}} */
const { head, isVerified, clusters, findings } = JSON.parse(byId("data").textContent);

/** Each state with its mark and its meaning, the gravest first. @type {Map<State, [string, string]>} */
const STATES = new Map([
  ["failed", ["✕", "has an error"]],
  ["drifted", ["≠", "has a stale generated file"]],
  ["unchecked", ["?", "could not be checked"]],
  ["warning", ["!", "has a warning"]],
  ["ok", ["✓", "was checked"]],
  ["unverified", ["·", "was not looked at"]],
]);

const SEVERITIES = ["error", "warning", "note"];

/** @type {(app: App) => State} */
const stateOf = ({ findings, workloads }) => {
  const errors = findings.filter(({ severity }) => severity === "error");
  if (errors.some(({ rule }) => rule !== "drift") || workloads.some(({ status }) => status === "failed")) return "failed";
  if (errors.length > 0) return "drifted";
  if (workloads.some(({ status }) => status === "unchecked")) return "unchecked";
  if (findings.some(({ severity }) => severity === "warning")) return "warning";
  if (!isVerified) return "unverified";
  return workloads.length === 0 && hasStoppedEarly ? "unchecked" : "ok";
};

/** Such an error, as of a missing program, leaves apps without any verdict. */
const hasStoppedEarly = findings.some(({ rule, app }) => app === null && ["invalid-input", "unknown-pool", "render-failed"].includes(rule));

/** Puts `prod-2` before `prod-10`. */
const compareNames = new Intl.Collator("en", { numeric: true }).compare;

clusters.sort((first, second) => compareNames(first.name, second.name));
const clustersByName = new Map(clusters.map((cluster) => [cluster.name, cluster]));
const apps = clusters.flatMap((cluster) => cluster.apps);

/** @type {(cluster: Cluster | undefined, name: ?string | undefined) => App[]} */
const appsNamed = (cluster, name) => cluster?.appsByName.get(name ?? "") ?? [];

for (const cluster of clusters) {
  cluster.findings = [];
  cluster.appsByName = Map.groupBy(cluster.apps, (app) => app.name);
  for (const app of cluster.apps) {
    if (app.entry) cluster.appsByName.set(app.entry, [...appsNamed(cluster, app.entry), app]);
  }

  for (const app of cluster.apps) {
    // A release's name often holds its cluster's. Its entry's name is the same across the fleet.
    const title = app.entry && appsNamed(cluster, app.entry).length === 1 ? app.entry : app.name;
    Object.assign(app, { cluster, title, findings: [] });
  }
}

findings.sort((first, second) =>
  SEVERITIES.indexOf(first.severity) - SEVERITIES.indexOf(second.severity) || Number(first.rule === "drift") - Number(second.rule === "drift"));
for (const finding of findings) {
  const cluster = clustersByName.get(finding.cluster ?? "");
  cluster?.findings.push(finding);
  for (const app of appsNamed(cluster, finding.app)) app.findings.push(finding);
}

for (const app of apps) {
  app.state = stateOf(app);
  const parts = [...app.groups, ...app.workloads].map((part) => Object.values(part));
  app.text = String([app.cluster.name, app.name, app.entry, app.state, parts]).toLowerCase();
}

/**
 * Whether its workloads are those of the repository as it stands. An app that no deployment has is
 * rendered with what `generate` would write.
 * @type {(app: App) => boolean}
 */
const isAsCommitted = (app) => app.isDeployed || !app.findings.some(({ rule }) => rule === "drift");

/** The workloads on which `verify` came to a verdict. @type {(app: App) => Workload[]} */
const checkedOf = (app) => app.workloads.filter(({ status }) => status !== "unchecked");

/** @type {(pool: Pool) => string} */
const selectorOf = (pool) => Object.entries(pool.selector ?? {}).map((pair) => pair.join("=")).join(", ");

/** Lists the apps on a pool, by their pods where those were seen. @type {(cluster: Cluster, pool: Pool) => void} */
const addUsers = (cluster, pool) => {
  const [planned, plannedAgents] = [new Set(pool.apps), new Set(pool.agents)];
  Object.assign(pool, { runs: [], covering: [] });

  for (const app of cluster.apps) {
    const here = app.workloads.filter(({ pools }) => pools.includes(pool.name));
    const entry = checkedOf(app).length === 0 ? (app.entry ?? app.name) : "";
    if (here.some(({ kind }) => kind !== "DaemonSet") || planned.has(entry)) pool.runs.push(app);
    else if (here.length > 0 || plannedAgents.has(entry)) pool.covering.push(app);
  }

  /** @type {(app: App) => string[][]} */
  const componentsOf = (app) => app.groups.filter(({ pools }) => pools.includes(pool.name)).map(({ components }) => components);
  const users = [...pool.runs, ...pool.covering].map((app) => [app.name, componentsOf(app)]);
  pool.text = String([cluster.name, pool.name, selectorOf(pool), pool.taints, pool.zones, users, pool.unused ? "unused" : ""]).toLowerCase();
};

for (const cluster of clusters) {
  for (const pool of cluster.pools) addUsers(cluster, pool);
}

// @ts-check
"use strict";

/**
 * @typedef {{components: string[], pools: string[], target: ?string, mode: string, selects: string, tolerates: string}} Group
 * @typedef {{name: string, groups: Group[]}} App
 * @typedef {{name: string, kind: string, selector: ?Object<string, string>, taints: string[], zones: string[],
 *            maxNodes: ?number, apps: string[], agents: string[], unused: boolean}} Pool
 * @typedef {{name: string, platform: string, pools: Pool[], apps: App[]}} Cluster
 * @typedef {{rule: string, severity: string, message: string, help: ?string, cluster: ?string, app: ?string,
 *            workload: ?string, file: ?string, line: ?number}} Finding
 * @typedef {(...facts: unknown[]) => boolean} Matcher
 * @typedef {{nodes: Node[], count: string}} View
 */

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);

/** @type {{clusters: Cluster[], findings: Finding[]}} */
const { clusters, findings } = JSON.parse(byId("data").textContent);

/** @type {Map<string, Finding[]>} */
const findingsByApp = new Map();
for (const finding of findings) {
  const key = `${finding.cluster}/${finding.app}`;
  findingsByApp.set(key, [...(findingsByApp.get(key) ?? []), finding]);
}

/**
 * Strings among the children become text nodes.
 * @type {(tag: string, properties: object, ...children: (Node | string)[]) => HTMLElement}
 */
const element = (tag, properties, ...children) => {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
};

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(group: Group) => string} */
const brief = ({ target, pools, mode }) => {
  const names = pools.length > 3 ? counted(pools.length, "pool") : pools.join(", ") || "no pool";
  if (target === "cover") return `covers ${names}`;
  if (target === null) return `any of ${names}`;
  return mode === "require" ? names : `${names} (${mode})`;
};

/** @type {(finding: Finding) => HTMLElement} */
const findingCard = ({ severity, rule, cluster, app, workload, file, line, message, help }) =>
  element("article", { className: "finding" },
    element("strong", { className: severity }, `${severity}: ${rule} `),
    [cluster, app, workload].filter(Boolean).join(" / "),
    element("p", {}, message),
    element("p", { className: "faint" }, [file && (line ? `${file}:${line}` : file), help].filter(Boolean).join("\n")));

/** @type {(cluster: Cluster, name: string) => void} */
const showDetail = (cluster, name) => {
  const groups = cluster.apps.find((app) => app.name === name)?.groups ?? [];
  const facts = groups.map((group) => element("dl", {}, ...Object.entries({
    Components: group.components.join(", "),
    Pools: group.pools.join(", "),
    Selector: group.selects,
    Tolerations: group.tolerates,
  }).flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, element("code", {}, value || "none"))])));
  const dialog = byId("detail");
  dialog.replaceChildren(
    element("button", { onclick: () => dialog.close() }, "Close"),
    element("h2", {}, `${cluster.name} / ${name}`),
    ...facts,
    ...(findingsByApp.get(`${cluster.name}/${name}`) ?? []).map(findingCard));
  dialog.showModal();
};

/** @type {(cluster: Cluster, app: App) => HTMLElement} */
const matrixButton = (cluster, app) => {
  const severities = (findingsByApp.get(`${cluster.name}/${app.name}`) ?? []).map((finding) => finding.severity);
  const className = ["error", "warning"].find((severity) => severities.includes(severity)) ?? "";
  return element("button", { className, onclick: () => showDetail(cluster, app.name) }, app.groups.map(brief).join("\n"));
};

/** Clusters are rows, since a fleet has more of them than of apps. @type {(matches: Matcher) => View} */
const matrixView = (matches) => {
  const rows = clusters
    .map((cluster) => ({
      cluster,
      apps: cluster.apps.filter((app) =>
        matches(cluster.name, app.name, app.groups.map((group) => [group.components, group.pools, group.selects, group.tolerates]))),
    }))
    .filter(({ apps }) => apps.length > 0);
  const names = [...new Set(rows.flatMap(({ apps }) => apps.map((app) => app.name)))].sort();
  const body = rows.map(({ cluster, apps }) => {
    const buttons = new Map(apps.map((app) => [app.name, matrixButton(cluster, app)]));
    const link = element("a", { href: `#pools/${encodeURIComponent(cluster.name)}` }, cluster.name);
    return element("tr", {}, element("th", { scope: "row" }, link), ...names.map((name) => element("td", {}, buttons.get(name) ?? "")));
  });
  const head = element("tr", {}, ...["Cluster", ...names].map((name) => element("th", { scope: "col" }, name)));
  const table = element("table", { className: "matrix" }, element("thead", {}, head), element("tbody", {}, ...body));
  return { nodes: rows.length > 0 ? [table] : [], count: `${counted(rows.length, "cluster")}, ${counted(names.length, "app")}` };
};

/** @type {(pool: Pool) => string} */
const selectorOf = (pool) => Object.entries(pool.selector ?? {}).map((pair) => pair.join("=")).join(", ");

/** @type {(cluster: Cluster, pool: Pool) => HTMLElement} */
const poolCard = (cluster, pool) => {
  /** @type {(className: string) => (name: string) => HTMLElement} */
  const chip = (className) => (name) => element("button", { className, onclick: () => showDetail(cluster, name) }, name);
  const notes = [pool.kind !== "pool" && pool.kind, pool.maxNodes !== null && `up to ${counted(pool.maxNodes, "node")}`, pool.unused && "unused"];
  return element("div", { className: `pool ${pool.taints.length > 0 ? "tainted" : ""} ${pool.unused ? "unused" : ""}` },
    element("h3", {}, `${pool.name} `, element("small", {}, notes.filter(Boolean).join(" · "))),
    element("code", {}, selectorOf(pool)),
    ...pool.taints.map((taint) => element("span", { className: "taint" }, `taint ${taint}`)),
    element("span", { className: "faint" }, pool.zones.join(", ")),
    element("div", { className: "apps" }, ...pool.apps.map(chip("app")),
      ...pool.agents.filter((name) => !pool.apps.includes(name)).map(chip("app agent"))));
};

/** @type {(matches: Matcher) => View} */
const poolsView = (matches) => {
  const shown = clusters
    .map((cluster) => ({
      cluster,
      pools: cluster.pools.filter((pool) =>
        matches(cluster.name, pool.name, selectorOf(pool), pool.taints, pool.zones, pool.apps, pool.unused ? "unused" : "")),
    }))
    .filter(({ pools }) => pools.length > 0);
  const nodes = shown.map(({ cluster, pools }) =>
    element("section", { className: "cluster" },
      element("h2", {}, `${cluster.name} `, element("small", {}, cluster.platform)),
      element("div", { className: "pools" }, ...pools.map((pool) => poolCard(cluster, pool)))));
  return { nodes, count: `${counted(shown.length, "cluster")}, ${counted(shown.flatMap(({ pools }) => pools).length, "pool")}` };
};

/** @type {(matches: Matcher) => View} */
const findingsView = (matches) => {
  const shown = findings.filter((finding) => matches(Object.values(finding)));
  return { nodes: shown.map(findingCard), count: counted(shown.length, "finding") };
};

/** @type {Map<string, [string, (matches: Matcher) => View]>} */
const views = new Map([
  ["matrix", ["Matrix", matrixView]],
  ["pools", ["Pools", poolsView]],
  ["findings", [`Findings (${findings.length})`, findingsView]],
]);

/** @type {() => void} */
const draw = () => {
  const [asked] = location.hash.slice(1).split("/");
  const current = views.has(asked) ? asked : "matrix";
  /** @type {string[]} */
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  /** @type {Matcher} */
  const matches = (...facts) => words.every((word) => String(facts).toLowerCase().includes(word));
  const { nodes, count } = (views.get(current)?.[1] ?? matrixView)(matches);
  byId("tabs").replaceChildren(...[...views].map(([name, [title]]) =>
    element("a", { href: `#${name}`, ariaCurrent: name === current ? "page" : null }, title)));
  byId("view").replaceChildren(...(nodes.length > 0 ? nodes : [element("p", { className: "faint" }, "Nothing to show.")]));
  byId("count").textContent = count;
};

/** The address holds the view and the search, so that a link shows the same. @type {() => void} */
const follow = () => {
  const [, query] = location.hash.split("/");
  byId("search").value = query === undefined ? "" : decodeURIComponent(query);
  draw();
};

let pendingSearch = 0;
byId("search").addEventListener("input", () => {
  clearTimeout(pendingSearch);
  pendingSearch = setTimeout(() => {
    location.replace(`${location.hash.split("/")[0] || "#matrix"}/${encodeURIComponent(byId("search").value)}`);
  }, 120);
});
addEventListener("hashchange", follow);
follow();

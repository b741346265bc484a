// @ts-check
// The page's views. Three list the fleet and can be searched, and three show one thing.

/**
 * @typedef {(lowerCaseText: string, state?: State) => boolean} Matcher
 * @typedef {{nodes: Node[], count: string}} View
 */

/** How many of the gravest findings stand above the matrix. */
const LEADING_FINDINGS = 3;

/** How much of a list is drawn before the reader asks for the rest. */
const FIRST = { cells: 500, rows: 5, pools: 48, findings: 50 };

/** A line for each, so that the matrix stays on the first screen. @type {() => HTMLElement[]} */
const leadingErrors = () => {
  const errors = findings.filter(({ severity }) => severity === "error");
  if (errors.length === 0) return [];

  const lines = errors.slice(0, LEADING_FINDINGS).map(findingLine);
  if (errors.length > lines.length) lines.push(link(`and ${errors.length - lines.length} more`, "findings"));
  return [element("section", { className: "leading" }, ...lines)];
};

/** @type {(app: App) => HTMLElement} */
const matrixCell = (app) => {
  const { where, selects, tolerates } = summaryOf(app);
  const title = [where, selects && `selects ${selects}`, tolerates && `tolerates ${tolerates}`].filter(Boolean).join("\n");
  const cell = element("a", { href: address("app", app.name, app.cluster.name), title },
    marked(app.state, where), element("small", {}, selects));
  return element("td", { className: `cell ${app.state}` }, cell);
};

/** Apps with errors come first, and then those that have pods in the most clusters. @type {(shown: App[]) => string[]} */
const columnsOf = (shown) => {
  const columns = [...Map.groupBy(shown, (app) => app.title)].map(([title, cells]) => ({
    title,
    hasErrors: Number(cells.some(({ state }) => state === "failed" || state === "drifted")),
    withPods: cells.filter(({ groups, workloads }) => groups.length + workloads.length > 0).length,
  }));
  columns.sort((first, second) => second.hasErrors - first.hasErrors || second.withPods - first.withPods || compareNames(first.title, second.title));
  return columns.map(({ title }) => title);
};

/** Clusters are rows, and those with errors come first. @type {(matches: Matcher) => View} */
const matrixView = (matches) => {
  /** @type {(cluster: Cluster) => number} */
  const hasErrors = (cluster) => Number(cluster.findings[0]?.severity === "error");
  const rows = clusters
    .map((cluster) => ({ cluster, shown: cluster.apps.filter((app) => matches(app.text, app.state)) }))
    .filter(({ cluster, shown }) => shown.length > 0 || matches(cluster.name.toLowerCase()))
    .sort((first, second) => hasErrors(second.cluster) - hasErrors(first.cluster));

  const shownApps = rows.flatMap(({ shown }) => shown);
  const names = columnsOf(shownApps);

  const body = element("tbody", {});
  const first = Math.max(FIRST.rows, Math.floor(FIRST.cells / names.length));
  const rest = withRestOnRequest(body, rows, first, "cluster", ({ cluster, shown }) => {
    const cells = new Map(shown.map((app) => [app.title, matrixCell(app)]));
    const title = element("th", { scope: "row" }, link(cluster.name, "cluster", cluster.name));
    return element("tr", {}, title, ...names.map((name) => cells.get(name) ?? element("td", {})));
  });
  const columns = names.map((name) => element("th", { scope: "col" }, link(name, "app", name)));
  const top = element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Cluster"), ...columns));
  const matrix = element("table", { className: "matrix" }, top, body);

  const isSearching = !matches("");
  const gravest = isSearching ? [] : leadingErrors();
  return {
    nodes: rows.length > 0 ? [...gravest, legend(), matrix, ...rest] : [],
    count: `${counted(rows.length, "cluster")}, ${counted(shownApps.length, "app")}`,
  };
};

/** @type {(cluster: Cluster, pools: Pool[]) => HTMLElement} */
const clusterSection = (cluster, pools) =>
  element("section", { className: "cluster" },
    element("h2", {}, link(cluster.name, "cluster", cluster.name), " ", faint(cluster.platform)),
    element("div", { className: "pools" }, ...pools.map((pool) => poolCard(cluster, pool))));

/** @type {(matches: Matcher) => View} */
const poolsView = (matches) => {
  const shown = clusters
    .map((cluster) => ({ cluster, pools: cluster.pools.filter((pool) => matches(pool.text)) }))
    .filter(({ pools }) => pools.length > 0);

  const poolCount = shown.flatMap(({ pools }) => pools).length;
  const first = Math.max(FIRST.rows, Math.floor((FIRST.pools * shown.length) / poolCount));
  const sections = element("div", {});
  const rest = withRestOnRequest(sections, shown, first, "cluster", ({ cluster, pools }) => clusterSection(cluster, pools));
  return {
    nodes: shown.length > 0 ? [poolLegend(), sections, ...rest] : [],
    count: `${counted(shown.length, "cluster")}, ${counted(poolCount, "pool")}`,
  };
};

/** @type {<Item>(items: Item[], noun: string, draw: (item: Item) => HTMLElement) => HTMLElement[]} */
const cards = (items, noun, draw) => {
  const list = element("div", {});
  return items.length > 0 ? [list, ...withRestOnRequest(list, items, FIRST.findings, noun, draw)] : [];
};

/** @type {(matches: Matcher) => View} */
const findingsView = (matches) => {
  /** @type {(finding: Finding) => State | undefined} */
  const stateOfApp = ({ cluster, app }) => appsNamed(clustersByName.get(cluster ?? ""), app)[0]?.state;
  const shown = findings.filter((finding) => matches(String(Object.values(finding)).toLowerCase(), stateOfApp(finding)));

  const unchecked = apps
    .flatMap((app) => app.workloads.filter(({ reason }) => reason).map((workload) => ({ app, workload })))
    .filter(({ app, workload }) => matches(String([app.cluster.name, app.name, Object.values(workload)]).toLowerCase(), "unchecked"));

  const caveat = isVerified ? [] : [element("p", { className: "legend faint" }, "These are only the findings of check. No pod was looked at.")];
  return {
    nodes: [...caveat, ...cards(shown, "finding", findingCard), ...cards(unchecked, "workload", ({ app, workload }) => uncheckedCard(app, workload))],
    count: `${counted(shown.length, "finding")}, ${unchecked.length} unchecked`,
  };
};

/** A row for each app, which starts with its name or its cluster's. @type {(by: "App" | "Cluster", shown: App[]) => HTMLElement} */
const appTable = (by, shown) => {
  const rows = shown.map((app) => {
    const { where, selects, tolerates } = summaryOf(app);
    const label = link(by === "App" ? app.name : app.cluster.name, "app", app.name, app.cluster.name);
    return [label, marked(app.state, app.state), where, code(selects, ""), code(tolerates, "")];
  });
  return table([by, "State", isVerified ? "Runs on" : "Pools (verify was not run)", "Selector", "Tolerations"], rows);
};

/** @type {(name: string) => ?Node[]} */
const clusterPage = (name) => {
  const cluster = clustersByName.get(name);
  if (!cluster) return null;

  return [clusterSection(cluster, cluster.pools), poolLegend(), ...cards(cluster.findings, "finding", findingCard), appTable("App", cluster.apps)];
};

/** @type {(clusterName: string, name: string) => ?Node[]} */
const poolPage = (clusterName, name) => {
  const cluster = clustersByName.get(clusterName);
  const pool = cluster?.pools.find((pool) => pool.name === name);
  if (!cluster || !pool) return null;

  return [clusterSection(cluster, [pool]), poolLegend(), appTable("App", [...pool.runs, ...pool.covering])];
};

/** @type {(app: App) => Node[]} */
const appDetail = (app) => {
  /** A pool that only the deployment declares has no page. @type {(name: string) => HTMLElement} */
  const poolLink = (name) =>
    app.cluster.pools.some((pool) => pool.name === name) ? link(name, "pool", app.cluster.name, name) : element("span", {}, name);
  /** @type {(pools: string[]) => HTMLElement} */
  const poolLinks = (pools) => element("span", { className: "chips" }, ...pools.map(poolLink));

  const unwritten = "none written; the chart may have its own";
  const written = app.groups.map((group) =>
    [group.components.join(", ") || app.name, poolLinks(group.pools), code(group.selects, unwritten), code(group.tolerates, unwritten)]);
  const rendered = app.workloads.map((workload) => {
    const { kind, name, status, pools, reason, selects, tolerates } = workload;
    const title = element("div", {}, marked(status, `${kind}/${name}`), ...doubtLines(workload));
    return [title, poolLinks(pools), code(selects, reason ? "" : "none"), code(tolerates, reason ? "" : "none")];
  });

  let basis = "as it is deployed";
  if (!app.isDeployed) basis = isAsCommitted(app) ? "as it is rendered" : "once generate has run";
  return [
    element("h2", { className: "title" }, link(app.cluster.name, "cluster", app.cluster.name), " / ", link(app.name, "app", app.title), " ", marked(app.state, app.state)),
    ...(isVerified ? [] : [element("p", { className: "legend faint" }, "This is only the plan: verify was not run.")]),
    ...cards(app.findings, "finding", findingCard),
    ...(rendered.length > 0 ? [table([`Workload, ${basis}`, "Pools", "Selector", "Tolerations"], rendered)] : []),
    ...(written.length > 0 ? [table(["Component, as it is planned", "Pools", "Selector", "Tolerations"], written)] : []),
  ];
};

/** An app in one cluster, or else across all. @type {(name: string, clusterName?: string) => ?Node[]} */
const appPage = (name, clusterName) => {
  const [app] = appsNamed(clustersByName.get(clusterName ?? ""), name);
  if (app) return appDetail(app);

  const everywhere = apps.filter((app) => app.title === name || app.name === name);
  if (everywhere.length === 0) return null;
  return [element("h2", { className: "title" }, `${name} `, faint(`in ${counted(everywhere.length, "cluster")}`)), appTable("Cluster", everywhere)];
};

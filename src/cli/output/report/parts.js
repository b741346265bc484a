// @ts-check
// The pieces that views are made of.

/**
 * Strings among the children become text nodes.
 * @type {(tag: string, properties: object, ...children: (Node | string)[]) => HTMLElement}
 */
const element = (tag, properties, ...children) => {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) node.append(child);
  return node;
};

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(...steps: string[]) => string} */
const address = (...steps) => `#${steps.map(encodeURIComponent).join("/")}`;

/** @type {(text: string, ...steps: string[]) => HTMLElement} */
const link = (text, ...steps) => element("a", { href: address(...steps), title: text }, text);

/** @type {(text: string) => HTMLElement} */
const faint = (text) => element("span", { className: "faint" }, text);

/** @type {(state: State, text: string) => HTMLElement} */
const marked = (state, text) => element("span", { className: `state ${state}` }, `${STATES.get(state)?.[0]} ${text}`);

/** On a phone each row is a card, whose cells take their titles from `data-title`. @type {(header: string[], rows: (Node | string)[][]) => HTMLElement} */
const table = (header, rows) => {
  /** @type {(content: Node | string, column: number) => HTMLElement} */
  const cell = (content, column) => {
    const node = element("td", {}, content);
    node.dataset.title = header[column];
    return node;
  };

  return element("div", { className: "scrolls" }, element("table", { className: "plain" },
    element("thead", {}, element("tr", {}, ...header.map((title) => element("th", { scope: "col" }, title)))),
    element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...cells.map(cell))))));
};

/**
 * Draws the `first` of the items into `parent`, and gives a button for any others. Laying out
 * all of a large fleet takes seconds.
 * @type {<Item>(parent: HTMLElement, items: Item[], first: number, noun: string, draw: (item: Item) => HTMLElement) => HTMLElement[]}
 */
const withRestOnRequest = (parent, items, first, noun, draw) => {
  for (const item of items.slice(0, first)) parent.append(draw(item));
  if (items.length <= first) return [];

  const onclick = () => {
    for (const item of items.slice(first)) parent.append(draw(item));
    parent.children[first].querySelector("a")?.focus();
    button.remove();
  };
  const button = element("button", { className: "rest", onclick }, `Show ${counted(items.length - first, `more ${noun}`)}`);
  return [button];
};

/** @type {(text: string, instead: string) => HTMLElement} */
const code = (text, instead) => (text ? element("code", {}, text) : faint(instead));

/** @type {(pools: string[]) => string} */
const poolNames = (pools) => (pools.length > 3 ? counted(pools.length, "pool") : pools.join(", ") || "no pool");

/** @type {(group: Group) => string} */
const brief = ({ target, pools, mode }) => {
  if (target === "cover") return `covers ${poolNames(pools)}`;
  if (target === null) return `any of ${poolNames(pools)}`;
  return mode === "require" ? poolNames(pools) : `${poolNames(pools)} (${mode})`;
};

/** @type {(workloads: Workload[]) => string} */
const whereFound = (workloads) => {
  const pools = [...new Set(workloads.flatMap(({ pools }) => pools))];
  const homeless = workloads.filter(({ pools }) => pools.length === 0).length;
  return homeless > 0 && pools.length > 0 ? `${poolNames(pools)}; ${homeless} with no pool` : poolNames(pools);
};

/** Where an app runs, as `verify` found it, or else as it is planned. @type {(app: App) => {where: string, selects: string, tolerates: string}} */
const summaryOf = (app) => {
  const checked = checkedOf(app);
  let where = app.workloads.length > 0 || !isVerified ? "not known" : "no pods";
  if (checked.length > 0) where = `${isAsCommitted(app) ? "" : "planned: "}${whereFound(checked)}`;
  else if (app.groups.length > 0) where = `planned: ${app.groups.map(brief).join("; ")}`;

  const parts = checked.length > 0 || app.groups.length === 0 ? app.workloads : app.groups;
  /** @type {(field: "selects" | "tolerates") => string} */
  const distinct = (field) => [...new Set(parts.map((part) => part[field]).filter(Boolean))].join("; ");
  return { where, selects: distinct("selects"), tolerates: distinct("tolerates") };
};

/** A finding's rule, and what it is about. @type {(finding: Finding) => (Node | string)[]} */
const findingTitle = ({ severity, rule, cluster, app, workload }) => {
  const [owner] = appsNamed(clustersByName.get(cluster ?? ""), app);
  const subject = [cluster, app].filter(Boolean).join(" / ");
  let place = faint(subject);
  if (owner) place = link(subject, "app", owner.name, owner.cluster.name);
  else if (cluster && clustersByName.has(cluster)) place = link(subject, "cluster", cluster);

  return [element("strong", { className: severity }, `${severity}: ${rule} `), place, workload ? ` ${workload}` : ""];
};

/** @type {(finding: Finding) => HTMLElement} */
const findingCard = (finding) => {
  const { file, line, message, help } = finding;
  return element("article", { className: "finding" },
    ...findingTitle(finding),
    element("p", {}, message),
    element("p", { className: "faint" }, [file && (line ? `${file}:${line}` : file), help].filter(Boolean).join("\n")));
};

/** @type {(finding: Finding) => HTMLElement} */
const findingLine = (finding) => element("p", {}, ...findingTitle(finding), " ", faint(finding.message.split("\n")[0]));

/** What is not known and what would settle it, and then its place. @type {(workload: Workload) => HTMLElement[]} */
const doubtLines = ({ reason, place }) => (reason ? [element("p", {}, reason), element("p", { className: "faint" }, place ?? "")] : []);

/** @type {(app: App, workload: Workload) => HTMLElement} */
const uncheckedCard = (app, workload) =>
  element("article", { className: "finding" },
    element("strong", { className: "unchecked" }, "unchecked "),
    link(`${app.cluster.name} / ${app.name}`, "app", app.name, app.cluster.name), ` ${workload.kind}/${workload.name}`,
    ...doubtLines(workload));

/** @type {(resource: string, amount: number) => string} */
const amountOf = (resource, amount) => {
  const scaled = resource === "memory" ? amount / 2 ** 30 : amount;
  return `${scaled.toLocaleString("en", { maximumFractionDigits: 1 })}${resource === "memory" ? "Gi" : ""}`;
};

/** A bar for CPU, for memory, for the count of pods and for each device. @type {(room: Room) => HTMLElement[]} */
const roomBars = ({ node, available, asked, mayBeAsked }) => {
  const resources = Object.keys(node).filter((name) => ["cpu", "memory", "pods"].includes(name) || name.includes("/"));
  return resources.map((name) => {
    const [sure, more, most] = [asked[name] ?? 0, mayBeAsked[name] ?? 0, available[name]];
    if (most === undefined) return faint(`${name} ${amountOf(name, sure)}, on nodes of ${amountOf(name, node[name])} with no limit`);

    /** @type {(className: string, amount: number) => HTMLElement} */
    const part = (className, amount) => element("i", { className, style: `width: ${Math.min(100, (100 * amount) / most) || 0}%` });
    const bar = element("span", { className: "bar" }, part(sure > most ? "over" : "sure", sure), part("more", more));
    const asks = more > 0 ? `${amountOf(name, sure)} to ${amountOf(name, sure + more)}` : amountOf(name, sure);
    return element("div", { className: "room" }, `${name} ${asks} of ${amountOf(name, most)}`, bar);
  });
};

/** @type {(cluster: Cluster, pool: Pool) => HTMLElement} */
const poolCard = (cluster, pool) => {
  /** @type {(app: App, role: string) => HTMLElement} */
  const chip = (app, role) => element("a", { className: `chip ${role}`, href: address("app", app.name, cluster.name) }, marked(app.state, app.name));
  const notes = [pool.kind !== "pool" && pool.kind, pool.maxNodes !== null && `up to ${counted(pool.maxNodes, "node")}`, pool.unused && (pool.runs.length > 0 ? "unused by the topology" : "unused")];

  return element("div", { className: `pool ${pool.taints.length > 0 ? "tainted" : ""}` },
    element("h3", {}, link(pool.name, "pool", cluster.name, pool.name), " ", faint(notes.filter(Boolean).join(" · "))),
    element("code", {}, selectorOf(pool)),
    ...pool.taints.map((taint) => element("span", { className: "taint" }, `taint ${taint}`)),
    faint(pool.zones.join(", ")),
    ...(pool.room ? roomBars(pool.room) : []),
    element("div", { className: "chips" }, ...pool.runs.map((app) => chip(app, "")), ...pool.covering.map((app) => chip(app, "agent"))));
};

/** @type {() => HTMLElement} */
const legend = () =>
  element("p", { className: "legend" }, ...[...STATES].map(([state, [, meaning]]) => marked(state, `${state}: ${meaning}`)));

/** @type {() => HTMLElement} */
const poolLegend = () =>
  element("p", { className: "legend faint" },
    "An amber pool has taints, and a dashed app is a node agent. " +
    (isVerified
      ? "A bar is what the pods with no other pool ask for, and paler what others may add. A pool of unknown size has none."
      : "The apps are where the topology plans them. With --verify, they are where their pods can run."));

/** The fleet's health, and what was looked at to know it. @type {() => HTMLElement[]} */
const healthSummary = () => {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const counts = [...STATES.keys()].map((state) => ({ state, count: apps.filter((app) => app.state === state).length }));
  const unchecked = counts.find(({ state }) => state === "unchecked")?.count ?? 0;

  const workloads = apps.flatMap((app) => app.workloads).length;
  const judged = apps.flatMap(checkedOf).length;

  let headline = marked("ok", "Every pod has its place");
  if (errors > 0) headline = marked("failed", `${counted(errors, "error")} in the fleet`);
  else if (!isVerified) headline = marked("unverified", "No pod was checked");
  else if (unchecked > 0) headline = marked("unchecked", `No error, but ${counted(unchecked, "app")} could not be checked`);
  else if (workloads === 0) headline = marked("unchecked", "No pod was found");

  const notJudged = workloads > judged ? ` Not checked: ${counted(workloads - judged, "workload")}.` : "";
  const checked = isVerified
    ? `Checked: the generated files, and ${counted(judged, "workload")} in ${counted(clusters.length, "cluster")}.${notJudged}`
    : `Checked: the generated files of ${counted(clusters.length, "cluster")}. Not checked: the pods, which takes --verify.`;
  const commit = head ? `At commit ${head.commit.slice(0, 10)}${head.isChanged ? ", with uncommitted changes" : ""}.` : "Not at any commit.";

  const tiles = counts.filter(({ count }) => count > 0).map(({ state, count }) =>
    element("a", { className: "tile", href: address("matrix", `is:${state}`) }, marked(state, `${counted(count, "app")} ${state}`)));
  return [element("h2", {}, headline), element("div", { className: "chips" }, ...tiles), element("p", { className: "faint" }, `${checked} ${commit}`)];
};

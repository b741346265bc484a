// @ts-check
// The address holds what is shown: `#matrix/SEARCH`, `#cluster/NAME`, `#pool/CLUSTER/NAME` or `#app/NAME/CLUSTER`.

/** @type {Map<string, [string, (matches: Matcher) => View]>} */
const LISTS = new Map([
  ["matrix", ["Matrix", matrixView]],
  ["pools", ["Pools", poolsView]],
  ["findings", [isVerified ? `Findings (${findings.length})` : `Findings (${findings.length}, pods not checked)`, findingsView]],
]);

/** @type {Map<string, (first: string, second: string) => ?Node[]>} */
const PAGES = new Map([["cluster", clusterPage], ["pool", poolPage], ["app", appPage]]);

/** A link that was cut inside an escape keeps what comes before it. @type {(step: string) => string} */
const decoded = (step) => {
  try {
    return decodeURIComponent(step);
  } catch {
    return decoded(step.slice(0, step.lastIndexOf("%")));
  }
};

/** @type {() => string[]} */
const steps = () => location.hash.slice(1).split("/").map(decoded);

/** They are made once, so that one of them can keep the focus. */
const tabs = new Map([...LISTS].map(([name, [title]]) => [name, element("a", { href: address(name) }, title)]));

/** @type {(current: string, nodes: Node[], count: string) => void} */
const show = (current, nodes, count) => {
  for (const [name, tab] of tabs) tab.ariaCurrent = name === current ? "page" : null;
  for (const tile of document.querySelectorAll(".tile")) tile.ariaCurrent = tile.getAttribute("href") === location.hash ? "true" : null;
  byId("count").textContent = count;

  // The link that was followed goes away, and the focus must not go with it.
  const view = byId("view");
  if (view.contains(document.activeElement)) view.focus({ preventScroll: true });
  view.replaceChildren();
  for (const node of nodes.length > 0 ? nodes : [element("p", { className: "legend faint" }, "Nothing to show.")]) view.append(node);

  // On a phone it is the window that scrolls.
  view.scrollTo(0, 0);
  scrollTo(0, 0);
};

/** A word such as `is:failed` keeps the apps in that state. Each other word has to be in the text. @type {(search: string) => Matcher} */
const matcherOf = (search) => {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const states = [...STATES.keys()].filter((state) => words.includes(`is:${state}`));
  const others = words.filter((word) => !states.some((state) => word === `is:${state}`));

  return (text, state) => (states.length === 0 || states.some((wanted) => wanted === state)) && others.every((word) => text.includes(word));
};

/** @type {(name: string, search: string, ...notices: Node[]) => void} */
const showList = (name, search, ...notices) => {
  const { nodes, count } = (LISTS.get(name)?.[1] ?? matrixView)(matcherOf(search));
  show(name, [...notices, ...nodes], count);
};

/** @type {() => void} */
const follow = () => {
  const [kind, first = "", second = ""] = steps();
  byId("search").value = LISTS.has(kind) ? first : "";
  if (LISTS.has(kind)) return showList(kind, first);

  const page = PAGES.get(kind)?.(first, second);
  if (page) return show(kind, page, "");

  const notices = kind ? [element("p", { className: "legend warning" }, "This report has nothing at that address, so here is the whole fleet.")] : [];
  showList("matrix", "", ...notices);
};

let pendingSearch = 0;
byId("search").addEventListener("input", () => {
  clearTimeout(pendingSearch);
  pendingSearch = setTimeout(() => {
    const [kind] = steps();
    const list = LISTS.has(kind) ? kind : "matrix";

    // This fires no `hashchange`, which would put older text back into the box.
    history.replaceState(null, "", address(list, byId("search").value));
    showList(list, byId("search").value);
  }, 150);
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});

addEventListener("hashchange", follow);
byId("tabs").append(...tabs.values());
byId("health").replaceChildren(...healthSummary());
follow();

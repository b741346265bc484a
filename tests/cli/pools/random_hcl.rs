//! Random expressions of HCL. Their types fit, and some fail on an index, a key or a conversion.

use fastrand::Rng;

/// The names that the expressions refer to. Each variable's value is in [`VALUES`].
pub const DECLARATIONS: &str = r#"
variable "word" { type = string }
variable "size" { type = number }
variable "on" { type = bool }
variable "names" { type = list(string) }
variable "tags" { type = map(string) }
variable "pools" {
  type = map(object({
    size   = optional(number, 2)
    zone   = optional(string)
    labels = optional(map(string), {})
    taints = optional(list(object({ key = string, effect = optional(string, "NoSchedule") })), [])
  }))
}
variable "mixed" { type = list(map(any)) }
"#;

pub const VALUES: [&str; 7] = [
    r#"word = "Blue-green_7 x""#,
    r#"size = "3""#,
    "on = true",
    r#"names = ["b", "a", 10, "", "b"]"#,
    r#"tags = { a = "x", team = true, "k/8" = 1 }"#,
    r#"pools = { a = { size = null, labels = { n = 1 } }, db = { size = "4", zone = "b", taints = [{ key = "k" }], extra = 1 } }"#,
    r#"mixed = [{ a = 1, b = "x" }, { a = true, team = "y" }]"#,
];

/// In each form, `S`, `N`, `B`, `L`, `M` and `A` between `«` and `»` stand for a string, a number, a bool, a
/// list, a map and anything. The forms before `--` have none.
const STRINGS: &str = r#"
"a" ¦ "team" ¦ "" ¦ " a-b " ¦ "a,b,,c" ¦ "12" ¦ "true" ¦ "é<\"\\" ¦ "$${x}%%{y}" ¦ var.word ¦ var.tags.a ¦ var.tags["k/8"]
var.pools.db.taints[0].effect ¦ var.names.0 ¦ var.mixed[1].a ¦ terraform.workspace ¦ path.module
yamlencode([var.pools, var.names, [[1], []]]) ¦ --
"${«S»}-${«N»}" ¦ "${«S»}" ¦ "x ${~ «B» ~} y" ¦ "%{ if «B» ~} a %{~ else }b %{ endif }" ¦ "%{ for i, v in «L» }${i}=${v},%{ endfor }"
(«B» ? «S» : «S») ¦ («B» ? «N» : "a") ¦ lower(«S») ¦ upper(«S») ¦ title(«S») ¦ trimspace(«S») ¦ chomp("${«S»}\n") ¦ strrev(«S»)
trim(«S», " a") ¦ trimprefix(«S», "a") ¦ trimsuffix(«S», «S») ¦ substr(«S», «N», «N») ¦ substr(«S», 1, -1) ¦ indent(2, "a\n${«S»}")
replace(«S», "a", «S») ¦ replace(«S», "/([a-z])-(.)/", "$2$1") ¦ regex("[a-z]+", «S») ¦ join("+", «L») ¦ join(«S», «L», «L»)
format("%s-%02d", «S», «N») ¦ format("%-5s|%4s|%q|%%", «S», «S», «S») ¦ format("%[2]v %[1]v %.2f", «N», «B») ¦ format("%v", «L»)
format("%s/%s", ["a", «S»]...) ¦ coalesce(«S», "z") ¦ coalesce(null, «N», "z") ¦ element(«L», «N») ¦ «L»[«N»] ¦ «M»[«S»]
lookup(«M», «S», "none") ¦ try(«M».team, «S») ¦ tostring(«A») ¦ jsonencode(«A») ¦ jsonencode(yamldecode(yamlencode({ k = «A» }))) ¦ base64encode(«S»)
base64decode(base64encode(«S»)) ¦ sha1(«S») ¦ sha256(«S») ¦ basename("x/${«S»}/y") ¦ dirname("x/${«S»}/y") ¦ one([«S»])
"#;

const NUMBERS: &str = r#"
0 ¦ 1 ¦ 2 ¦ 7 ¦ 2.5 ¦ 1e2 ¦ var.size ¦ var.pools.a.size ¦ var.pools["db"].size ¦ --
(«N» + «N» * «N») ¦ («N» - «N» - «N») ¦ («N» / 2) ¦ («N» % 3) ¦ (-(«N») + 1) ¦ («N» -1) ¦ («B» ? «N» : «B» ? «N» : «N») ¦ («N» + "12")
length(«L») ¦ length(«M») ¦ length(«S») ¦ max(«N», «N») ¦ min([«N», «N»]...) ¦ abs(«N») ¦ ceil(«N») ¦ floor(«N») ¦ sum([«N», «N»])
tonumber(«S») ¦ parseint("ff", 16) ¦ index(«L», "a") ¦ pow(2, 3) ¦ sum(values(var.pools)[*].size)
"#;

const BOOLS: &str = r#"
true ¦ false ¦ var.on ¦ (var.pools.a.zone == null) ¦ (var.names == []) ¦ (var.tags != {}) ¦ --
(«A» == «S») ¦ («L» == ["a", "b"]) ¦ («M» == { a = "1", team = "x" }) ¦ («S» != «S») ¦ («N» < «N» == «B») ¦ («N» >= «N») ¦ («B» && «B» || «B») ¦ («B» || «B» && «B») ¦ (!«B» && «B»)
(«B» == «B» == «B») ¦ («N» + 1 > «N» && «B») ¦ contains(«L», «S») ¦ can(«A») ¦ can(regex("^a", «S»)) ¦ alltrue([«B», «B»])
anytrue([«B», «B»]) ¦ startswith(«S», "a") ¦ endswith(«S», «S») ¦ strcontains(«S», "-") ¦ tobool(«S») ¦ (toset(«L») == toset(["b", "a"]))
"#;

const LISTS: &str = r#"
[] ¦ ["a", "b"] ¦ var.names ¦ var.pools.db.taints[*].key ¦ var.pools.db.taints.*.effect ¦ var.pools.a.zone[*] ¦ var.word[*] ¦ --
[«S», «S»] ¦ [«S», «N», «S»] ¦ [for v in «L» : upper(v) if v != ""] ¦ [for k, v in «M» : "${k}=${v}"] ¦ [for k, v in toset(«L») : k]
(«B» ? «L» : «L») ¦ («B» ? [«N»] : ["a", 2]) ¦ concat(«L», «L») ¦ flatten([«L», [«L», [«S»]]]) ¦ distinct(«L») ¦ compact(«L») ¦ sort(«L»)
reverse(«L») ¦ slice(«L», 0, «N») ¦ split(",", «S») ¦ keys(«M») ¦ values(«M») ¦ tolist(«L») ¦ tolist(toset(«L»)) ¦ range(«N») ¦ range(«N», 5, 2)
coalescelist(«L», «L») ¦ formatlist("%s.%s", «L», «S») ¦ tolist(setunion(«L», «L»)) ¦ tolist(setintersection(«L», «L»))
tolist(setsubtract(«L», ["a"])) ¦ [for pair in setproduct(tolist(«L»), ["x", "y"]) : join("", pair)] ¦ flatten(chunklist(«L», 2))
regexall("[a-z]", «S») ¦ regex("(.)(.)", «S») ¦ jsondecode(jsonencode(«L»))
"#;

const MAPS: &str = r#"
{} ¦ { a = "1", team = "x" } ¦ var.tags ¦ var.pools.a.labels ¦ var.mixed[0] ¦ --
{ a = «S», "b" : «N» } ¦ { («S») = «S», team = «B» } ¦ { a = «S», a = «S» } ¦ { "${«S»}-k" = «S» } ¦ { for v in «L» : "k${v}" => v }
{ for k, v in «M» : v => k if «B» } ¦ { for k, v in { for v in «L» : substr(v, 0, 1) => v... } : k => length(v) } ¦ («B» ? «M» : «M»)
merge(«M», «M») ¦ merge([«M», null, «M»]...) ¦ tomap(«M») ¦ zipmap(["a", «S»], [«S», «N»]) ¦ yamldecode(yamlencode(«M»))
{ for k, v in transpose({ a = «L», b = «L» }) : k => join("", v) } ¦ regex("(?P<a>.)(?P<team>.)", «S») ¦ try({ a = «M».a }, {})
{ for name, pool in var.pools : name => coalesce(pool.zone, «S») } ¦ csvdecode("a,team\n1,x")[0]
"#;

const HEREDOCS: [&str; 4] = [
    "<<END\n  a ${«S»}\nb\nEND\n",
    "<<-END\n    a:\n      ${«S»}\n\n    b: ${«N»}\n    END\n",
    "<<-END\n  start\n  %{ for v in «L» ~}\n  - ${v}\n  %{ endfor ~}\n  %{~ if «B» }\n  yes\n  %{~ endif }\n  END\n",
    "<<-END\n  a:\n  %{ for v in «L» ~}\n  - ${v}\n  %{ endfor ~}\n  b: %{ if «B» }\n    c\n  %{ else }d%{ endif }\n  END\n",
];

pub fn expression(rng: &mut Rng) -> String {
    match rng.usize(..HEREDOCS.len() * 20) {
        index if index < HEREDOCS.len() => fill(HEREDOCS[index], 1, rng),
        _ => of_type('A', 1 + rng.usize(..3), rng),
    }
}

fn of_type(wanted: char, depth: usize, rng: &mut Rng) -> String {
    let all = [('S', STRINGS), ('N', NUMBERS), ('B', BOOLS), ('L', LISTS), ('M', MAPS)];
    let (_, forms) = if wanted == 'A' {
        all[rng.usize(..all.len())]
    } else {
        all.into_iter().find(|(letter, _)| *letter == wanted).unwrap()
    };

    let (leaves, branches) = forms.split_once("--\n").unwrap();
    let forms = if depth == 0 || rng.usize(..6) == 0 { leaves } else { branches };
    let forms: Vec<_> =
        forms.split(['¦', '\n']).map(str::trim).filter(|form| !form.is_empty()).collect();
    fill(forms[rng.usize(..forms.len())], depth.saturating_sub(1), rng)
}

fn fill(form: &str, depth: usize, rng: &mut Rng) -> String {
    let mut pieces = form.split('«');
    let mut filled = pieces.next().unwrap().to_owned();

    for piece in pieces {
        let (letter, rest) = piece.split_once('»').unwrap();
        let inner = of_type(letter.chars().next().unwrap(), depth, rng);
        filled +=
            &if rest.starts_with(['[', '.']) { format!("({inner}){rest}") } else { inner + rest };
    }
    filled
}

import type { RenderSettings } from '@saltern/config';
import { type Jinja, parseJinja, shebangOf } from '@saltern/template';
import { UserError } from '@saltern/values';

// All lists here allow: whatever they lack, or Jinja gains, sends a top file to the minion, which is always right.

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

const KINDS = words(`
  text print if for break continue set include import from unpack
  constant name list tuple concat dict attribute item slice call filter test not negate plus and or arithmetic compare choice`);

/** `salt` is among them, since each function is judged when it is called. */
const VARIABLES = words('grains pillar salt saltenv loop range dict tpldir tplfile tpldot');
/** A template could read one of these before it gives the name a value of its own. */
const OF_THE_HOST = words('opts show_full_context lipsum');

/** Not `map`, which calls any filter by name. */
const FILTERS = words(`
  capitalize count d default dictsort first float indent int join json last length list lower max min regex_match
  regex_replace regex_search reject replace reverse select sort string title to_bool tojson traverse trim unique upper yaml`);

const TESTS = words(`
  defined undefined none true false boolean string number integer mapping iterable sequence
  in eq equalto ne even odd divisibleby match`);

/** None changes its owner: on the minion, a change to the grains or the pillar would last for the job. */
const METHODS = words(`
  get items keys values count endswith find format index isdigit join lower lstrip partition replace rpartition rsplit
  rstrip split startswith strip upper`);

const PURE_PIPE = /^\s*(jinja\s*\|\s*)?(yaml|json)\s*$/;

type Node = Jinja.Statement | Jinja.Expression | Jinja.Target;

function* nodesIn(root: unknown): Generator<Node> {
  if (typeof root !== 'object' || root === null) return;
  if ('kind' in root) yield root as Node;
  if (!('kind' in root) || root.kind !== 'constant') for (const child of Object.values(root)) yield* nodesIn(child);
}

const isOfSalt = (callee: Jinja.Expression): boolean =>
  callee.kind === 'name' ? callee.name === 'salt' : 'owner' in callee && isOfSalt(callee.owner);

function isAllowed(node: Node): boolean {
  if (!KINDS.has(node.kind)) return false;
  if (node.kind === 'filter') return 'name' in node && FILTERS.has(node.name);
  if (node.kind === 'test') return TESTS.has(node.name);
  if (node.kind !== 'call') return true;
  if (!('callee' in node)) return false;
  const { callee } = node;
  if (callee.kind === 'name') return VARIABLES.has(callee.name);
  return isOfSalt(callee) || (callee.kind === 'attribute' && METHODS.has(callee.name));
}

function namesSetBy(node: Node): string[] {
  if (node.kind === 'import') return [node.alias];
  if (node.kind === 'from') return node.names.map(([, alias]) => alias);
  if (node.kind !== 'set' && node.kind !== 'for') return [];
  return [...nodesIn(node.target)].flatMap((target) => (target.kind === 'name' ? target.name : []));
}

/** Whether a top file, or a file that it pulls in, gives the same wherever it is rendered, but for the functions it calls. */
export function isHostFree(source: string, path: string, settings: RenderSettings): boolean {
  if (!PURE_PIPE.test(shebangOf(source) ?? settings.renderer)) return false;
  let program: Jinja.Program;
  try {
    program = parseJinja(source, path, settings.jinja_env);
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
  const nodes = [...nodesIn(program.body)];
  const own = new Set(nodes.flatMap(namesSetBy));
  const isKnown = (name: string): boolean => VARIABLES.has(name) || (own.has(name) && !OF_THE_HOST.has(name));
  return nodes.every(isAllowed) && [...program.names].every(isKnown);
}

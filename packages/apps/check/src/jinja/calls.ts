import { checkRequirement, type Jinja } from '@saltern/template';
import { UserError } from '@saltern/values';
import type { Tools } from '../tools.ts';
import { type Node, namesSetIn, pathOf, visitNodes } from './nodes.ts';

const PROBES = ['defined', 'undefined', 'callable', 'default', 'd'];
/** A statement's line is that of its start, and a long one holds the name further down. */
const LONGEST_STATEMENT_LINES = 500;

const isSalt = (name: string | undefined): boolean => name === 'salt' || name === '__salt__';

function functionOf(node: Node): string | undefined {
  const [root, module, member, ...more] = pathOf(node);
  return isSalt(root) && module && member && more.length === 0 ? `${module}.${member}` : undefined;
}

/** The function whose presence this asks about: `salt['a.b'] is defined`, `salt.get('a.b')` or `'a.b' in salt`. */
function probedBy(node: Node): string | undefined {
  if ('operand' in node && 'name' in node) return PROBES.includes(node.name) ? functionOf(node.operand) : undefined;
  const isGet = 'callee' in node && pathOf(node.callee).join('.') === 'salt.get';
  const isIn = node.kind === 'compare' && node.links.some(([, among]) => among.kind === 'name' && isSalt(among.name));
  const asked = isGet ? node.args.positional[0] : isIn ? node.first : undefined;
  return asked?.kind === 'constant' && typeof asked.value === 'string' ? asked.value : undefined;
}

function firstText({ positional, keywords }: Jinja.Arguments): string | undefined {
  const first = positional[0] ?? keywords.find(([keyword]) => keyword === 'name' || keyword === 'key')?.[1];
  return first?.kind === 'constant' && typeof first.value === 'string' ? first.value : undefined;
}

/** The grain that this reads, as `a:b`. */
function grainOf(node: Node): string | undefined {
  const [root, ...path] = pathOf('callee' in node ? node.callee : node);
  if (!('callee' in node)) return root === 'grains' ? path.join(':') : undefined;
  if (root === 'grains' && path.at(-1) === 'get') return [...path.slice(0, -1), firstText(node.args)].join(':');
  return /^grains\.(get|item|has_value|equals)$/.test(functionOf(node.callee) ?? '') ? firstText(node.args) : undefined;
}

export interface TemplateSource {
  readonly file: string;
  readonly text: string;
  readonly body: Jinja.Body;
}

/** Checks the functions, filters and tests that a template names, in all of its branches. */
export async function checkCalls(
  { file, text, body }: TemplateSource,
  { knownModules, findings, lender, grains }: Tools,
): Promise<void> {
  const lines = text.split('\n');
  const placeOf = (name: string, first: number) => {
    const offset = lines.slice(first - 1, first + LONGEST_STATEMENT_LINES).findIndex((line) => line.includes(name));
    return { file, line: first + Math.max(offset, 0) };
  };
  const probed = new Map<string, number>();
  const hasOwnSalt = namesSetIn(body).includes('salt');
  const uses: { name: string; line: number; args?: Jinja.Arguments }[] = [];

  function checkApplication(kind: 'filter' | 'test', name: string, line: number): void {
    try {
      checkRequirement({ kind, name, line });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      findings.add('error', {
        kind: 'filter',
        place: placeOf(name, line),
        subject: name,
        message: error.message,
        hint: error.hint,
      });
    }
  }

  visitNodes(body, (node, line) => {
    if ('filters' in node) for (const { name } of node.filters) checkApplication('filter', name, line);
    else if (node.kind === 'filter' || node.kind === 'test') checkApplication(node.kind, node.name, line);
    const grain = grainOf(node);
    if (grain) grains.check(grain, { file, line });
    if (hasOwnSalt) return;
    const asked = probedBy(node);
    if (asked !== undefined && !probed.has(asked)) probed.set(asked, line);
    const callee = 'callee' in node ? node.callee : undefined;
    const name = callee ? functionOf(callee) : node.kind === 'item' && node.owner.kind === 'name' && functionOf(node);
    if (name) uses.push({ name, line, args: 'callee' in node ? node.args : undefined });
    else if (callee && isSalt(pathOf(callee)[0]) && pathOf(callee).length === 2 && pathOf(callee)[1] === undefined)
      findings.add('undecided', {
        kind: 'function',
        place: { file, line },
        message: "The function's name is computed",
      });
  });

  const spared = new Set<string>();
  for (const [name, line] of probed) {
    if (await knownModules.has('functions', name)) continue;
    spared.add(name);
    const message = `Saltern has no function '${name}', which the template can do without`;
    const observation = { kind: 'function', place: placeOf(name, line), subject: name, message } as const;
    lender.report(lender.has('modules', name), observation, 'warning');
  }
  for (const { name, line, args } of uses.filter((use) => !spared.has(use.name))) {
    const given = args && { positional: args.positional.length, keywords: args.keywords.map(([keyword]) => keyword) };
    await knownModules.checkCall(name, args && firstText(args), placeOf(name, line), given);
  }
}

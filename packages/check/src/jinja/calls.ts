import { UserError } from '@saltern/data';
import { checkRequirement, type Jinja } from '@saltern/template';
import type { Findings } from '../findings.ts';
import type { Repertoire } from '../repertoire.ts';
import { type Node, namesSetIn, pathOf, visitNodes } from './nodes.ts';

const PROBES = ['defined', 'undefined', 'callable', 'default', 'd'];
/** A statement's line is that of its start, and a long one holds the name further down. */
const LONGEST_STATEMENT_LINES = 500;

const isSalt = (name: string | undefined): boolean => name === 'salt' || name === '__salt__';

function functionOf(node: Node): string | undefined {
  const [root, module, member, ...more] = pathOf(node);
  return isSalt(root) && module && member && more.length === 0 ? `${module}.${member}` : undefined;
}

/** The functions that the template asks about before it calls them. */
function probedIn(body: Jinja.Body): Set<unknown> {
  const probed = new Set<unknown>();
  visitNodes(body, (node) => {
    if ('operand' in node && 'name' in node && PROBES.includes(node.name)) probed.add(functionOf(node.operand));
    const isGet = 'callee' in node && pathOf(node.callee).join('.') === 'salt.get';
    const asked = isGet ? node.args.positional[0] : node.kind === 'compare' ? node.first : undefined;
    if (asked?.kind === 'constant') probed.add(asked.value);
  });
  return probed;
}

export interface TemplateSource {
  readonly file: string;
  readonly text: string;
  readonly body: Jinja.Body;
}

/** Checks the functions, filters and tests that a template names, in all of its branches. */
export async function checkCalls(
  { file, text, body }: TemplateSource,
  repertoire: Repertoire,
  findings: Findings,
): Promise<void> {
  const lines = text.split('\n');
  const placeOf = (name: string, first: number) => {
    const offset = lines.slice(first - 1, first + LONGEST_STATEMENT_LINES).findIndex((line) => line.includes(name));
    return { file, line: first + Math.max(offset, 0) };
  };
  const probed = probedIn(body);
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
    if (hasOwnSalt) return;
    const callee = 'callee' in node ? node.callee : undefined;
    const name = callee ? functionOf(callee) : node.kind === 'item' && node.owner.kind === 'name' && functionOf(node);
    if (name && !probed.has(name)) uses.push({ name, line, args: 'callee' in node ? node.args : undefined });
    else if (callee && isSalt(pathOf(callee)[0]) && pathOf(callee).length === 2 && pathOf(callee)[1] === undefined)
      findings.add('undecided', {
        kind: 'function',
        place: { file, line },
        message: "The function's name is computed",
      });
  });

  for (const { name, line, args } of uses) {
    const given = args && { positional: args.positional.length, keywords: args.keywords.map(([keyword]) => keyword) };
    await repertoire.checkFunction(name, placeOf(name, line), given);
  }
}

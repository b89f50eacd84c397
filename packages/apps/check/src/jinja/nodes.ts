import type { Jinja } from '@saltern/template';

export type Node = Jinja.Statement | Jinja.Expression | Jinja.Target;

/** Visits every statement, expression and target below, in every branch, with the line of its statement. */
export function visitNodes(root: unknown, visit: (node: Node, line: number) => void, line = 1): void {
  if (typeof root !== 'object' || root === null) return;
  const own = 'line' in root && typeof root.line === 'number' ? root.line : line;
  if ('kind' in root) visit(root as Node, own);
  if ('kind' in root && root.kind === 'constant') return;
  for (const child of Object.values(root)) visitNodes(child, visit, own);
}

export const namesOf = (target: Jinja.Target): string[] =>
  target.kind === 'unpack' ? target.targets.flatMap(namesOf) : [target.name];

/** The names that some statement below gives a value. */
export function namesSetIn(root: unknown): string[] {
  const names: string[] = [];
  visitNodes(root, (node) => {
    if (node.kind === 'set' || node.kind === 'capture' || node.kind === 'for') names.push(...namesOf(node.target));
    else if (node.kind === 'macro') names.push(node.macro.name);
    else if (node.kind === 'import') names.push(node.alias);
    else if (node.kind === 'from') names.push(...node.names.map(([, alias]) => alias));
  });
  return names;
}

/** `salt.pillar.get` and `salt['pillar.get']` both give `['salt', 'pillar', 'get']`; a computed part is `undefined`. */
export function pathOf(node: Node): (string | undefined)[] {
  if (node.kind === 'name') return [node.name];
  if (node.kind === 'attribute') return [...pathOf(node.owner), node.name];
  if (node.kind !== 'item') return [undefined];
  const { key } = node;
  return [
    ...pathOf(node.owner),
    ...(key.kind === 'constant' && typeof key.value === 'string' ? key.value.split('.') : [undefined]),
  ];
}

/** Whether a condition asks for a grain other than the id, which the master vouches for. */
export function asksForGrain(test: Jinja.Expression): boolean {
  let [grains, ids] = [0, 0];
  visitNodes(test, (node) => {
    const path = pathOf(node).join('.');
    if (path === 'grains' || /^salt\.(grains\.(get|item|equals|has_value)|match\.grain(_pcre)?)$/.test(path)) grains++;
    if (path === 'grains.id' || (node.kind === 'constant' && node.value === 'id')) ids++;
  });
  return grains > 0 && ids === 0;
}

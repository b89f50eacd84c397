import { isMapping, type Mapping, repr, type Value } from '@saltern/values';
import { nested } from './nested.ts';
import type { Outputter, Style } from './style.ts';

interface Branch {
  readonly label: string;
  readonly children: readonly Branch[];
}

const isExplanation = (value: Value): value is Mapping =>
  isMapping(value) && value.size === 3 && ['value', 'from', 'overrides'].every((key) => value.has(key));

function explained(name: string, explanation: Mapping, { paint, showInline }: Style): Branch {
  const files = (relation: string): Branch[] =>
    [explanation.get(relation) ?? []]
      .flat()
      .map((file) => ({ label: `${relation} ${showInline(file)}`, children: [] }));
  const label = `${name}: ${paint('lightYellow', repr(explanation.get('value') ?? null))}`;
  return { label, children: [...files('from'), ...files('overrides')] };
}

function branchesOf(value: Value, style: Style): Branch[] {
  if (Array.isArray(value)) return value.flatMap((item) => branchesOf(item, style));
  if (!isMapping(value)) return [{ label: style.paint('green', style.showInline(value)), children: [] }];
  return Array.from(value, ([key, item]) => {
    const label = style.paint('cyan', style.showInline(key));
    return isExplanation(item) ? explained(label, item, style) : { label, children: branchesOf(item, style) };
  });
}

function drawn(branches: readonly Branch[], margin: string): string[] {
  return branches.flatMap(({ label, children }, index) => {
    const [fork, trunk] = index === branches.length - 1 ? ['└── ', '    '] : ['├── ', '│   '];
    return [margin + fork + label, ...drawn(children, margin + trunk)];
  });
}

/** Classes under those that include them, and values over the files that set them. Scripts get `nested`. */
export const tree: Outputter = (value, style) => {
  if (!style.onTerminal) return nested(value, style);
  return branchesOf(value, style)
    .flatMap(({ label, children }) => [label, ...drawn(children, '')])
    .join('\n');
};

import type { Chunk } from '../chunks/chunk.ts';
import type { StateGraph } from './graph.ts';

interface Arrow {
  readonly from: number;
  readonly to: number;
  readonly label: string;
}

interface Drawing {
  readonly labels: readonly (readonly string[])[];
  readonly arrows: readonly Arrow[];
}

const labelOf = ({ id, module, fun, name }: Chunk): string[] => [
  id,
  `${module}.${fun}`,
  ...(name === id ? [] : [name]),
];

/** Each arrow leads from the state that runs first. A requisite that matches nothing gets a box that says so. */
function layOut(graph: StateGraph): Drawing {
  const numbers = new Map(graph.states.map(({ chunk }, index) => [chunk, index]));
  const labels = graph.states.map(({ chunk }) => labelOf(chunk));
  const arrows = new Map<string, Arrow>();
  const join = (from: number | undefined, to: number | undefined, label: string): void => {
    if (from !== undefined && to !== undefined) arrows.set(`${from} ${to} ${label}`, { from, to, label });
  };
  for (const [chunk, own] of numbers) {
    for (const { kind, targets } of graph.requisitesOf(chunk)) {
      if (kind === 'prereq') continue;
      for (const target of targets) join(numbers.get(target), own, kind === 'prerequired' ? 'prereq' : kind);
    }
    for (const { kind, reference } of graph.missingOf(chunk)) {
      join(labels.push([`${reference.type}: ${reference.target}`, 'not found']) - 1, own, kind);
    }
  }
  for (const { listeners, sources } of graph.listenings) {
    if ('target' in listeners || 'target' in sources) continue;
    for (const source of sources) for (const each of listeners) join(numbers.get(source), numbers.get(each), 'listen');
  }
  return { labels, arrows: [...arrows.values()] };
}

const dotText = (text: string): string => text.replace(/["\\]/g, '\\$&').replace(/\r?\n/g, '\\n');
const mermaidText = (text: string): string => text.replace(/[^\p{L}\p{N} ./:_-]/gu, (c) => `#${c.codePointAt(0)};`);

export function drawGraph(graph: StateGraph, format: 'dot' | 'mermaid'): string {
  const { labels, arrows } = layOut(graph);
  if (format === 'mermaid') {
    return [
      'flowchart TD',
      ...labels.map((lines, index) => `  s${index}["${lines.map(mermaidText).join('<br>')}"]`),
      ...arrows.map(({ from, to, label }) => `  s${from} -->|${label}| s${to}`),
    ].join('\n');
  }
  return [
    'digraph states {',
    '  node [shape=box];',
    ...labels.map((lines, index) => `  s${index} [label="${lines.map(dotText).join('\\n')}"];`),
    ...arrows.map(({ from, to, label }) => `  s${from} -> s${to} [label="${label}"];`),
    '}',
  ].join('\n');
}

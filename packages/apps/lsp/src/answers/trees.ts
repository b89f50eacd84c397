import { posix } from 'node:path';
import { type SourceTree, slsNameOf, UNKNOWN } from '@saltern/check';
import { absoluteSlsName } from '@saltern/engine';
import { absolutePillarName } from '@saltern/pillar';
import { ancestorsOf, type Node } from '../cursor/nodes.ts';
import type { Subject } from '../cursor/subject.ts';
import type { Home } from '../project.ts';
import type { Question } from './question.ts';

/** Where a name in a file is looked up. */
export interface Shelf {
  readonly tree: SourceTree;
  readonly saltenv: string;
}

export function shelfOf({ subject, filled }: Question, home: Home): Shelf | undefined {
  const role = subject.kind === 'sls' ? subject.role : subject.kind === 'source' ? 'states' : home.role;
  const tree = role === home.role ? home.templates.tree : home.check.treesOf(role)[0];
  const named = 'saltenv' in subject && subject.saltenv !== undefined ? filled(subject.saltenv) : UNKNOWN;
  return tree && { tree, saltenv: named.includes(UNKNOWN) ? home.saltenv : named };
}

/** Without the hidden ones. */
export async function pathsOn({ tree, saltenv }: Shelf, folder?: string): Promise<string[]> {
  const listing = await tree.files.list(saltenv, folder).catch(() => undefined);
  return listing?.files.filter((path) => !/(^|\/)\./.test(path)) ?? [];
}

/** The name that a file of the shelf has as an SLS or a class, if any. */
export function nameOf(path: string, { kind }: Subject): string | undefined {
  if (kind === 'sls') return path.endsWith('.sls') ? slsNameOf(path) : undefined;
  return /^classes\/(.+?)(?:\/init)?\.yml$/.exec(path)?.[1]?.replaceAll('/', '.');
}

/** What the name of an SLS or a class stands for in this file, if it begins with dots. */
export function absoluteName(written: string, { kind }: Subject, { role, path }: Home): string {
  const name = written.replaceAll('/', '.');
  if (!name.startsWith('.')) return name;
  if (kind === 'class') {
    const base = path.startsWith('classes/') ? posix.dirname(path).split('/').slice(1) : [];
    return [...base, name.slice(1)].join('.');
  }
  if (role === 'pillar') return absolutePillarName(name, path);
  return absoluteSlsName(name, { sls: slsNameOf(path), path, value: null, placeOf: () => undefined }) ?? name;
}

/** The IDs and names of states, as the indents of a text show them. It need not be valid. */
export function declaredIn(nodes: readonly Node[]): { name: string; module: string; line: number }[] {
  return nodes.flatMap((state) => {
    const id = state.parent;
    if (!id || id.parent || state.isItem || state.isInValue || /^(include|extend|exclude)$/.test(id.word.text))
      return [];
    const names = [id.word, ...state.children.flatMap(({ word, value }) => (word.text === 'name' && value) || [])];
    return names.map(({ text }) => ({ name: text, module: state.word.text.split('.')[0] ?? '', line: id.line + 1 }));
  });
}

/** The lines of a text that set the key at a path. */
export const linesSetting = (nodes: readonly Node[], path: readonly string[]): number[] =>
  nodes
    .filter((node) => node.value && !node.isInValue && node.word.text === path.at(-1))
    .filter((node) => [...ancestorsOf(node), node].map(({ word }) => word.text).join('\0') === path.join('\0'))
    .map(({ line }) => line + 1);

import { posix } from 'node:path';
import { type Position, UNKNOWN } from '@saltern/check';
import { compileGlob } from '@saltern/text';
import { parseSaltUrl } from '@saltern/tree';
import type { Place } from '@saltern/values';
import { type Location, Range } from 'vscode-languageserver/node';
import { type Node, nodesIn } from '../cursor/nodes.ts';
import type { Home } from '../project.ts';
import { ownMember } from './members.ts';
import type { Question } from './question.ts';
import { absoluteName, declaredIn, linesSetting, nameOf, pathsOn, type Shelf, shelfOf } from './trees.ts';

const MOST_PLACES = 200;

/** What only a minion's values tell may be anything. A name that is nothing but that leads nowhere. */
function testFor(name: string): (other: string) => boolean {
  if (!/\w|\*/.test(name.replaceAll(UNKNOWN, ''))) return () => false;
  const fits = compileGlob(name.replaceAll(UNKNOWN, '*'));
  return (other) => other === name || fits(other);
}

async function placesOf({ tree, saltenv }: Shelf, paths: readonly string[]): Promise<Place[]> {
  const files = await Promise.all(paths.slice(0, MOST_PLACES).map((path) => tree.fileAt(saltenv, path)));
  return files.flatMap((file) => (file === undefined ? [] : { file }));
}

/** The file at a path, or else those in that folder, or those that its known parts fit. */
async function filesAt(shelf: Shelf, path: string): Promise<Place[]> {
  if (path.includes(UNKNOWN)) return placesOf(shelf, (await pathsOn(shelf)).filter(testFor(path)));
  const own = await placesOf(shelf, [path]);
  return own.length > 0 || path === '' ? own : placesOf(shelf, await pathsOn(shelf, path));
}

async function filesNamed({ subject }: Question, shelf: Shelf, name: string): Promise<Place[]> {
  const stem = name.replace(/\.(init)?$/, '').replaceAll('.', '/');
  const paths =
    subject.kind === 'sls'
      ? [`${name.replaceAll('.', '/')}.sls`, `${stem}.sls`, `${stem}/init.sls`]
      : [`classes/${stem}.yml`, `classes/${stem}/init.yml`, `classes/${name}.yml`];
  const [plain] = await placesOf(shelf, paths);
  if (plain) return [plain];
  const fits = testFor(name);
  const named = (await pathsOn(shelf)).filter((path) => [nameOf(path, subject) ?? []].flat().some(fits));
  return placesOf(shelf, named);
}

/** Until the check has read every file, those that hold the word are looked through at once. */
async function searched(
  { documents }: Question,
  { check, saltenv }: Home,
  role: Position['role'],
  word: string,
  linesIn: (nodes: readonly Node[]) => number[],
): Promise<Place[]> {
  const places: Place[] = [];
  for (const tree of check.isComplete ? [] : check.treesOf(role)) {
    const shelf = { tree, saltenv: role === 'classes' ? 'base' : saltenv };
    for (const path of (await pathsOn(shelf)).filter((own) => own.endsWith(role === 'classes' ? '.yml' : '.sls'))) {
      const file = await tree.fileAt(shelf.saltenv, path);
      const text = file === undefined ? '' : documents.textOf(file);
      if (text.includes(word)) places.push(...linesIn(nodesIn(text).all).map((line) => ({ file, line })));
    }
  }
  return places;
}

async function statesNamed(question: Question, home: Home, module: string | undefined): Promise<Place[]> {
  const { subject, file, nodes, filled } = question;
  const written = subject.word.text;
  const name = filled(written);
  // Two unknown parts need not be the same, unless one file writes them alike.
  const fits = name.includes(UNKNOWN) ? (other: string) => other === name && name !== UNKNOWN : testFor(name);
  const matching = <T extends { name: string; module: string }>(all: readonly T[]): T[] =>
    all.filter((own) => (module === undefined || own.module === module) && (own.name === written || fits(own.name)));
  const linesIn = (all: readonly Node[]): number[] => matching(declaredIn(all)).map(({ line }) => line);
  const here = linesIn(nodes).map((line) => ({ file, line }));
  if (here.length > 0 && name.includes(UNKNOWN)) return here;
  const known = [...home.check.states.requisites].flatMap(([own, { targets }]) =>
    own === file && here.length > 0
      ? []
      : matching(targets)
          .slice(0, MOST_PLACES)
          .flatMap(({ place }) => place?.() ?? []),
  );
  const found = await searched(question, home, 'states', name.split(/[*?[]/)[0] ?? '', linesIn);
  return [...here, ...known, ...found];
}

async function placesFor(question: Question, home: Home): Promise<Place[]> {
  const { subject, filled } = question;
  const [name, shelf] = [filled(subject.word.text), shelfOf(question, home)];
  if (!shelf) return [];
  switch (subject.kind) {
    case 'state':
      return [ownMember('states', subject.module ? `${subject.module}.${name}` : name, home)?.place ?? []].flat();
    case 'function':
      return [ownMember('functions', name, home)?.place ?? []].flat();
    case 'sls':
    case 'class':
      return filesNamed(question, shelf, absoluteName(name, subject, home));
    case 'source': {
      const { path = '', saltenv = shelf.saltenv } = parseSaltUrl(`salt://${name}`) ?? {};
      return filesAt({ ...shelf, saltenv }, path);
    }
    case 'template': {
      const isBeside = /^\.\.?\//.test(name) || home.role === 'classes';
      return filesAt(shelf, isBeside ? posix.join(posix.dirname(home.path), name) : name);
    }
    case 'target':
      return statesNamed(question, home, subject.module);
    case 'pillar': {
      const path = [...subject.above.map(filled), name];
      return [
        ...home.check.pillarKeys.placesOf(path),
        ...(await searched(question, home, 'pillar', name, (nodes) => linesSetting(nodes, path))),
        ...(await searched(question, home, 'classes', name, (nodes) => linesSetting(nodes, ['pillars', ...path]))),
      ];
    }
    default:
      return [];
  }
}

export async function definitionAt(question: Question): Promise<Location[]> {
  const { home, documents, subject } = question;
  const places = home && subject.word.text !== '' ? await placesFor(question, home) : [];
  const each = new Map(places.map(({ file = '', line }) => [`${file}:${line}`, { file, line }]));
  return [...each.values()].slice(0, MOST_PLACES).map(({ file, line }) => {
    const text = line === undefined ? '' : (documents.textOf(file).split(/\r\n?|\n/, line)[line - 1] ?? '');
    const [row, column] = [(line ?? 1) - 1, Math.max(text.search(/\S/), 0)];
    return { uri: documents.uriOf(file), range: Range.create(row, column, row, column) };
  });
}

import { posix } from 'node:path';
import { UNKNOWN } from '@saltern/check';
import { type CompletionItem, type CompletionList, CompletionItemKind as Icon } from 'vscode-languageserver/node';
import type { Home } from '../project.ts';
import { argumentsOf, type Described, filtersOf, type Kind, membersOf, moduleNames } from './members.ts';
import type { Question } from './question.ts';
import { absoluteName, declaredIn, nameOf, pathsOn, shelfOf } from './trees.ts';

interface Offer extends Described {
  readonly icon: Icon;
  /** In place of its name. */
  readonly inserted?: string;
  /** How much of what is typed it leaves standing. */
  readonly kept?: number;
  readonly isLesser?: boolean;
}

/** With more, the editor is told to ask again after the next key. */
const MOST_OFFERS = 500;

const plain = (names: Iterable<string>, icon: Icon, kept?: number): Offer[] =>
  Array.from(new Set(names), (name) => ({ name, icon, kept }));

/** The modules first, and after the dot the members of one, so that only that one is loaded. */
async function membersFor(kind: Kind, typed: string, home?: Home): Promise<Offer[]> {
  const [module = '', member] = typed.split('.');
  if (member === undefined) return plain(moduleNames(kind, home), Icon.Module);
  return (await membersOf(kind, module, home)).map((own) => ({ ...own, icon: Icon.Function }));
}

function targetsFor({ subject, home, nodes, file, filled }: Question): Offer[] {
  if (subject.kind !== 'target') return [];
  const others = [...(home?.check.states.requisites ?? [])].filter(([own]) => own !== file);
  const all = [
    ...declaredIn(nodes).map((target) => ({ ...target, isLesser: false })),
    ...others.flatMap(([, { targets }]) => targets.map(({ name, module }) => ({ name, module, isLesser: true }))),
  ];
  const offers = new Map<string, Offer>();
  for (const { name, module, isLesser } of all) {
    if (name === '' || name.includes(UNKNOWN) || (subject.module && filled(subject.module) !== module)) continue;
    const quoted = /: | #|^[*&!%@`[]/.test(name) && !name.includes('{{') ? JSON.stringify(name) : name;
    const shown = subject.mayNameModule ? `${module}: ${quoted}` : quoted;
    if (!offers.has(shown)) offers.set(shown, { name: shown, detail: module, icon: Icon.Reference, isLesser });
  }
  return [...offers.values()];
}

/** The files and folders in the folder that is typed so far. */
async function pathsFor(question: Question, typed: string, home: Home): Promise<Offer[]> {
  const shelf = shelfOf(question, home);
  const kept = typed.lastIndexOf('/') + 1;
  const written = question.filled(typed.slice(0, kept));
  const isBeside = question.subject.kind === 'template' && (/^\.\.?\//.test(written) || home.role === 'classes');
  const folder = posix.join(isBeside ? posix.dirname(home.path) : '.', written, '.').replace(/^\.$|\/$/, '');
  const below = (shelf ? await pathsOn(shelf, folder) : []).map((path) => path.slice(folder ? folder.length + 1 : 0));
  const names = new Set(below.map((path) => path.replace(/\/.*/, '/')));
  return Array.from(names, (name) => ({ name, kept, icon: name.endsWith('/') ? Icon.Folder : Icon.File }));
}

async function namesFor(question: Question, typed: string, home: Home): Promise<Offer[]> {
  const { subject, filled } = question;
  const shelf = shelfOf(question, home);
  const isOffered = (path: string) => path !== 'top.sls' && (path !== home.path || shelf?.tree !== home.templates.tree);
  const names = (shelf ? await pathsOn(shelf) : []).filter(isOffered).flatMap((path) => nameOf(path, subject) ?? []);
  // Dots or a tag at the start stand for a folder.
  const lead = /^\.+|^.*\}\}\.?/.exec(typed)?.[0] ?? '';
  const prefix = absoluteName(`${filled(lead)}x`, subject, home).slice(0, -1);
  const within = names.filter((name) => name.startsWith(prefix)).map((name) => lead + name.slice(prefix.length));
  return plain(within, subject.kind === 'class' ? Icon.Class : Icon.Module);
}

async function offersFor(question: Question, typed: string): Promise<Offer[]> {
  const { subject, home, filled } = question;
  switch (subject.kind) {
    case 'state': {
      const { module } = subject;
      if (module === undefined) return membersFor('states', typed, home);
      const members = await membersFor('states', `${module}.`, home);
      return members.map((own) => ({ ...own, name: own.name.slice(module.length + 1) }));
    }
    case 'function':
      return membersFor('functions', typed, home);
    case 'argument': {
      const [dash, colon] = [subject.lacksDash ? '- ' : '', subject.isKey ? '' : ': '];
      return (await argumentsOf('states', subject.state, home))
        .filter(({ name }) => !subject.given.includes(name))
        .map((own) => ({ ...own, icon: Icon.Property, inserted: dash + own.name + colon, isLesser: own.isCommon }));
    }
    case 'value': {
      const all = await argumentsOf('states', subject.state, home);
      return plain(all.find(({ name }) => name === subject.argument)?.choices ?? [], Icon.EnumMember);
    }
    case 'keyword': {
      const all = await argumentsOf('functions', subject.fun, home);
      return all.map((own) => ({ ...own, icon: Icon.Property, inserted: own.name + (subject.isKey ? '' : '=') }));
    }
    case 'filter':
    case 'test':
      return filtersOf(subject.kind).map((own) => ({ ...own, icon: Icon.Function }));
    case 'pillar':
      return plain(home?.check.pillarKeys.namesBelow(subject.above.map(filled)) ?? [], Icon.Field);
    case 'target':
      return targetsFor(question);
    case 'source':
    case 'template':
      return home ? pathsFor(question, typed, home) : [];
    case 'sls':
    case 'class':
      return home ? namesFor(question, typed, home) : [];
  }
}

/** Whether the typed characters are in a name, in their order. Editors narrow a list down so too. */
function fits(name: string, typed: string): boolean {
  let at = -1;
  return [...typed.toLowerCase()].every((character) => {
    at = name.toLowerCase().indexOf(character, at + 1);
    return at >= 0;
  });
}

export async function completionAt(question: Question): Promise<CompletionList | null> {
  const { document, cursor, subject, home } = question;
  const { start, end } = subject.word;
  const typed = document.getText().slice(start, cursor);
  if (question.isInTag || cursor < start || cursor > end || /[\r\n]/.test(typed)) return null;
  const all = await offersFor(question, typed);
  const isLong = all.length > MOST_OFFERS;
  const offers = isLong ? all.filter(({ name, kept }) => fits(name, typed.slice(kept))).slice(0, MOST_OFFERS) : all;
  const items = offers.map(
    ({ name, icon, detail, markdown, inserted = name, kept = 0, isLesser }): CompletionItem => ({
      label: name,
      kind: icon,
      detail,
      documentation: markdown === undefined ? undefined : { kind: 'markdown', value: markdown },
      sortText: `${isLesser ? 1 : 0}${name}`,
      textEdit: {
        range: { start: document.positionAt(start + kept), end: document.positionAt(cursor) },
        newText: inserted,
      },
    }),
  );
  const isIndexing = home?.check.isComplete === false && (subject.kind === 'target' || subject.kind === 'pillar');
  return { items, isIncomplete: isLong || isIndexing };
}

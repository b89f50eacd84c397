import { type Documented, type Parameter, parametersOf, TYPE_WORDS } from '@saltern/arguments';
import { builtInModules } from '@saltern/builtin';
import { COMMON_ARGUMENTS, type StateDefinition, wordsOnUndo } from '@saltern/engine';
import { tablesOf } from '@saltern/template';
import { type Place, repr, type Value } from '@saltern/values';
import type { Home } from '../project.ts';

export type Kind = 'functions' | 'states';

/** Something with a name and documentation. */
export interface Described {
  readonly name: string;
  /** A few words, such as its type. */
  readonly detail?: string;
  readonly markdown?: string;
  readonly place?: Place;
}

export interface Argument extends Described {
  readonly choices: readonly string[];
  /** Every state takes it. */
  readonly isCommon?: boolean;
}

/** A public function of Python, or what TypeScript makes with the module kit. */
const OWN_MEMBER = /^def ([a-z]\w*)|\b([a-z]\w*)\s*[:=]\s*define(?:Function|State)\(/gim;

const fenced = (language: string, text: string): string => `\`\`\`${language}\n${text.trim()}\n\`\`\``;
const paragraphs = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join('\n\n');

/** A type is a list of words, of which those that name no type are values. */
const choicesOf = (type: string): string[] =>
  type
    .split(' or ')
    .flatMap((word) => (word === 'boolean' ? ['True', 'False'] : word in TYPE_WORDS || /\s/.test(word) ? [] : word));

function detailOf({ type, required, default: fallback }: Parameter): string {
  return type + (required ? ', required' : fallback === undefined ? '' : `, default ${repr(fallback)}`);
}

function describe(kind: Kind, name: string, definition: Documented): Described {
  const rows = parametersOf(definition).map((own) => `- \`${own.collects ?? ''}${own.name}\`: ${detailOf(own)}`);
  const example = definition.examples?.[0];
  const undo = kind === 'states' ? wordsOnUndo(definition as StateDefinition) : undefined;
  const shown = example && fenced(kind === 'states' ? 'yaml' : 'sh', example);
  return { name, markdown: paragraphs(`**${name}**`, definition.doc, undo, shown, rows.join('\n')) };
}

const ownFilesOf = (kind: Kind, home?: Home) =>
  home?.check.tools.knownModules.ownFiles.filter((own) => own.kind === (kind === 'states' ? kind : 'modules')) ?? [];

/** They are read from the text of the module, which is never run. */
const ownMembers = (kind: Kind, module: string, home?: Home): Described[] =>
  ownFilesOf(kind, home)
    .filter((own) => own.module === module)
    .flatMap(({ file, text }) =>
      Array.from(text.matchAll(OWN_MEMBER), ({ 1: python, 2: typescript, index }) => {
        const name = `${module}.${python ?? typescript}`;
        const place = { file, line: text.slice(0, index).split('\n').length };
        return { name, place, detail: "the tree's own", markdown: `**${name}** is the tree's own, in \`${file}\`.` };
      }),
    );

export const moduleNames = (kind: Kind, home?: Home): string[] =>
  [...new Set([...builtInModules.namesWith(kind), ...ownFilesOf(kind, home).map(({ module }) => module)])].filter(
    (name) => /^\w+$/.test(name),
  );

/** By their whole names. The tree's own take the place of ours. */
export async function membersOf(kind: Kind, module: string, home?: Home): Promise<Described[]> {
  const ours = Object.entries((await builtInModules.members(module, kind)) ?? {});
  const all = [
    ...ours.map(([name, own]) => describe(kind, `${module}.${name}`, own)),
    ...ownMembers(kind, module, home),
  ];
  return [...new Map(all.map((member) => [member.name, member])).values()];
}

export const ownMember = (kind: Kind, name: string, home?: Home): Described | undefined =>
  ownMembers(kind, name.split('.')[0] ?? '', home).find((member) => member.name === name);

async function builtIn(kind: Kind, name: string, home?: Home): Promise<Documented | undefined> {
  const [module = '', member] = name.split('.');
  return member === undefined || ownMember(kind, name, home) ? undefined : builtInModules.member(kind, module, member);
}

export async function memberNamed(kind: Kind, name: string, home?: Home): Promise<Described | undefined> {
  const definition = await builtIn(kind, name, home);
  return definition ? describe(kind, name, definition) : ownMember(kind, name, home);
}

/** For a state, also those that every state takes. */
export async function argumentsOf(kind: Kind, fullName: string, home?: Home): Promise<Argument[]> {
  const definition = await builtIn(kind, fullName, home);
  const own = (definition ? parametersOf(definition) : [])
    .filter(({ collects }) => collects === undefined)
    .map((parameter): Argument => {
      const { name, type, description } = parameter;
      const detail = detailOf(parameter);
      return { name, detail, choices: choicesOf(type), markdown: paragraphs(`**${name}** (${detail})`, description) };
    });
  const common = (kind === 'states' ? COMMON_ARGUMENTS : [])
    .flatMap(({ args }) => args)
    .filter(({ name }) => !own.some((argument) => argument.name === name))
    .map(({ name, type, doc, example }): Argument => {
      const markdown = paragraphs(`**${name}** (${type})`, doc, example && fenced('yaml', example));
      return { name, detail: type, choices: choicesOf(type), markdown, isCommon: true };
    });
  return [...own, ...common];
}

/** Jinja's filters or tests, and Salt's, which win. */
export function filtersOf(kind: 'filter' | 'test'): Described[] {
  const { salt, jinja } = tablesOf(kind);
  const entries = [...jinja, salt].flatMap((table) =>
    Object.entries<{ parameters: Record<string, Value | symbol> }>(table).map(([name, { parameters }]) => {
      const shown = Object.entries(parameters).map(([own, fallback]) =>
        own.startsWith('*')
          ? `${own}${own === '*' ? 'args' : 'kwargs'}`
          : typeof fallback === 'symbol'
            ? own
            : `${own}=${repr(fallback)}`,
      );
      const detail = `${name}(${shown.join(', ')})`;
      const markdown = paragraphs(fenced('jinja', detail), `A ${kind} of ${table === salt ? 'Salt' : 'Jinja'}'s.`);
      return [name, { name, detail, markdown }] as const;
    }),
  );
  return [...new Map(entries).values()].filter(({ name }) => /^\w/.test(name));
}

import {
  arg,
  type Catalog,
  type Declared,
  defineFunction,
  docText,
  type FunctionDefinition,
  indented,
  parametersOf,
  type StateDefinition,
  signatureOf,
  wordsOnUndo,
  wordsOnWatch,
} from '@saltern/kit';
import { isGlob, matchesGlob } from '@saltern/text';
import { compareText, type Loose, mapping, repr, str, type Value } from '@saltern/values';
import * as z from 'zod';

type Kind = 'functions' | 'states';
type Documented = Declared &
  Pick<StateDefinition, 'undoable' | 'reversal' | 'apply' | 'onWatch'> & {
    readonly doc: string;
    readonly examples?: readonly string[];
    /** A Python function's own docstring and signature. */
    readonly asWritten?: { readonly doc: Value; readonly argspec: Value };
  };

const NAMING = 'Modules, full names such as `file.managed`, or globs of full names. Without any, all.';

function fits(pattern: string, fullName: string): boolean {
  if (isGlob(pattern)) return matchesGlob(pattern, fullName);
  return fullName === pattern || fullName.startsWith(pattern.endsWith('.') ? pattern : `${pattern}.`);
}

/** Only the modules that a pattern can mean are loaded. */
async function definitions(catalog: Catalog, kind: Kind, patterns: readonly string[]): Promise<[string, Documented][]> {
  const wanted = patterns.length > 0 ? patterns : ['*'];
  const mayHold = (module: string): boolean =>
    wanted.some((pattern) => {
      const [head = ''] = pattern.split('.');
      return isGlob(head) || head === module;
    });
  const found: [string, Documented][] = [];
  for (const module of (await catalog.moduleNames()).filter(mayHold)) {
    for (const [name, definition] of Object.entries<Documented>((await catalog.module(module))?.[kind] ?? {})) {
      if (wanted.some((pattern) => fits(pattern, `${module}.${name}`))) found.push([`${module}.${name}`, definition]);
    }
  }
  return found.sort(([left], [right]) => compareText(left, right));
}

function docOf(definition: Documented): Value {
  if (definition.asWritten) return definition.asWritten.doc;
  const notes = [wordsOnWatch(definition), wordsOnUndo(definition)].flatMap((note) => note ?? []);
  return `\n${indented(docText(definition, notes))}\n`;
}

function argspecOf(definition: Documented): Loose {
  if (definition.asWritten) return definition.asWritten.argspec;
  const parameters = signatureOf(definition);
  const named = parameters.filter(({ collects }) => collects === undefined);
  // As in Python, the defaults belong to the last arguments.
  const optional = named.slice(named.findLastIndex(({ required }) => required) + 1);
  return {
    args: named.length > 0 ? named.map(({ name }) => name) : null,
    defaults: optional.length > 0 ? optional.map((parameter) => parameter.default ?? null) : null,
    varargs: definition.rest === undefined ? null : true,
    kwargs: definition.keywords === undefined ? null : true,
  };
}

function schemaOf(definition: Documented): Loose {
  const signature = signatureOf(definition);
  const gap = signature.findIndex(({ isPlaceholder, collects }) => isPlaceholder || collects !== undefined);
  return {
    doc: str(definition.asWritten?.doc ?? definition.doc ?? ''),
    examples: definition.examples ?? [],
    positions: gap < 0 ? signature.length : gap,
    parameters: parametersOf(definition).map(({ isPlaceholder: _, default: fallback, ...parameter }) => ({
      ...parameter,
      default: fallback === undefined ? undefined : repr(fallback),
    })),
  };
}

function listing(kind: Kind, doc: string, answer: (found: [string, Documented][]) => Loose): FunctionDefinition {
  return defineFunction({
    doc,
    args: z.object({ args: arg.list(arg.text).describe(NAMING) }),
    rest: 'args',
    run: async ({ args }, { catalog }) => answer(await definitions(catalog, kind, args)),
  });
}

const docs = (kind: Kind): FunctionDefinition =>
  listing(
    kind,
    `The documentation of ${kind}, by name.`,
    (found) => new Map(found.map(([name, one]) => [name, docOf(one)])),
  );

const names = (kind: Kind): FunctionDefinition =>
  listing(kind, `The sorted names of ${kind}.`, (found) => found.map(([name]) => name));

const modules = (kind: Kind): FunctionDefinition =>
  listing(kind, `The sorted names of the modules that have ${kind}.`, (found) => [
    ...new Set(found.map(([name]) => name.slice(0, name.indexOf('.')))),
  ]);

const argspecs = (kind: Kind): FunctionDefinition =>
  defineFunction({
    doc: `The arguments and defaults of ${kind}, by name.`,
    args: z.object({ module: arg.text.default('').describe('A module, a full name or a glob. Without it, all.') }),
    async run({ module }, { catalog }) {
      const found = await definitions(catalog, kind, module === '' ? [] : [module]);
      return mapping(Object.fromEntries(found.map(([name, one]) => [name, argspecOf(one)])));
    },
  });

export const functions = {
  doc: { ...docs('functions'), examples: ['salt web1 sys.doc pkg.install'] },
  state_doc: { ...docs('states'), examples: ['salt-call sys.state_doc file.managed'] },
  schema: listing(
    'functions',
    'The documentation of functions as data: `doc`, `examples`, `parameters`, and how many of those have `positions`.',
    (found) => mapping(Object.fromEntries(found.map(([name, one]) => [name, schemaOf(one)]))),
  ),
  list_functions: { ...names('functions'), examples: ['salt web1 sys.list_functions pkg'] },
  list_state_functions: { ...names('states'), examples: ['salt-call sys.list_state_functions file'] },
  list_modules: modules('functions'),
  list_state_modules: modules('states'),
  argspec: argspecs('functions'),
  state_argspec: argspecs('states'),
  reload_modules: defineFunction({
    doc: "Loads the modules of one's own afresh.",
    examples: ['salt web1 sys.reload_modules'],
    run(_args, { catalog }) {
      catalog.reload();
      return true;
    },
  }),
};

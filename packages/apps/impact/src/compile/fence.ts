import { type Catalog, type Context, callDefinition, type FunctionDefinition } from '@saltern/engine';
import type { Host } from '@saltern/host';
import { arg, defineFunction } from '@saltern/kit';
import { ANY_NAME, type KindName, type Source, splitName } from '@saltern/registry';
import { createBuiltInCatalog, type MinionCatalog } from '@saltern/runtime';
import { bytesOf, type TreeFile } from '@saltern/tree';
import { oncePer, type Value } from '@saltern/values';
import * as z from 'zod';
import { isPurePython, type OwnCode } from '../trees/own-code.ts';
import type { Attempt } from './attempt.ts';

/** Ours that read only their arguments, the grains, the pillar, the config and the tree. Any other is never run. */
const SAME_EVERYWHERE = new RegExp(
  `^(${[
    '(config|defaults|hashutil|jinja|log|match|pillar|slsutil)\\.\\w+',
    'grains\\.(get|fetch|items?|ls|has_value|equals|filter_by)',
    'cp\\.(list_(master|master_dirs|master_symlinks|states)|envs|get_file_str)',
    'file\\.(basename|dirname|join|normpath)',
    'network\\.(calc_net|convert_cidr|ip_in_subnet|is_loopback|is_private|reverse_ip)',
    'random\\.(hash|str_encode)',
    'secret\\.seal',
    'test\\.(arg|arg_clean|arg_repr|assertion|echo|exception|false|kwarg|ping|raise_exception|true)',
  ].join('|')})$`,
);

const ourDefinition = oncePer((name: string) => createBuiltInCatalog().findFunction(name));

/** A machine that has only the files which the tree has served, by their local paths. */
export function absentHost(served: ReadonlyMap<string, TreeFile>, refuse: () => never): Host {
  const bytesAt = (path: string): Buffer => bytesOf(served.get(path) ?? refuse());
  const only = (members: Record<string | symbol, unknown>) =>
    new Proxy(members, { get: (own, name) => own[name] ?? refuse() });
  const files = only({ read: bytesAt, readPart: (path: string, length: number) => bytesAt(path).subarray(0, length) });
  const none = only({});
  const host = { files, commands: none, accounts: none, network: none, process: none, storage: none, kernel: refuse };
  return host as unknown as Host;
}

/** The catalog in which whatever would ask a machine ends the attempt instead. */
export function fenced(
  whole: MinionCatalog,
  code: OwnCode,
  served: ReadonlyMap<string, TreeFile>,
  attempt: Attempt,
): MinionCatalog {
  const withheld = (kind: KindName, name: string) =>
    code.files.find((file) => file.kind === kind && !file.mayRun && file.names.includes(name));
  const hostFor = oncePer((what: string) => absentHost(served, () => attempt.beforeVarying(what)));
  /** A copy is quicker, and will do for ours, which derive no context to ask the host with. */
  const away = (context: Context, what: string, isOurs = false): Context =>
    isOurs ? { ...context, host: hostFor(what) } : context.derive({ host: hostFor(what) });

  async function find(catalog: Catalog, name: string): Promise<FunctionDefinition | undefined> {
    const [module] = splitName(name);
    const found = await catalog.findFunction(name);
    const file = withheld('modules', module) ?? (found ? undefined : withheld('modules', ANY_NAME));
    // Whether the function is there at all may depend on the machine.
    if (file) attempt.beforeVarying(`${name} of ${file.path}`);
    if (!found) return undefined;
    const isOurs = found === (await ourDefinition(name));
    const mayRun = isOurs
      ? SAME_EVERYWHERE.test(name)
      : code.files.some(
          ({ kind, names }) => kind === 'modules' && (names.includes(module) || names.includes(ANY_NAME)),
        );
    return {
      ...found,
      run: (args, context) => (mayRun ? found.run(args, away(context, name, isOurs)) : attempt.beforeVarying(name)),
    };
  }

  /** The function need not exist here, as a borrowed one does not. */
  const answered = (catalog: Catalog, name: string): FunctionDefinition =>
    defineFunction({
      doc: '',
      args: z.object({ _args: arg.list(arg.value), _kwargs: arg.mapping }),
      rest: '_args',
      keywords: '_kwargs',
      async run({ _args: args, _kwargs: kwargs }, context) {
        const plain = <Given extends Value>(given: Given) => (context.provenance?.marks.plain(given) ?? given) as Given;
        const answer = attempt.answers?.to(name, plain(args), plain(kwargs));
        if (answer !== undefined) return answer;
        const real = (await find(catalog, name)) ?? attempt.beforeVarying(name);
        return (await callDefinition(context, real, args, kwargs, context.origin)).value;
      },
    });

  function own<Definition>(kind: KindName): Source<Definition> {
    const source = whole.own?.<Definition>(kind) as Source<Definition>;
    return {
      names: source.names,
      faultOf: source.faultOf,
      find(name) {
        const call = kind === 'pillar' ? `ext_pillar.${name}` : undefined;
        const answer = call === undefined ? undefined : attempt.answers?.to(call, [], new Map());
        if (answer !== undefined) return { compile: () => answer } as Definition;
        const file = withheld(kind, name);
        return file ? attempt.beforeVarying(call ? `${call} of ${file.path}` : file.path) : source.find(name);
      },
    };
  }

  const over = (catalog: Catalog): Catalog => ({
    ...catalog,
    own,
    findFunction: oncePer(async (name: string) =>
      attempt.answers?.has(name) ? answered(catalog, name) : find(catalog, name),
    ),
    async runPython(context, script) {
      const what = `The Python of ${script.path}`;
      const vetted = <Text extends string | undefined>(source: Text): Text =>
        source === undefined || isPurePython(source, code.helpers) ? source : attempt.beforeVarying(what);
      const read = async (path: string) => vetted(await script.read(path));
      return (
        (await catalog.runPython?.(away(context, what), { ...script, source: vetted(script.source), read })) ?? null
      );
    },
  });
  // No value that the tree's code has kept may reach the next minion, or the render that is shown.
  if (code.files.length > 0) whole.reload();
  return { ...over(whole), forJob: (context) => over(whole.forJob?.(context) ?? whole) };
}

import type { Logger } from '@saltern/config';
import { KINDS, type KindName, type Source, splitName } from '@saltern/registry';
import { obtain, UserError } from '@saltern/values';
import { MENDING_MODULE } from './members.ts';
import { describeOwnFault, type Exports, type OwnCode } from './own-code.ts';

/** The definitions among the files of one sync. */
export interface TreeSource<Definition> extends Source<Definition> {
  /** For a kind with members, those of one file. Nothing if there is no such file. */
  membersOf(file: string): Record<string, Definition> | undefined;
}

/** Whatever a method throws is the user's fault, and is told with their file and line. */
function blamingUser(definition: Exports, method: string, label: string): Exports {
  const blame = (cause: unknown): never => {
    throw cause instanceof UserError ? cause : new UserError(describeOwnFault(cause, label), { cause });
  };
  const calling =
    (name: string) =>
    (...args: unknown[]): unknown => {
      try {
        const result = Reflect.apply(definition[name] as () => unknown, definition, args);
        return result instanceof Promise ? result.catch(blame) : result;
      } catch (error) {
        return blame(error);
      }
    };
  const methods = [method, ...Object.keys(definition).filter((name) => typeof definition[name] === 'function')];
  return Object.fromEntries(methods.map((name) => [name, calling(name)]));
}

export function treeSource<Definition>(kind: KindName, code: OwnCode, log: Logger): TreeSource<Definition> {
  const { hasMembers, definition: { maker = '', method = '' } = {} } = KINDS[kind];
  const loaded = new Map<string, Exports>();
  const misshapen = new Map<string, string>();

  function isDefinition(exported: unknown): exported is Exports {
    const { args, [method]: action } = Object(exported);
    const hasSchema = typeof args?.safeParse === 'function' && typeof args.shape === 'object';
    return typeof action === 'function' && (hasSchema || !hasMembers);
  }

  function definitionsIn(file: string): Exports {
    const exports = code.load(file);
    if (exports === undefined) return {};
    const label = code.labelOf(file);
    if (hasMembers) {
      const found = Object.entries(exports).filter(([, exported]) => isDefinition(exported));
      if (found.length === 0) log.warn(`${label} exports nothing made by ${maker} with \`args: z.object(...)\``);
      return Object.fromEntries(found);
    }
    const only = exports.default ?? exports;
    if (isDefinition(only)) return { default: blamingUser(only, method, label) };
    misshapen.set(file, `The default export of ${label} is not made by ${maker}`);
    return {};
  }

  function membersOf(file: string): Record<string, Definition> | undefined {
    if (!code.names.includes(file)) return undefined;
    return obtain(loaded, file, () => definitionsIn(file)) as Record<string, Definition>;
  }

  const partsOf = (name: string): [string, string] => (hasMembers ? splitName(name) : [name, 'default']);
  return {
    membersOf,
    names: () => code.names,
    find(name) {
      const [file, member] = partsOf(name);
      const members = membersOf(file);
      return members && Object.hasOwn(members, member) ? members[member] : undefined;
    },
    faultOf(name) {
      const [file] = partsOf(name);
      return file === MENDING_MODULE && kind === 'modules' ? undefined : (code.faultOf(file) ?? misshapen.get(file));
    },
  };
}

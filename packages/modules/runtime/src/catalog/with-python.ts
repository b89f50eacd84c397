import { type Catalog, type Context, changing, type Module } from '@saltern/engine';
import { splitName } from '@saltern/registry';
import { compareText } from '@saltern/values';
import { FOLDERS, joined, MENDING_MODULE } from './members.ts';
import type { OwnPython, Search } from './own-python.ts';

type Kind = keyof typeof FOLDERS;
type Member<K extends Kind> = NonNullable<Module[K]>[string];

/** One job's catalog: the user's Python modules laid over all others, function by function. */
export function withPython(others: Catalog, python: OwnPython, context: () => Context): Catalog {
  const codeOf = (kind: Kind) => python.codeOf(FOLDERS[kind]);
  const bothKinds = () => [codeOf('functions'), codeOf('states')];

  async function find<K extends Kind>(
    kind: K,
    fullName: string,
    findOther: (fullName: string) => Promise<Member<K> | undefined>,
  ): Promise<Member<K> | undefined> {
    const code = codeOf(kind);
    if (code.python.length === 0) return findOther(fullName);
    const [name, member] = splitName(fullName);
    const own = async (search: Search): Promise<Member<K> | undefined> => {
      const parts = await python.parts(code, name, context, search);
      const members = parts.map((part) => (part[kind] ?? {}) as Record<string, Member<K>>);
      return members.find((own) => Object.hasOwn(own, member))?.[member];
    };
    const found = await own('quick');
    if (found || name === MENDING_MODULE || !python.isBroken(code, name))
      return found ?? (await findOther(fullName)) ?? own('thorough');
    // A state may have installed what the file imports.
    return (await own('thorough')) ?? (python.isBroken(code, name) ? undefined : findOther(fullName));
  }

  return {
    ...others,
    findFunction: (fullName) => find('functions', fullName, others.findFunction),
    findState: (fullName) => find('states', fullName, others.findState),
    async module(name) {
      const other = await others.module(name);
      const own: Module[] = [];
      for (const code of bothKinds())
        own.push(...(await python.parts(code, name, context, other ? 'quick' : 'thorough')));
      return own.length === 0 ? other : joined([other ?? {}, ...own.reverse()]);
    },
    async moduleNames() {
      const names = [...(await others.moduleNames())];
      for (const code of bothKinds()) names.push(...(await python.names(code, context)));
      return [...new Set(names)].sort(compareText);
    },
    whyMissing: (fullName, kind) =>
      others.whyMissing?.(fullName, kind) ?? python.whyMissing(codeOf(kind), splitName(fullName)[0]),
    isBroken: (fullName, kind) =>
      others.isBroken?.(fullName, kind) || python.isBroken(codeOf(kind), splitName(fullName)[0]),
    runPython: (caller, script) => changing(caller, () => python.run(script, caller)),
  };
}

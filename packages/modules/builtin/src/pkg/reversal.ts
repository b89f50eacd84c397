import { type ApplyContext, CannotUndo, type ReadContext, type Reversal } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { packagesOf } from './choose.ts';
import type { Command, Installable, PackageManager } from './manager.ts';
import { refreshLists } from './refresh.ts';
import { noteTouched, touchedBy } from './touched.ts';
import { transact } from './transactions.ts';
import { namesOf, wantedPackages } from './wanted.ts';

type Entry = readonly [name: string, versions: readonly string[], isAutomatic: boolean, isHeld: boolean];

/** Before a state, every package. After it, only those that it has changed. */
interface Standing {
  readonly entries: readonly Entry[];
  readonly isOfTouched: boolean;
}

type Request = Parameters<typeof wantedPackages>[1];

async function entriesNow(context: ReadContext, only?: Iterable<string>): Promise<Entry[]> {
  const manager = await packagesOf(context);
  const { installed, unfinished } = await manager.inventory();
  const [automatic, holds] = [await manager.readAutomatic(), await manager.readHolds()];
  const present = new Map([...unfinished, ...installed]);
  const names = only ?? new Set([...present.keys(), ...holds.keys()]);
  return Array.from(names, (name) => [
    name,
    present.get(name) ?? [],
    present.has(name) && automatic.has(name),
    holds.has(name),
  ]);
}

function lookUpIn(entries: readonly Entry[]): (name: string) => Entry {
  const byName = new Map(entries.map((entry) => [entry[0], entry]));
  return (name) => byName.get(name) ?? [name, [], false, false];
}

/** Puts a few packages back as they were, and touches no others. */
class Restoration {
  /** By package, why it stays as it is. */
  readonly obstacles = new Map<string, string>();

  constructor(
    private readonly context: ApplyContext,
    private readonly manager: PackageManager,
    private readonly wanted: ReadonlyMap<string, Entry>,
  ) {}

  async run(): Promise<this> {
    const { context, manager, wanted } = this;
    noteTouched(context, [...wanted.keys()]);
    const now = await entriesNow(context, wanted.keys());
    const lifted = now.flatMap(([name, versions, , isHeld]) =>
      isHeld && `${versions}` !== `${wanted.get(name)?.[1]}` ? name : [],
    );
    if (lifted.length > 0) await manager.setHold(context.host.commands, lifted, false);
    try {
      await this.#asFarAsPossible('install', await this.#lacking(now));
      await this.#asFarAsPossible('remove', await this.#surplus());
    } finally {
      await this.#restoreMarks();
    }
    return this;
  }

  async #lacking(now: readonly Entry[]): Promise<Installable[]> {
    const lacking = now.flatMap(([name, versions]) =>
      (this.wanted.get(name)?.[1] ?? []).flatMap((version) => (versions.includes(version) ? [] : { name, version })),
    );
    const offers = lacking.length > 0 ? await this.manager.available(namesOf(lacking), {}) : undefined;
    for (const { name, version } of lacking)
      if (!offers?.get(name)?.includes(version)) this.obstacles.set(name, `no repository has ${name} ${version}`);
    return lacking.filter(({ name }) => !this.obstacles.has(name));
  }

  /** rpm keeps several versions of a kernel. A package whose old version could not be had keeps the new one. */
  async #surplus(): Promise<Installable[]> {
    return (await entriesNow(this.context, this.wanted.keys())).flatMap(([name, versions]): Installable[] => {
      const old = this.wanted.get(name)?.[1] ?? [];
      if (!old.every((version) => versions.includes(version))) return [];
      return versions.flatMap((version) => (old.includes(version) ? [] : { name, version }));
    });
  }

  /** Why a command is not to be given. The manager is asked first, since it would take along whatever is in its way. */
  async #objectionTo(command: Command): Promise<string | undefined> {
    try {
      const { installed } = await this.manager.inventory();
      const isHarmless = (name: string, version: string): boolean => {
        const old = this.wanted.get(name)?.[1];
        if (version !== '') return old?.includes(version) || !installed.has(name);
        return old?.length === 0 || (command.verb === 'remove' && namesOf(command.packages).includes(name));
      };
      const hit = [...(await this.manager.simulate(command))].filter(([name, version]) => !isHarmless(name, version));
      const words = hit.map(([name, version]) => `${version ? 'change' : 'remove'} ${name}`);
      return hit.length > 0 ? `that would also ${words.join(', ')}` : undefined;
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
  }

  /** All at once or, failing that, one by one. */
  async #asFarAsPossible(verb: 'install' | 'remove', packages: readonly Installable[]): Promise<void> {
    if (packages.length === 0) return;
    const command = { verb, packages, options: { isExact: true, install_recommends: false, purge: false } };
    const objection = await this.#objectionTo(command);
    if (objection === undefined) {
      const { commands } = this.context.host;
      const { fault } = await transact(this.context, 'putting packages back', (manager) =>
        manager.perform(commands, command),
      );
      if (fault) throw new UserError(fault);
    } else if (packages.length > 1) for (const one of packages) await this.#asFarAsPossible(verb, [one]);
    else {
      const [{ name }] = packages as [Installable];
      this.obstacles.set(name, `${name} was not ${verb === 'remove' ? 'removed' : 'put back'}: ${objection}`);
    }
  }

  async #restoreMarks(): Promise<void> {
    const { context, manager, wanted } = this;
    const now = await entriesNow(context, wanted.keys());
    for (const mark of [true, false]) {
      const toMark = now.flatMap(([name, versions, isAutomatic]) => {
        const [, old, wasAutomatic] = wanted.get(name) as Entry;
        return versions.length > 0 && old.length > 0 && wasAutomatic === mark && isAutomatic !== mark ? name : [];
      });
      const toHold = now.flatMap(([name, , , isHeld]) =>
        wanted.get(name)?.[3] === mark && isHeld !== mark ? name : [],
      );
      if (toMark.length > 0) await manager.setAutomatic(context.host, toMark, mark);
      if (toHold.length > 0) await manager.setHold(context.host.commands, toHold, mark);
    }
  }
}

/** By package, how an undo is to leave it. It goes backwards, so the run's first state has the last word. */
const lastWords = (): Map<string, Entry> => new Map();

const KILLED = 'the run was killed, so only the packages that the state names are known to be its work';

export const packageReversal: Reversal<Request, unknown, Standing> = {
  async read(_args, context) {
    const touched = touchedBy(context);
    return { entries: await entriesNow(context, touched), isOfTouched: touched !== undefined };
  },
  hasMoved(left, now, before) {
    const [is, was] = [lookUpIn(now.entries), lookUpIn(before.entries)];
    const hasMoved = (entry: Entry): boolean =>
      [entry, was(entry[0])].every((known) => `${known}` !== `${is(entry[0])}`);
    return left.isOfTouched && left.entries.some(hasMoved);
  },
  async restore(args, { before, left }, context) {
    const manager = await packagesOf(context);
    const named = left ? [] : namesOf(await wantedPackages(manager, args));
    const names = left?.isOfTouched ? left.entries.map(([name]) => name) : named;
    const [was, words] = [lookUpIn(before.entries), context.shared(lastWords)];
    const wanted = new Map(names.map((name) => [name, was(name)]));
    for (const [name, entry] of wanted) words.set(name, entry);
    const { obstacles } = await new Restoration(context, manager, wanted).run();
    if (obstacles.size === 0 && left) return;
    // The repository that has the old version may come back with an earlier state.
    return async () => {
      const open = new Map([...wanted].filter(([name, entry]) => words.get(name) === entry));
      if (obstacles.size > 0) await refreshLists(context, {}).catch((error) => context.log.warn(error.message));
      const reasons = [...(await new Restoration(context, manager, open).run()).obstacles.values()];
      if (left === undefined) {
        const differs = (entry: Entry): boolean => `${entry[1]}` !== `${was(entry[0])[1]}`;
        const others = (await entriesNow(context)).filter(differs).map(([name]) => name);
        if (others.length > 0) reasons.push(`${KILLED}. These differ too: ${others.join(', ')}`);
      }
      if (reasons.length > 0) throw new CannotUndo(reasons.join('; '));
    };
  },
};

import { dirname } from 'node:path';
import { pack } from '@saltern/codecs';
import type { ApplyContext, Context } from '@saltern/engine';
import { isDirectory, walk } from '@saltern/host';
import { firstMissing } from '@saltern/kit';
import { type Mapping, messageOf, UserError, type Value } from '@saltern/values';
import { type Fate, Keeper } from './keeper.ts';
import { realName } from './prints.ts';
import type { JournalRecord, TurnHead } from './records.ts';
import { isOwnPath, type Memory, rememberingHost } from './remembering-host.ts';
import { JournalFault, type RunLog } from './run-log.ts';

export interface TurnSetting {
  /** With the host that does not remember. */
  readonly context: Context;
  readonly log: RunLog;
  readonly ownFolders: readonly string[];
  /** What cannot be journaled is not done. */
  readonly isStrict: boolean;
}

/** Journals what one state does. */
export class Turn implements Memory {
  readonly keeper: Keeper;
  /** Why it will not be undone, or not all of it. */
  shortfall?: string;
  hasBegun = false;
  hasActed = false;
  /** The folders that a command may fill. */
  readonly #watched: string[] = [];

  constructor(
    readonly number: number,
    private readonly head: TurnHead,
    private readonly setting: TurnSetting,
  ) {
    this.keeper = new Keeper(setting.context, setting.log, (kept) => this.write({ turn: number, kept }));
  }

  /** The state's context, with a host that tells this turn of each change. */
  within(context: ApplyContext, usesOnlyHost = false): ApplyContext {
    const host = rememberingHost(context.host, this, this.setting.ownFolders);
    return {
      ...(usesOnlyHost ? context : context.derive({ host })),
      host,
      origin: context.origin,
      state: context.state,
      changeGrains: (decide) => context.changeGrains((grains) => this.#changingGrains(grains, decide(grains))),
    };
  }

  begin(): void {
    this.#guarded(() => {
      this.#begin();
      this.setting.log.flush();
    });
  }

  write(record: JournalRecord): void {
    this.#begin();
    this.setting.log.write(record);
  }

  /** As `write`, but it may wait for the next record. */
  add(record: JournalRecord): void {
    this.#begin();
    this.setting.log.add(record);
  }

  changing(path: string, reach: string, fate: Fate): void {
    this.#guarded(() => this.keeper.keep([{ path, reach }], fate));
  }

  creating(paths: () => readonly string[]): void {
    this.#guarded(() => {
      for (const path of paths()) this.keeper.keepAbsence(path);
    });
  }

  acting(): void {
    if (this.hasActed) return;
    this.#guarded(() => {
      this.write({ turn: this.number, acted: true });
      if (this.head.before || this.head.command) this.setting.log.sync();
    });
    this.hasActed = true;
  }

  /** Keeps what a command is going to change. */
  touching(path: string): void {
    this.#guarded(() => {
      const { files } = this.setting.context.host;
      const named = realName(files, firstMissing(files, path));
      const target = files.linkStatus(named)?.kind === 'symlink' ? [files.realPath(named)] : [];
      for (const real of [named, ...target]) {
        this.keeper.keep([{ path: real, reach: real }], 'whole');
        this.#watched.push(real);
      }
    });
  }

  /** Keeps all that a plan removes in one go, which costs one sync and not thousands. */
  removing(paths: readonly string[]): void {
    const { context, ownFolders } = this.setting;
    const { files } = context.host;
    const plain = paths.filter((path) => !files.isPlanted(dirname(path)) && files.linkStatus(path));
    const reals = plain.map((path) => realName(files, path)).filter((path) => !isOwnPath(path, ownFolders));
    this.#guarded(() =>
      this.keeper.keep(
        reals.map((path) => ({ path, reach: path })),
        'whole',
      ),
    );
  }

  /** Adds what such a command has made. */
  noteNewEntries(): void {
    const { files } = this.setting.context.host;
    const folders = this.#watched.filter((path) => files.linkStatus(path) && isDirectory(files, path));
    this.creating(() => folders.flatMap((folder) => walk(files, folder).map(({ path }) => path)));
  }

  #begin(): void {
    if (this.hasBegun) return;
    this.setting.log.add({ turn: this.number, began: this.head });
    this.hasBegun = true;
  }

  #changingGrains<Changes extends ReadonlyMap<Value, Value | undefined>>(grains: Mapping, changes: Changes): Changes {
    // A list of one value, or of none for a grain that is not there.
    const packed = (valueFor: (name: Value) => Value | undefined): Buffer =>
      pack(
        new Map(
          Array.from(changes.keys(), (name) => [name, valueFor(name) === undefined ? [] : [valueFor(name) as Value]]),
        ),
      );
    if (changes.size === 0) return changes;
    this.#guarded(() => {
      this.write({
        turn: this.number,
        grains: [packed((name) => grains.get(name)), packed((name) => changes.get(name))],
      });
      this.setting.log.sync();
    });
    return changes;
  }

  #guarded(work: () => void): void {
    const { isStrict } = this.setting;
    if (this.shortfall !== undefined && !isStrict) return;
    try {
      work();
    } catch (error) {
      const isLogBroken = error instanceof JournalFault;
      const reason = isLogBroken ? error.message : `What it changes cannot be kept: ${messageOf(error)}`;
      if (isStrict) throw new UserError(`${reason}. As the run must be undoable, this was not done`, { cause: error });
      if (!isLogBroken) this.#guarded(() => this.write({ turn: this.number, lost: messageOf(error) }));
      this.shortfall = reason;
    }
  }
}

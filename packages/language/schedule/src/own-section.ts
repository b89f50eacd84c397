import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { editYaml, parseYaml } from '@saltern/codecs';
import { type Logger, type MinionSettings, silentLog } from '@saltern/config';
import { makePrivateFolder, packStored, readIfPresent, unpackStored, withLock, writeAtomically } from '@saltern/disk';
import { decodeText, isMapping, type Mapping, UserError, type Value } from '@saltern/values';

type SectionName = 'schedule' | 'beacons';

/** Salt's names, so that either can take over from the other. */
const SAVED_FILES = { schedule: '_schedule.conf', beacons: 'beacons.conf' };

/** Entries by name, with null for one that is removed. */
type Edits = ReadonlyMap<Value, Value>;

/**
 * A minion's own `schedule` or `beacons`: the config as it was read, under the file that functions save to, under the
 * changes that last until the daemon ends. All of its processes share them through the disk, which the daemon watches.
 */
export class OwnSection {
  readonly savedFile: string;

  constructor(
    private readonly settings: MinionSettings,
    readonly name: SectionName,
    private readonly log: Logger = silentLog,
  ) {
    this.savedFile = join(settings.config_dir, dirname(settings.default_include), SAVED_FILES[name]);
  }

  current(): Mapping {
    const layers = new Map([...this.settings[this.name], ...this.saved(), ...this.readNote('changes')]);
    return new Map([...layers].filter(([, entry]) => entry !== null));
  }

  /** What is in force: the pillar's entries under the minion's own. */
  over(pillar: Mapping): Mapping {
    return new Map([...this.partOf(pillar), ...this.current()]);
  }

  partOf(document: Mapping): Mapping {
    const part = document.get(this.name);
    return isMapping(part) ? part : new Map();
  }

  saved(): Mapping {
    return this.partOf(this.savedDocument());
  }

  /** `decide` gets the current entries, under the lock. */
  change(persist: boolean, decide: (current: Mapping) => Edits): Promise<void> {
    return this.changeNote('changes', async (changes) => {
      const edits = decide(this.current());
      if (persist && edits.size > 0) await this.save(edits);
      for (const [name, entry] of edits) {
        // The config that a running daemon has read may still hold a removed entry.
        if (persist && entry !== null) changes.delete(name);
        else changes.set(name, entry);
      }
    });
  }

  /** Makes the saved file hold what is in force. */
  saveAll(): Promise<void> {
    return this.change(
      true,
      (current) => new Map([...[...this.saved().keys()].map((name) => [name, null] as const), ...current]),
    );
  }

  /** Drops the unsaved changes to entries that the saved file has, and has the daemon read that file again. */
  reload(): Promise<void> {
    return this.changeNote('changes', (changes) => {
      for (const name of this.saved().keys()) changes.delete(name);
    });
  }

  /** A small mapping through which the daemon and its jobs leave word for each other. A new daemon starts without any. */
  readNote(kind: string): Mapping {
    const bytes = readIfPresent(this.noteFile(kind));
    return bytes ? (unpackStored(bytes, this.noteFile(kind)) as Mapping) : new Map();
  }

  writeNote(kind: string, note: Mapping): void {
    makePrivateFolder(this.settings.sock_dir);
    writeAtomically(this.noteFile(kind), packStored(note), { durable: false });
  }

  changeNote(kind: string, change: (note: Mapping) => unknown): Promise<void> {
    return withLock(join(this.settings.sock_dir, `${this.name}-lock`), async () => {
      const note = this.readNote(kind);
      await change(note);
      this.writeNote(kind, note);
    });
  }

  private noteFile(kind: string): string {
    return join(this.settings.sock_dir, `${this.name}.${kind}`);
  }

  private savedBytes(): Uint8Array {
    return readIfPresent(this.savedFile) ?? new Uint8Array();
  }

  private savedDocument(bytes = this.savedBytes()): Mapping {
    const file = this.savedFile;
    const document = parseYaml(decodeText(bytes, file), { file, duplicateKeys: 'last' }) ?? new Map();
    if (isMapping(document)) return document;
    throw new UserError('A config file must be a mapping of settings', { place: { file, line: 1 } });
  }

  private async save(edits: Edits): Promise<void> {
    const bytes = this.savedBytes();
    const document = this.savedDocument(bytes);
    const entries = [...new Map([...this.partOf(document), ...edits])].filter(([, entry]) => entry !== null);
    document.set(this.name, new Map(entries));
    const text = await editYaml({ path: this.savedFile, bytes }, document, this.log);
    mkdirSync(dirname(this.savedFile), { recursive: true });
    writeAtomically(this.savedFile, text);
  }
}

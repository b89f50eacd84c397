import { isMapping, type Place, str, type Value } from '@saltern/values';
import { type Entry, isUnknown } from './outline.ts';

interface Setting {
  readonly entry: Entry;
  /** Below the entry's own key. */
  readonly path: Value[];
  readonly value: Value;
}

const childrenOf = ({ entry, path, value }: Setting): Setting[] =>
  Array.from(isMapping(value) ? value : [], ([key, item]) => ({ entry, path: [...path, key], value: item }));

const nameOf = ({ entry, path }: Setting): string => str(path.at(-1) ?? entry.key);

/** Which keys the pillar files and the classes set, and where. No value leaves it. */
export class PillarKeys {
  private readonly files = new Map<string, { entries: readonly Entry[]; section?: string }>();
  private unseen = new Set<string>();

  /** The files that are not set again between this and `finish` are gone. */
  begin(): void {
    this.unseen = new Set(this.files.keys());
  }

  finish(): void {
    for (const file of this.unseen) this.files.delete(file);
  }

  /** `section`: the key under which a class has its pillar. */
  set(file: string, entries: readonly Entry[], section?: string): void {
    this.files.set(file, { entries, section });
    this.unseen.delete(file);
  }

  namesBelow(path: readonly string[]): string[] {
    return [...new Set(this.below(path).map(nameOf))].filter((name) => !isUnknown(name));
  }

  placesOf(path: readonly string[]): Place[] {
    const own = this.below(path.slice(0, -1)).filter((setting) => nameOf(setting) === path.at(-1));
    return own.map(({ entry, path }) => entry.lineAt(...path));
  }

  private below(path: readonly string[]): Setting[] {
    let settings = [...this.files.values()].flatMap(({ entries, section }): Setting[] => {
      const own = entries.filter(({ key }) => (section === undefined ? key !== 'include' : key === section));
      const all = own.map((entry) => ({ entry, path: [], value: entry.value }));
      return section === undefined ? all : all.flatMap(childrenOf);
    });
    for (const name of path) settings = settings.filter((setting) => nameOf(setting) === name).flatMap(childrenOf);
    return settings;
  }
}

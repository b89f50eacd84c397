import type { Chunk, HighData } from '@saltern/engine';
import type { SourceRole } from '@saltern/jobs';
import { isMapping, type Place, str, type Value } from '@saltern/values';

/** Lines of one template that have a part in a state. */
export interface Passage {
  readonly role: SourceRole;
  readonly saltenv: string;
  readonly file: string;
  /** Absent where a renderer, such as `py`, does not tell. The passage is then the whole file. */
  readonly line?: number;
  readonly stretches: [first: number, last: number][];
}

type Declaration = HighData['extensions'][number];

type Path = readonly Value[];

/** One state of an ID, as one file spells it. */
interface Spelling {
  readonly declaration: Declaration;
  readonly path: Path;
  readonly items: readonly Value[];
  readonly hasSiblings: boolean;
}

const entryAt = (value: Value | undefined, path: Path): Value | undefined =>
  path.reduce((node, key) => (isMapping(node) ? node.get(key) : undefined), value);

function spellingOf(declaration: Declaration, module: string): Spelling[] {
  const body = entryAt(declaration.document.value, declaration.path);
  const isOwn = (key: Value): boolean => key === module || str(key).startsWith(`${module}.`);
  if (!isMapping(body))
    return isOwn(body ?? '') ? [{ declaration, path: declaration.path, items: [], hasSiblings: false }] : [];
  const key = [...body.keys()].find(isOwn);
  if (key === undefined) return [];
  const items = body.get(key);
  const path = [...declaration.path, key];
  return [{ declaration, path, items: Array.isArray(items) ? items : [], hasSiblings: body.size > 1 }];
}

const withCalls = (place: Place | undefined): Place[] => (place ? [place, ...withCalls(place.calledFrom)] : []);

/** The same for the lines that one template wrote for one call. */
const writerOf = ({ file, calledFrom }: Place): string =>
  [file, ...withCalls(calledFrom).map((call) => `${call.file}:${call.line}`)].join('\0');

/** Each of `entries` is the places of some rendered lines. It covers the template's lines between them too. */
function passagesOf(anchor: Place | undefined, entries: readonly Place[][], role: SourceRole, saltenv: string) {
  const passages = new Map<string, Passage>();
  const passageAt = (place: Place, own: SourceRole): Passage | undefined => {
    const [writer, { file, line }] = [writerOf(place), place];
    if (file !== undefined && !passages.has(writer))
      passages.set(writer, { role: own, saltenv, file, line, stretches: [] });
    return passages.get(writer);
  };
  for (const place of withCalls(anchor)) passageAt(place, place === anchor ? role : 'called');
  for (const places of [anchor ? [anchor] : [], ...entries]) {
    const stretches = new Map<Passage, [number, number]>();
    for (const place of places.flatMap(withCalls)) {
      const passage = passageAt(place, 'part');
      if (passage === undefined) continue;
      const [first, last] = stretches.get(passage) ?? [Infinity, 0];
      const { line, lastLine = line ?? Infinity } = place;
      stretches.set(passage, [Math.min(first, line ?? 1), Math.max(last, lastLine)]);
    }
    for (const [passage, stretch] of stretches) passage.stretches.push(stretch);
  }
  return [...passages.values()];
}

/** Finds where the states of a run were written. */
export class Passages {
  /** A reaction to `listen` has another ID, and its listener's `locate`. */
  readonly #declarations: ReadonlyMap<Chunk['locate'], Declaration>;
  readonly #nameIndexes = new Map<Value[], Map<string, number>>();

  constructor({ declarations }: HighData) {
    this.#declarations = new Map(Array.from(declarations.values(), (each) => [each.locate, each]));
  }

  /** The declaration first, and then each `extend` of it. */
  of(chunk: Chunk): Passage[] {
    const own = this.#declarations.get(chunk.locate);
    const spellings = (own ? [own, ...(own.extendedBy ?? [])] : []).flatMap((each) => spellingOf(each, chunk.module));
    return spellings.flatMap((spelling, index) => this.#passagesIn(spelling, chunk, index ? 'extended' : 'declared'));
  }

  #passagesIn({ declaration, path, items, hasSiblings }: Spelling, chunk: Chunk, role: SourceRole): Passage[] {
    const { document, saltenv = 'base' } = declaration;
    const { placesOf = (keys: Path, _most?: number) => [document.placeOf(keys) ?? {}] } = document;
    const [id, fun] = [declaration.path, path].map((keys) => placesOf(keys, 1)) as [Place[], Place[]];
    const at = items.findLastIndex((item) => isMapping(item) && item.has('names'));
    const index = this.#indexOfName(entryAt(items[at], ['names']), chunk);
    if (index === undefined) return passagesOf((hasSiblings ? fun : id)[0], [id, placesOf(path)], role, saltenv);
    // The other names are other states.
    const name = placesOf([...path, at, 'names', index]);
    const others = items.flatMap((_, each) => (each === at ? [] : [placesOf([...path, each])]));
    return passagesOf(name[0], [id, fun, name, ...others], role, saltenv);
  }

  #indexOfName(names: Value | undefined, { name, position }: Chunk): number | undefined {
    if (position === 0 || !Array.isArray(names)) return undefined;
    const nameOf = (entry: Value): string => str(isMapping(entry) ? (entry.keys().next().value ?? null) : entry);
    const indexes = this.#nameIndexes.get(names) ?? new Map(names.map((entry, index) => [nameOf(entry), index]));
    this.#nameIndexes.set(names, indexes);
    return indexes.get(name);
  }
}

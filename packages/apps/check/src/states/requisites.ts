import { REQUISITES, type Reference, referencesOf } from '@saltern/engine';
import { isGlob, matchesGlob } from '@saltern/text';
import { didYouMean, isMapping, str, type Value } from '@saltern/values';
import { type Line, UNKNOWN } from '../jinja/page.ts';
import { isUnknown } from '../outline.ts';
import type { SourceTree } from '../source-tree.ts';
import { argumentOf, type Declared } from './declarations.ts';

interface Wanted extends Reference {
  readonly argument: string;
  /** The top folder of the file that says it: its formula. */
  readonly family: string;
  readonly saltenv: string;
  place(): Line;
}

/** An ID or a name that holds unknown text. */
interface Pattern {
  readonly module: string;
  readonly family: string;
  readonly parts: readonly string[];
}

function fits({ parts }: Pattern, target: string): boolean {
  const [first = '', last = ''] = [parts[0], parts.at(-1)];
  if (isGlob(target)) return true;
  if (!target.startsWith(first) || !target.endsWith(last)) return false;
  return parts.every((part) => target.includes(part));
}

const namesIn = (value: Value): Value[] =>
  [value].flat().flatMap((item) => (isMapping(item) ? [...item.keys()] : item));

/** An ID or a name by which a requisite can reach a state. */
export interface Target {
  readonly name: string;
  readonly module: string;
  /** None for a name that an `extend` gives. */
  readonly place?: () => Line;
}

/** What one file declares, and what its requisites name. */
export class Requisites {
  readonly targets: Target[] = [];
  readonly patterns: Pattern[] = [];
  readonly wanted: Wanted[] = [];
  #summary?: string;

  /** The same for two files that declare the same. */
  get summary(): string {
    this.#summary ??= JSON.stringify([this.targets.map(({ name, module }) => [name, module]), this.patterns]);
    return this.#summary;
  }

  declare(declared: Declared, family: string): void {
    const given = declared.args
      .filter(({ name }) => name === 'name' || name === 'names')
      .flatMap(({ value }) => namesIn(value));
    const mayHideName = declared.entry.hasGap && !argumentOf(declared, 'name');
    for (const name of [declared.id, ...given, ...(mayHideName ? [UNKNOWN] : [])].map(str)) {
      const { module } = declared;
      if (isUnknown(name) || isUnknown(module)) this.patterns.push({ module, family, parts: name.split(UNKNOWN) });
      this.targets.push({ name, module, place: declared.id === '' ? undefined : () => declared.entry.lineAt() });
    }
  }

  /** For a file whose states cannot all be seen. */
  declareUnseen(family: string): void {
    this.patterns.push({ module: UNKNOWN, family, parts: [''] });
  }

  want(wanted: Wanted): void {
    if (!isUnknown(wanted.type) && !isUnknown(wanted.target)) this.wanted.push(wanted);
  }

  wantThoseOf({ id, module, args: given }: Declared, family: string, saltenv: string): void {
    for (const { name: argument, value, lineAt } of given.filter(({ name }) => REQUISITES.has(name))) {
      for (const [index, item] of [value].flat().entries()) {
        const args = new Map([[argument, [item]]]);
        const chunk = { id, name: id, module, fun: '', args, position: 0, warnings: [], locate: () => undefined };
        for (const reference of referencesOf(chunk, argument))
          this.want({ ...reference, argument, family, saltenv, place: () => lineAt(index) });
      }
    }
  }
}

/** Finds the requisites that no state of any SLS could answer to, whichever files a run takes in. */
export class Declarations {
  /** The modules that have a state with each ID or name. */
  private readonly modules = new Map<string, Set<string>>();
  private readonly patterns: Pattern[] = [];

  constructor(files: Iterable<Requisites>) {
    for (const { targets, patterns } of files) {
      for (const pattern of patterns) this.patterns.push(pattern);
      for (const { name, module } of targets)
        if (!isUnknown(name) && !isUnknown(module))
          this.modules.set(name, (this.modules.get(name) ?? new Set()).add(module));
    }
  }

  async report(file: Requisites, tree: SourceTree): Promise<void> {
    for (const wanted of file.wanted) {
      const { type, target, isBare, argument, family, saltenv } = wanted;
      if (type === 'sls') {
        if (wanted.place().isMixed) continue;
        await tree.requireSls(saltenv, target, wanted.place());
        continue;
      }
      const names = isGlob(target)
        ? [target, ...[...this.modules.keys()].filter((name) => matchesGlob(target, name))]
        : [target];
      if (names.some((name) => this.modules.has(name) && (type === 'id' || this.modules.get(name)?.has(type))))
        continue;
      const possible = this.patterns.filter(
        (pattern) => (type === 'id' || pattern.module === type || isUnknown(pattern.module)) && fits(pattern, target),
      );
      if (possible.some((pattern) => pattern.family === family || pattern.parts.some(Boolean))) continue;
      if (wanted.place().isMixed) continue;
      const subject = isBare ? target : `${type}: ${target}`;
      const [namesake] = this.modules.get(target) ?? [];
      const hint = namesake ? `Did you mean "${namesake}: ${target}"?` : didYouMean(target, this.modules.keys());
      const message = `${argument} names '${subject}', which no SLS declares${possible.length > 0 ? ' in so many words' : ''}`;
      tree.reportMissing({ kind: 'requisite', place: wanted.place(), subject, message, hint }, possible.length === 0);
    }
  }
}

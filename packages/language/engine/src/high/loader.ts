import { didYouMean, isMapping, type Place, str, UserError, type Value } from '@saltern/values';
import { type Document, readDocument } from './document.ts';
import { located, MOST_SUGGESTIONS, refuseIfAny } from './faults.ts';
import { type Declaration, emptyHighData, firstKey, type HighData } from './high-data.ts';

/** A rendered file of the state tree. */
export interface SlsFile extends Document {
  readonly path?: string;
}

/** The state tree, as the loader needs it. */
export interface SlsTree {
  environments(): Promise<readonly string[]>;
  names(saltenv: string): Promise<readonly string[]>;
  /** The names that fit a glob, or else the pattern itself. */
  expand(saltenv: string, pattern: string): Promise<readonly string[]>;
  /** `undefined` when there is no such SLS. Throws a `UserError` when it does not render. */
  render(saltenv: string, sls: string): Promise<SlsFile | undefined>;
}

const FIRST_AUTOMATIC_ORDER = 10_000;

/** The renderer's words already show the line, so a place is added only when it lies in an imported file. */
export function renderFault(saltenv: string, sls: string, { message, place, hint }: UserError): string {
  const [cause = '', ...rest] = message.split('\n');
  const line = place?.line === undefined || /\bline \d/.test(cause) ? '' : `; line ${place.line}`;
  const stem = sls.replaceAll('.', '/');
  const elsewhere = [sls, `${stem}.sls`, `${stem}/init.sls`].includes(place?.file ?? sls) ? undefined : place;
  return located([`Rendering SLS '${saltenv}:${sls}' failed: ${cause}${line}`, ...rest].join('\n'), elsewhere, hint);
}

/** `undefined` when the name climbs out of the tree. */
export function absoluteName(name: string, { sls = '', path }: SlsFile): string | undefined {
  const levels = (/^\.*/.exec(name) as RegExpExecArray)[0].length;
  if (levels === 0) return name;
  const parts = sls.split(/[./]/);
  if (path?.endsWith('/init.sls') && path !== `${parts.join('/')}.sls`) parts.push('init');
  if (levels > parts.length) return undefined;
  return [...parts.slice(0, -levels), name.slice(levels)].filter(Boolean).join('.');
}

/** Renders SLS files, each once, with all that they include, into one set of high data. */
export class SlsLoader {
  readonly #high = emptyHighData();
  readonly #faults: string[] = [];
  readonly #seen = new Set<string>();
  #nextOrder = FIRST_AUTOMATIC_ORDER;

  constructor(
    private readonly tree: SlsTree,
    private readonly numbersStates: boolean,
  ) {}

  /** Adds the files that a user or a top file names, by name or by glob. */
  async addNamed(saltenv: string, patterns: readonly string[]): Promise<void> {
    if (!(await this.#hasEnvironment(saltenv))) {
      const words = `No matching salt environment for environment '${saltenv}' found`;
      this.#faults.push(located(words, undefined, didYouMean(saltenv, await this.tree.environments())));
    }
    for (const pattern of patterns) {
      for (const sls of await this.tree.expand(saltenv, pattern)) {
        await this.#add(saltenv, sls, `No matching sls found for '${sls}' in env '${saltenv}'`);
      }
    }
  }

  async addFile(file: SlsFile): Promise<void> {
    const own = readDocument(file, this.#high, this.#faults);
    const included = await this.#addIncludes(file);
    if (file.sls !== undefined) this.#high.includes.set(file.sls, included);
    // Numbered after the included files, which therefore run first.
    if (this.numbersStates) for (const declaration of own) this.#number(declaration);
  }

  /** Throws a `CompileError` with every fault that was found. */
  finish(): HighData {
    refuseIfAny(this.#faults);
    return this.#high;
  }

  /** Those that the root `__env__` serves are in no list. */
  async #hasEnvironment(saltenv: string): Promise<boolean> {
    return (await this.tree.environments()).includes(saltenv) || (await this.tree.names(saltenv)).length > 0;
  }

  async #add(saltenv: string, sls: string, ifMissing: string, namedAt?: () => Place | undefined): Promise<void> {
    const key = `${saltenv}:${sls}`;
    if (this.#seen.has(key)) return;
    this.#seen.add(key);
    let file: SlsFile | undefined;
    try {
      file = await this.tree.render(saltenv, sls);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.#faults.push(renderFault(saltenv, sls, error));
      return;
    }
    if (file) await this.addFile(file);
    else {
      const names = this.#faults.length < MOST_SUGGESTIONS ? await this.tree.names(saltenv) : [];
      this.#faults.push(located(ifMissing, namedAt?.(), didYouMean(sls, names)));
    }
  }

  async #addIncludes(file: SlsFile): Promise<string[]> {
    const entries = (isMapping(file.value) ? file.value.get('include') : undefined) ?? [];
    if (!Array.isArray(entries)) {
      const words = `Include Declaration in SLS ${file.sls} is not formed as a list`;
      this.#faults.push(located(words, file.placeOf(['include'])));
      return [];
    }
    const included: string[] = [];
    for (const [index, entry] of entries.entries()) {
      const place = (): Place | undefined => file.placeOf(['include', index]);
      const target = await this.#readInclude(entry, file, place);
      if (target === undefined) continue;
      const { saltenv, pattern } = target;
      for (const sls of await this.tree.expand(saltenv, pattern)) {
        included.push(sls);
        const ifMissing =
          `Specified SLS ${sls} in saltenv ${saltenv} is not available on the salt master ` +
          'or through a configured fileserver';
        await this.#add(saltenv, sls, ifMissing, place);
      }
    }
    return included;
  }

  async #readInclude(
    entry: Value,
    file: SlsFile,
    place: () => Place | undefined,
  ): Promise<{ saltenv: string; pattern: string } | undefined> {
    const within = `within SLS '${file.saltenv}:${file.sls}'`;
    const saltenv = str(firstKey(entry) ?? file.saltenv ?? 'base');
    const name = str(isMapping(entry) ? (entry.values().next().value ?? null) : entry);
    if (!(await this.#hasEnvironment(saltenv))) {
      const words = `Nonexistent saltenv '${saltenv}' found in include of '${name}' ${within}`;
      this.#faults.push(located(words, place(), didYouMean(saltenv, await this.tree.environments())));
      return undefined;
    }
    const pattern = absoluteName(name, file);
    if (pattern !== undefined) return { saltenv, pattern };
    const words = `Attempted relative include of '${name}' ${within} goes beyond top level package `;
    this.#faults.push(located(words, place()));
    return undefined;
  }

  #number({ states }: Declaration): void {
    for (const items of states.values()) {
      if (!Array.isArray(items) || items.some((item) => isMapping(item) && item.has('order'))) continue;
      items.push(new Map().set('order', this.#nextOrder++));
    }
  }
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '@saltern/disk';
import { isGlob, matchesGlob } from '@saltern/text';
import { type FileTree, listSls, pathInTree, type TreeListing } from '@saltern/tree';
import { checkTextSize, decodeText, didYouMean, type Mapping, type Place, UserError } from '@saltern/values';
import type { Findings, Observation } from './findings.ts';
import type { Memo } from './memo.ts';

export interface TreePath {
  readonly saltenv: string;
  /** In its tree. */
  readonly path: string;
}

export interface SourceFile extends TreePath {
  /** On this machine. */
  readonly file: string;
  readonly text: string;
}

/** A larger file is read only if something names it as a template. */
const LARGEST_GUESS_BYTES = 2 ** 20;

export interface SourceOptions {
  /** Tells it from the other trees of a check. */
  readonly name: string;
  /** More of it is in git, which is not fetched, so nothing can be called missing. */
  readonly isPartial: boolean;
  readonly jinjaOptions: { readonly sls: Mapping; readonly others: Mapping };
  /** The text of a file that is being edited. */
  textOf?(file: string): string | undefined;
}

export function readSource(file: string, size = 0, edited?: string): string {
  checkTextSize(edited?.length ?? size, file);
  return (edited ?? decodeText(readIfPresent(file) ?? new Uint8Array(), file))
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n');
}

export const slsNameOf = (path: string): string => path.replace(/(\/init)?\.sls$/, '').replaceAll('/', '.');

/** The file roots or the pillar roots, as far as they are on this machine. */
export class SourceTree {
  private readonly findings: Findings;
  private readonly memo: Memo;

  constructor(
    readonly files: FileTree,
    { findings, memo }: { findings: Findings; memo: Memo },
    readonly options: SourceOptions,
  ) {
    this.findings = findings;
    this.memo = memo;
  }

  /** Work on one file, which is kept until what it read changes. `after` names the step whose result it works on. */
  step<T>(name: string, { saltenv, path }: TreePath, work: () => Promise<T>, after?: string): Promise<T> {
    const where = `\0${this.options.name}\0${saltenv}\0${path}`;
    return this.memo.step(name + where, () => {
      if (after !== undefined) this.memo.reads(after + where);
      return work();
    });
  }

  /** Where a file is on this machine. */
  async fileAt(saltenv: string, path: string): Promise<string | undefined> {
    return (await this.files.find(saltenv, path).catch(() => undefined))?.localPath;
  }

  /** A file that cannot be read is reported, if asked, and then counts as empty. */
  async read(saltenv: string, path: string, isReported = true): Promise<SourceFile | undefined> {
    let file = path;
    try {
      const found = await this.files.find(saltenv, path);
      file = found?.localPath ?? path;
      this.memo.reads(file);
      if (found && !isReported && found.size > LARGEST_GUESS_BYTES) return undefined;
      return found && { saltenv, path, file, text: readSource(file, found.size, this.options.textOf?.(file)) };
    } catch (error) {
      if (isReported) this.findings.addError('syntax', error, { file });
      return { saltenv, path, file, text: '' };
    }
  }

  /** A template may also name a file of the tree by its absolute path. */
  readImported(saltenv: string, path: string): Promise<SourceFile | undefined> {
    return this.step('import', { saltenv, path }, async () =>
      this.read(saltenv, await pathInTree(this.files, saltenv, path).catch(() => path)),
    );
  }

  /** The files of all environments whose paths are wanted, but for hidden ones such as those under `.git`. */
  async paths(isWanted: (path: string) => boolean): Promise<TreePath[]> {
    const found: TreePath[] = [];
    for (const saltenv of await this.files.environments())
      for (const path of (await this.listing(saltenv)).files)
        if (isWanted(path) && !/(^|\/)\./.test(path)) found.push({ saltenv, path });
    return found;
  }

  private listing(saltenv: string): Promise<TreeListing> {
    return this.step('listing', { saltenv, path: '' }, () => this.files.list(saltenv));
  }

  /** Salt follows a symbolic link wherever it leads. */
  async reportLinksOut(roots: ReadonlyMap<string, readonly string[]>): Promise<void> {
    for (const saltenv of await this.files.environments()) {
      for (const path of (await this.listing(saltenv)).symlinks.keys()) {
        await this.files.find(saltenv, path).catch((error) => {
          if (!(error instanceof UserError)) throw error;
          const files = (roots.get(saltenv) ?? []).map((folder) => join(folder, path));
          const place = { file: files.find(existsSync) ?? path };
          this.findings.add('warning', {
            kind: 'source',
            place,
            subject: path,
            message: error.message,
            hint: error.hint,
          });
        });
      }
    }
  }

  async has(saltenv: string, path: string): Promise<boolean> {
    if (await this.fileAt(saltenv, path)) return true;
    const below = await this.files.list(saltenv, path.replace(/\/+$/, '')).catch(() => undefined);
    return below !== undefined && below.files.length + below.directories.length > 0;
  }

  /** The SLS files that a name or a glob stands for. If there is none, that is reported. */
  async requireSls(saltenv: string, written: string, place: Place, isSure = true): Promise<string[]> {
    const name = written.replaceAll('/', '.');
    const names = await this.step('names', { saltenv, path: '' }, () => listSls(this.files, saltenv).catch(() => []));
    const plain = [name, name.replace(/\.(init)?$/, '')];
    const found = names.filter(isGlob(name) ? (other) => matchesGlob(name, other) : (other) => plain.includes(other));
    if (found.length === 0) {
      const message = `There is no SLS '${written}' in the environment '${saltenv}'`;
      this.reportMissing({ kind: 'include', place, subject: written, message, hint: didYouMean(name, names) }, isSure);
    }
    return found;
  }

  reportMissing(observation: Observation, isSure = true): void {
    if (this.options.isPartial)
      this.findings.add('undecided', { ...observation, hint: 'It may be in git, which is not read.' });
    else this.findings.add(isSure ? 'error' : 'undecided', observation);
  }
}

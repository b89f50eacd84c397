import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '@saltern/disk';
import { isGlob, matchesGlob } from '@saltern/text';
import { type FileTree, listSls, pathInTree } from '@saltern/tree';
import { checkTextSize, decodeText, didYouMean, type Mapping, type Place, UserError } from '@saltern/values';
import type { Findings, Observation } from './findings.ts';

export interface SourceFile {
  readonly saltenv: string;
  /** In its tree. */
  readonly path: string;
  /** On this machine. */
  readonly file: string;
  readonly text: string;
}

/** A larger file is read only if something names it as a template. */
const LARGEST_GUESS_BYTES = 2 ** 20;

export function readSource(file: string, size = 0): string {
  checkTextSize(size, file);
  return decodeText(readIfPresent(file) ?? new Uint8Array(), file)
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n');
}

export const slsNameOf = (path: string): string => path.replace(/(\/init)?\.sls$/, '').replaceAll('/', '.');

/** The file roots or the pillar roots, as far as they are on this machine. */
export class SourceTree {
  private readonly listings = new Map<string, readonly string[]>();
  private readonly names = new Map<string, Promise<string[]>>();

  constructor(
    readonly files: FileTree,
    private readonly findings: Findings,
    /** More of it is in git, which is not fetched, so nothing can be called missing. */
    readonly isPartial: boolean,
    readonly jinjaOptions: { readonly sls: Mapping; readonly others: Mapping },
  ) {}

  /** A file that cannot be read is reported, if asked, and then counts as empty. */
  async read(saltenv: string, path: string, isReported = true): Promise<SourceFile | undefined> {
    let file = path;
    try {
      const found = await this.files.find(saltenv, path);
      file = found?.localPath ?? path;
      if (found && !isReported && found.size > LARGEST_GUESS_BYTES) return undefined;
      return found && { saltenv, path, file, text: readSource(file, found.size) };
    } catch (error) {
      if (isReported) this.findings.addError('syntax', error, { file });
      return { saltenv, path, file, text: '' };
    }
  }

  /** A template may also name a file of the tree by its absolute path. */
  async readImported(saltenv: string, path: string): Promise<SourceFile | undefined> {
    return this.read(saltenv, await pathInTree(this.files, saltenv, path).catch(() => path));
  }

  /** The files of all environments whose paths are wanted, but for hidden ones such as those under `.git`. */
  async *sources(isWanted: (path: string) => boolean, isReported = true): AsyncGenerator<SourceFile> {
    for (const saltenv of await this.files.environments()) {
      if (!this.listings.has(saltenv)) this.listings.set(saltenv, (await this.files.list(saltenv)).files);
      for (const path of this.listings.get(saltenv) ?? []) {
        const source =
          isWanted(path) && !/(^|\/)\./.test(path) ? await this.read(saltenv, path, isReported) : undefined;
        if (source) yield source;
      }
    }
  }

  /** Salt follows a symbolic link wherever it leads. */
  async reportLinksOut(roots: ReadonlyMap<string, readonly string[]>): Promise<void> {
    for (const saltenv of await this.files.environments()) {
      for (const path of (await this.files.list(saltenv)).symlinks.keys()) {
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
    if (await this.files.find(saltenv, path).catch(() => undefined)) return true;
    const below = await this.files.list(saltenv, path.replace(/\/+$/, '')).catch(() => undefined);
    return below !== undefined && below.files.length + below.directories.length > 0;
  }

  /** The SLS files that a name or a glob stands for. If there is none, that is reported. */
  async requireSls(saltenv: string, written: string, place: Place, isSure = true): Promise<string[]> {
    const name = written.replaceAll('/', '.');
    if (!this.names.has(saltenv))
      this.names.set(
        saltenv,
        listSls(this.files, saltenv).catch(() => []),
      );
    const names = (await this.names.get(saltenv)) as string[];
    const plain = [name, name.replace(/\.(init)?$/, '')];
    const found = names.filter((other) => (isGlob(name) ? matchesGlob(name, other) : plain.includes(other)));
    if (found.length === 0) {
      const message = `There is no SLS '${written}' in the environment '${saltenv}'`;
      this.reportMissing({ kind: 'include', place, subject: written, message, hint: didYouMean(name, names) }, isSure);
    }
    return found;
  }

  reportMissing(observation: Observation, isSure = true): void {
    if (this.isPartial)
      this.findings.add('undecided', { ...observation, hint: 'It may be in git, which is not read.' });
    else this.findings.add(isSure ? 'error' : 'undecided', observation);
  }
}

import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger, MasterSettings } from '@saltern/config';
import { removeIfPresent } from '@saltern/disk';
import { compileGlobOrRegex } from '@saltern/text';
import { decodeText, errorCode, messageOf } from '@saltern/values';

type Verdict = 'accepted' | 'pending' | 'rejected';

const WRITABLE_BY_OTHERS = 0o022;

/** What the master's config says of a key that no operator has decided on. */
export class Admission {
  private readonly lists = new Map<string, { readonly text: string; readonly patterns: ((id: string) => boolean)[] }>();
  private readonly lastFaults = new Map<string, string>();

  constructor(
    private readonly settings: MasterSettings,
    private readonly log: Logger,
  ) {}

  verdictOn(minion: string): Verdict {
    const { auto_accept, autosign_file, autoreject_file } = this.settings;
    const isRejected = this.consult(autoreject_file, (file) => this.isListed(file, minion));
    // A list of rejections that cannot be read might have named it.
    if (isRejected !== false) return isRejected ? 'rejected' : 'pending';
    const isAccepted =
      auto_accept ||
      this.consult(autosign_file, (file) => {
        if (statSync(file).mode & WRITABLE_BY_OTHERS) throw new Error('others than its owner may write to it');
        return this.isListed(file, minion);
      }) ||
      this.consult(join(this.settings.pki_dir, 'minions_autosign'), (folder) => this.useUp(join(folder, minion)));
    return isAccepted ? 'accepted' : 'pending';
  }

  /** Gives nothing, and logs once why, for a path that cannot be used. */
  private consult(path: string | undefined, ask: (path: string) => boolean): boolean | undefined {
    if (path === undefined) return false;
    try {
      const answer = ask(path);
      this.lastFaults.delete(path);
      return answer;
    } catch (error) {
      const fault = messageOf(error);
      if (fault !== this.lastFaults.get(path))
        this.log.error(`New keys wait for salt-key, as ${path} cannot be used: ${fault}`);
      this.lastFaults.set(path, fault);
      return undefined;
    }
  }

  private isListed(file: string, minion: string): boolean {
    const text = decodeText(readFileSync(file), file);
    let list = this.lists.get(file);
    if (list?.text !== text) {
      const lines = text.split(/[\r\n]+/).map((line) => line.trim());
      const patterns = lines.filter((line) => line && !line.startsWith('#')).map((line) => compileGlobOrRegex(line));
      list = { text, patterns };
      this.lists.set(file, list);
    }
    return list.patterns.some((fits) => fits(minion));
  }

  /** A file in `minions_autosign` lets one key in. */
  private useUp(file: string): boolean {
    try {
      const status = statSync(file);
      if (!status.isFile()) return false;
      removeIfPresent(file);
      const minutes = this.settings.autosign_timeout;
      return minutes === 0 || Date.now() - status.mtimeMs < minutes * 60_000;
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return false;
      throw error;
    }
  }
}

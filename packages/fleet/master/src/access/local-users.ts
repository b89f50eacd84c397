import { createHmac, randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { userKeyPath } from '@saltern/client';
import { removeIfPresent, writeAtomically } from '@saltern/disk';
import { UserError } from '@saltern/values';
import PQueue from 'p-queue';
import { isSameSecret } from './same-secret.ts';
import { outputOf } from './tool-output.ts';

interface Account {
  readonly uid: number;
  readonly groups: readonly string[];
}

const MAX_WAITING = 100;
/** A command shows its key at once. So a key that was copied, or whose user lost a group, is soon worth nothing. */
const KEY_HOLDS_MS = 60_000;

/** How users of the master's machine prove who they are: each can read a key that nobody else can. */
export class LocalUsers {
  private readonly secret = randomBytes(32);
  private readonly queue = new PQueue({ concurrency: 2 });

  constructor(private readonly sockDir: string) {}

  /** As the system has it, by files or by a directory. */
  async accountOf(username: string): Promise<Account | undefined> {
    if (/\p{Cc}/u.test(username) || /^\d*$/.test(username)) return undefined;
    if (this.queue.size >= MAX_WAITING) throw new UserError('Too many users are being looked up. Try again.');
    return this.queue.add(async () => {
      const uid = await outputOf('id', ['-u', '--', username]);
      if (uid === undefined) return undefined;
      const groups = (await outputOf('id', ['-Gnz', '--', username])) ?? '';
      return { uid: Number.parseInt(uid, 10), groups: groups.split('\0').filter(Boolean) };
    });
  }

  async leaveKey(username: string, { uid, groups }: Account): Promise<void> {
    const path = userKeyPath(this.sockDir, username);
    const claim = JSON.stringify([username, groups, performance.now() + KEY_HOLDS_MS]);
    mkdirSync(dirname(path), { recursive: true });
    chmodSync(dirname(path), 0o711);
    const key = this.signatureOf(claim) + claim;
    if (process.geteuid?.() === 0)
      return writeAtomically(path, key, { owner: { uid, gid: -1 }, mode: 0o400, durable: false });
    // Only root can give a file away, but its owner can let one more user read it.
    const draft = `${path}.${randomBytes(8).toString('hex')}`;
    try {
      writeFileSync(draft, key, { flag: 'wx', mode: 0o400 });
      if ((await this.queue.add(() => outputOf('setfacl', ['-m', `u:${uid}:r`, '--', draft]))) === undefined)
        throw new UserError("publisher_acl needs a master that runs as root, or a 'sock_dir' on a disk with ACLs");
      renameSync(draft, path);
    } finally {
      removeIfPresent(draft);
    }
  }

  /** The user's groups, if the key is theirs. */
  groupsOf(username: string, key: string): readonly string[] | undefined {
    const [signature, claim] = [key.slice(0, 64), key.slice(64)];
    if (!isSameSecret(signature, this.signatureOf(claim))) return undefined;
    const [holder, groups, endsAt] = JSON.parse(claim) as [string, string[], number];
    return holder === username && performance.now() < endsAt ? groups : undefined;
  }

  private signatureOf(claim: string): string {
    return createHmac('sha256', this.secret).update(claim).digest('hex');
  }
}

import { constants } from 'node:fs';
import { mkdir, open } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { arg } from '@saltern/arguments';
import { messageOf, UserError } from '@saltern/values';
import * as z from 'zod';
import { defineReceiver, jsonLine } from './receiver.ts';

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDWR } = constants;

async function append(path: string, lines: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o750 });
  const file = await open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0o600);
  try {
    const status = await file.stat();
    if (!status.isFile() || status.uid !== process.geteuid?.() || status.nlink > 1)
      throw new Error("it must be a plain file of the daemon's user, with one name");
    if (status.mode & 0o007) await file.chmod(status.mode & 0o770);
    // A record that a full disk has cut short must not spoil the next.
    const { buffer: last } = await file.read(Buffer.from('\n'), 0, 1, Math.max(status.size - 1, 0));
    // In one write, which the kernel does not mix with those of other jobs.
    const bytes = Buffer.from(last.toString() === '\n' ? lines : `\n${lines}`);
    if ((await file.write(bytes)).bytesWritten < bytes.length) throw new Error('only a part was written');
  } finally {
    await file.close();
  }
}

export const jsonFile = defineReceiver({
  doc: `Appends each record to a file, which is made with mode 600 and loses any rights of other users. It must
belong to the daemon's user, and not be a link. It is opened for each record, so it can be rotated at
any time.`,
  settings: z.object({
    filename: arg.text
      .refine(isAbsolute, 'must be an absolute path')
      .optional()
      .describe('Else `var/log/salt/events` under `root_dir`.'),
  }),
  async take(records, { filename }, { host, settings }) {
    const path = filename ?? join(settings.root_dir, 'var/log/salt/events');
    try {
      if (host.files.isPlanted(path)) throw new Error("another user's link is on the way to it");
      await append(path, [records].flat().map(jsonLine).join(''));
    } catch (cause) {
      throw new UserError(`Cannot write to ${path}: ${messageOf(cause)}`, { cause });
    }
  },
});

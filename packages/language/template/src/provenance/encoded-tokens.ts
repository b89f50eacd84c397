import { createHash } from 'node:crypto';
import { UserError, type Value } from '@saltern/values';
import { HANDLE, type Marks, TOKEN_PREFIX } from './marks.ts';
import { textsIn } from './texts.ts';

/** Short enough to find a digest or a token that was cut, and too long to occur by chance. */
const TELLING_LENGTH = 16;

/** How a handle begins in the usual encodings. In base64 that depends on how many bytes come before it. */
function encodingsOf(handle: string): string[] {
  const own = handle.slice(TOKEN_PREFIX.length);
  const digests = ['md5', 'sha1', 'sha256', 'sha512'].map((name) => createHash(name).update(handle).digest());
  const forms = [
    own,
    ...[0, 1, 2].map((skipped) => btoa(own.slice(skipped))),
    ...digests.flatMap((digest) => [digest.toString('hex'), digest.toString('base64')]),
  ];
  return [Buffer.from(own).toString('hex'), ...forms.map((form) => form.slice(0, TELLING_LENGTH))];
}

const encodings = new WeakMap<Marks, Map<string, string[]>>();

/** Users' own code reads the pillar out of the template's sight, so its result is searched for what it made of a token. */
export function refuseEncodedTokens(result: Value, marks: Marks, who: string): void {
  const handles = marks.handles();
  if (handles.length === 0) return;
  const known = encodings.get(marks) ?? new Map<string, string[]>();
  encodings.set(marks, known);
  const text = textsIn(result).join('\n').replace(HANDLE, '');
  for (const handle of handles) {
    if (!known.has(handle)) known.set(handle, encodingsOf(handle));
    if (!known.get(handle)?.some((form) => text.includes(form))) continue;
    throw new UserError(`${who} has encoded the token of a sealed value, and not the secret`, {
      hint: 'Pass the token on as it is, and encode it with a filter in a Jinja template.',
    });
  }
}
